import * as z from 'zod';
import type { AippFields } from '../../../formats/aipp/fields.js';
import { defineOnFrame } from '../geometry.js';
import { noteMoves } from './device.js';
import { assumptionOf, decodeSource, encodeSource, sourceLayout } from './encoding.js';
import { aippOptions, checkSource, example, inlineConfig, settingsOf } from './options.js';

export const aippInput = defineOnFrame({
  name: 'aipp-input',
  summary: "Encodes a picture as the bytes that Ascend's AIPP takes in: NV12, NV21, RGB888, XRGB8888 or YUV400.",
  options: z.strictObject(aippOptions),
  example,
  inline: inlineConfig,
  describe(input, { config }) {
    checkSource(input, settingsOf(config));
    return { dtype: 'uint8', ...sourceLayout(settingsOf(config)), aipp: config as AippFields };
  },
  assumption: ({ config, order }) => assumptionOf(settingsOf(config), 'aipp-input', order),
  provide: ({ aipp: config }) => config && { config },
  invert: (output, { config, order }) => decodeSource(output.data as Uint8Array, settingsOf(config), order),
  frame(frame, { config, order }, context) {
    const aipp = settingsOf(config);
    noteMoves(aipp, context);
    return { dtype: 'uint8', ...sourceLayout(aipp), data: encodeSource(frame, aipp, order) };
  },
});
