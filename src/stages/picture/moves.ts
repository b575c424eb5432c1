// Cropping, resizing and padding, as the stages do them: each also records what it did, for samples.jsonl.
import * as z from 'zod';
import { UsageError } from '../../errors.js';
import { resizedDeep } from '../../kernels/planes.js';
import { cropped, type Margins, padded, type Raster, type Region, type Size } from '../../kernels/raster.js';
import { resized, resizeMethods } from '../../kernels/resample.js';
import { bytesOf, fromNumbers, integerRange, isFloat } from '../../tensor/dtype.js';
import { roundHalfEven } from '../../tensor/rounding.js';
import { forChannel, lengthOf, type TensorSpec } from '../../tensor/tensor.js';
import { checkPerChannel, perChannel } from '../options.js';
import { scaledFrom, shiftedTo } from '../placement.js';
import type { RasterContext } from '../stage.js';

const marginRoundings = { floor: Math.floor, 'half-even': roundHalfEven, ceil: Math.ceil };

export const marginRounding = z
  .enum(['floor', 'half-even', 'ceil'])
  .default('floor')
  .describe('Of half an odd margin. MLPerf floors it, torchvision rounds it to even, and EfficientNet rounds it up.');

export function centred(outer: Size, { width, height }: Size, rounding: z.output<typeof marginRounding>): Region {
  const round = marginRoundings[rounding];
  return { left: round((outer.width - width) / 2), top: round((outer.height - height) / 2), width, height };
}

export const alignment = z.enum(['center', 'top-left']).default('center');

/** An odd pixel goes right or below. */
export function marginsAround(inner: Size, box: Size, align: z.output<typeof alignment>): Margins {
  const across = box.width - inner.width;
  const down = box.height - inner.height;
  const [left, top] = align === 'center' ? [across >> 1, down >> 1] : [0, 0];
  return { left, top, right: across - left, bottom: down - top };
}

export const resampling = {
  method: z.enum(resizeMethods).describe('The library and filter to match.'),
  pillow: z
    .literal([12, 13])
    .optional()
    .describe(
      'The version that a pillow method matches. By default 12, which equals earlier ones; 13 resizes some pictures vertically first.',
    ),
};
type Resampling = z.output<z.ZodObject<typeof resampling>>;

export function checkResizable({ dtype }: TensorSpec): void {
  if (isFloat(dtype))
    throw new UsageError(
      `takes 8-bit or 16-bit pixels, and gets ${dtype}. Put it before normalize, or use interpolate.`,
    );
}

export const fillColour = perChannel(z.number()).prefault(0);

export function checkFill(input: TensorSpec, fill: readonly number[]): void {
  checkPerChannel(input, { fill });
  const [min, max] = integerRange(input.dtype);
  if (!isFloat(input.dtype) && fill.some((level) => !Number.isInteger(level) || level < min || level > max))
    throw new UsageError(`fill cannot be ${fill}: ${input.dtype} pixels are whole numbers from ${min} to ${max}.`);
}

export function cropTo(input: Raster, region: Region, { facts, moved }: RasterContext): Raster {
  facts.crop = region;
  moved(shiftedTo(region.left, region.top));
  return cropped(input, region);
}

export function resizeTo(
  input: Raster,
  size: Size,
  { method, pillow }: Resampling,
  context: RasterContext,
  toInput = scaledFrom(input, size),
): Raster {
  context.facts.resize = size;
  context.moved(toInput);
  return context.plane === undefined
    ? resized(input, size, method, { pillow, channels: lengthOf(context.input, 'channel') ?? undefined })
    : resizedDeep(input, size, method, pillow);
}

export function padWith(input: Raster, padding: Margins, fill: readonly number[], context: RasterContext): Raster {
  const { facts, moved, plane } = context;
  const { left, top } = padding;
  facts.padding = padding;
  moved(shiftedTo(-left, -top), { left, top, width: input.width, height: input.height });
  const bytes = plane === undefined ? fill : [...bytesOf(fromNumbers([forChannel(fill, plane)], context.input.dtype))];
  return padded(input, padding, bytes);
}
