// What the stages that move pixels share.

import * as z from 'zod';
import { UsageError } from '../../errors.js';
import {
  cropped,
  IMAGE_AXES,
  type Margins,
  padded,
  type Raster,
  type Region,
  rasterFromTensor,
  type Size,
  tensorFromRaster,
  whole,
} from '../../kernels/raster.js';
import { resized, resizeMethods } from '../../kernels/resample.js';
import { roundHalfEven } from '../../tensor/rounding.js';
import { formatSpec, lengthOf, type TensorSpec, withLengths } from '../../tensor/tensor.js';
import { checkPerChannel } from '../options.js';
import { scaledFrom, shiftedTo } from '../placement.js';
import type { BuiltInStage, Resizing, StageContext } from '../stage.js';

export function isPixels(spec: TensorSpec): boolean {
  return spec.dtype === 'uint8' && spec.axes.join() === IMAGE_AXES.join() && (lengthOf(spec, 'channel') ?? 5) <= 4;
}

export function withImageSize(input: TensorSpec, [height, width]: readonly (number | null)[]): TensorSpec {
  if (!isPixels(input)) {
    throw new UsageError([
      `takes 8-bit pixels as height, width, channel, and gets ${formatSpec(input)} as ${input.axes.join(', ')}.`,
      'Put it before normalize, quantize, cast and layout.',
    ]);
  }
  return withLengths(input, { height: height ?? null, width: width ?? null });
}

/** A stage that is written once, on rasters, and so runs the same whether fused or not. */
export function defineGeometry<Options>(
  stage: Omit<BuiltInStage<Options>, 'apply'> & Required<Pick<BuiltInStage<Options>, 'raster'>>,
): BuiltInStage<Options> {
  return {
    role: 'geometry',
    ...stage,
    apply: (input, options, context) =>
      tensorFromRaster(stage.raster(rasterFromTensor(input), options, context), lengthOf(input, 'channel')),
  };
}

/** A length in proportion to the change of an axis; floored, as MLPerf and timm size their resize from a crop. */
export function inProportion(length: number, change: Resizing[string] | undefined): number {
  return change?.from ? Math.floor((length * change.to) / change.from) : length;
}

export const sizeInProportion = ([height, width]: readonly [number, number], resizing: Resizing): [number, number] => [
  inProportion(height, resizing.height),
  inProportion(width, resizing.width),
];

/** A stage that makes a tensor of pixels in kernel memory. */
export function defineOnFrame<Options>(
  stage: Omit<BuiltInStage<Options>, 'apply'> & Required<Pick<BuiltInStage<Options>, 'frame'>>,
): BuiltInStage<Options> {
  return {
    ...stage,
    async apply(input, options, context) {
      const raster = rasterFromTensor(input);
      return stage.frame(await raster.read(whole(raster)), options, context);
    },
  };
}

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
  const [across, down] = [box.width - inner.width, box.height - inner.height];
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

export function checkFill(input: TensorSpec, fill: readonly number[]): void {
  checkPerChannel(input, { fill });
}

// Each of these three also records what it did, for samples.jsonl.

export function cropTo(input: Raster, region: Region, { facts, moved }: StageContext): Raster {
  facts.crop = region;
  moved(shiftedTo(region.left, region.top));
  return cropped(input, region);
}

export function resizeTo(
  input: Raster,
  size: Size,
  { method, pillow }: Resampling,
  context: StageContext,
  toInput = scaledFrom(input, size),
): Raster {
  context.facts.resize = size;
  context.moved(toInput);
  return resized(input, size, method, { pillow, channels: lengthOf(context.input, 'channel') ?? undefined });
}

export function padWith(
  input: Raster,
  padding: Margins,
  fill: readonly number[],
  { facts, moved }: StageContext,
): Raster {
  const { left, top } = padding;
  facts.padding = padding;
  moved(shiftedTo(-left, -top), { left, top, width: input.width, height: input.height });
  return padded(input, padding, fill);
}
