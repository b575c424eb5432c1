import * as z from 'zod';
import { UsageError } from '../../../errors.js';
import { integerRange } from '../../../tensor/dtype.js';
import { defineOnFrame } from '../geometry.js';
import { deviceSpec, deviceTypes, noteMoves, runAipp } from './device.js';
import { assumptionOf, encodeSource } from './encoding.js';
import { aippOptions, checkSource, example, inlineConfig, settingsOf } from './options.js';

export const aipp = defineOnFrame({
  name: 'aipp',
  summary: "Does on the host what aipp-input and then the device's AIPP do, for a model compiled without AIPP.",
  options: z.strictObject({
    ...aippOptions,
    dtype: z.enum(deviceTypes).default('float16').describe('int8 only has mean_chn subtracted, and uint8 nothing.'),
    cscRounding: z
      .enum(['nearest', 'truncate'])
      .default('nearest')
      .describe("Of the colour matrix. Huawei's software AIPP rounds; its manual shifts."),
  }),
  example,
  inline: inlineConfig,
  describe(input, { config, dtype }) {
    const settings = settingsOf(config);
    checkSource(input, settings);
    const { value } = settings.padding;
    const [min, max] = integerRange(dtype);
    if (dtype !== 'float16' && !(Number.isInteger(value) && value >= min && value <= max)) {
      throw new UsageError(`padding_value ${value} is not one that ${dtype} holds.`);
    }
    return deviceSpec(settings, dtype);
  },
  assumption: ({ config, order }) => assumptionOf(settingsOf(config), 'aipp', order),
  provide: ({ aipp: config, dtype }) =>
    config && (dtype === 'int8' || dtype === 'uint8' ? { config, dtype } : { config }),
  frame(frame, options, context) {
    const settings = settingsOf(options.config);
    noteMoves(settings, context);
    return runAipp(encodeSource(frame, settings, options.order), settings, options);
  },
});
