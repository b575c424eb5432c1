import * as z from 'zod';
import { UsageError } from '../errors.js';
import { lengthOf, type TensorSpec } from '../tensor/tensor.js';

const MAX_SIDE = 16384;

export const side = z.int().min(1).max(MAX_SIDE);

/** `[height, width]`, or one number for a square. */
export const imageSize = z
  .union([side, z.tuple([side, side])], { error: `expected a number or [height, width], each from 1 to ${MAX_SIDE}` })
  .transform((size): [height: number, width: number] => (typeof size === 'number' ? [size, size] : size));

/** One value for all channels, or a list with one for each. */
export const perChannel = (value: z.ZodNumber) =>
  z
    .union([value, z.array(value).min(1)], { error: 'expected a number, or a list with one for each channel' })
    .transform((values) => [values].flat());

export function checkPerChannel(input: TensorSpec, lists: Record<string, readonly number[] | undefined>): void {
  const channels = lengthOf(input, 'channel');
  for (const [name, values] of Object.entries(lists)) {
    if (values && values.length !== 1 && values.length !== channels) {
      throw new UsageError(
        `${name} has ${values.length} values; give one, or one for each of the ${channels} channels.`,
      );
    }
  }
}

/** The arguments of a `refine` which demands exactly one of these options. */
export const oneOf = (names: readonly string[]): [(options: Record<string, unknown>) => boolean, string] => [
  (options) => names.filter((name) => options[name] !== undefined).length === 1,
  `give one of ${names.slice(0, -1).join(', ')} and ${names.at(-1)}`,
];
