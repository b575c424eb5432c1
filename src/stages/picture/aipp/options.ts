// What the two AIPP stages share.
import { resolve } from 'node:path';
import * as z from 'zod';
import { UsageError } from '../../../errors.js';
import { blockFor, readAippConfig } from '../../../formats/aipp/config.js';
import type { AippFields } from '../../../formats/aipp/fields.js';
import { type Aipp, aippOf, isSized } from '../../../formats/aipp/settings.js';
import { formatSpec, type TensorSpec } from '../../../tensor/tensor.js';
import { isPixels } from '../geometry.js';

export const aippOptions = {
  config: z
    .union([z.string(), z.record(z.string(), z.union([z.number(), z.boolean(), z.string()]))])
    .optional()
    .describe('An AIPP config file, or its fields. `--aipp`, or the settings inside an .om, replace it.'),
  order: z
    .enum(['rgb', 'bgr'])
    .optional()
    .describe('The channel order that the model wants. By default, what the config implies.'),
};

export const example = {
  after: [{ resize: { size: [20, 32], method: 'opencv-linear' } }],
  options: { config: { aipp_mode: 'static', input_format: 'RGB888_U8', src_image_size_w: 32, src_image_size_h: 20 } },
};

type Config = string | AippFields | undefined;

/** Puts a file's fields in place of its path, so that they are part of the recipe. */
export function inlineConfig(options: Readonly<Record<string, unknown>>, folder: string): Record<string, unknown> {
  if (typeof options.config !== 'string') return options;
  const path = resolve(folder, options.config);
  return { ...options, config: blockFor(readAippConfig(path), path, {}) };
}

const resolved = new WeakMap<AippFields, Aipp>();

export function settingsOf(config: Config): Aipp {
  if (typeof config !== 'object')
    throw new UsageError('needs an AIPP config. Give --aipp <cfg>, or an .om that holds one as --model.');
  const settings = resolved.get(config) ?? aippOf(config);
  resolved.set(config, settings);
  return settings;
}

export function checkSource(input: TensorSpec, aipp: Aipp): void {
  const { width, height } = aipp.source;
  if (!isSized(aipp)) {
    throw new UsageError(
      "the AIPP config leaves the picture's size to the model. Give --model, or --shape such as 1,224,224,3.",
    );
  }
  if (
    !isPixels(input) ||
    input.channels?.join('') !== 'RGB' ||
    (input.shape[0] ?? height) !== height ||
    (input.shape[1] ?? width) !== width
  ) {
    throw new UsageError(
      `takes 8-bit RGB at the config's source size, ${width}x${height}, and gets ${formatSpec(input)}.`,
    );
  }
}
