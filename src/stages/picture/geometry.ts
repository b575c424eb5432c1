// What the stages that move pixels share.

import * as z from 'zod';
import { UsageError } from '../../errors.js';
import { IMAGE_AXES, type Region, rasterFromTensor, type Size, tensorFromRaster, whole } from '../../kernels/raster.js';
import { roundHalfEven } from '../../tensor/rounding.js';
import { formatSpec, lengthOf, type TensorSpec, withLengths } from '../../tensor/tensor.js';
import type { BuiltInStage, Resizing } from '../stage.js';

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
    async apply(input, options) {
      const raster = rasterFromTensor(input);
      return stage.frame(await raster.read(whole(raster)), options);
    },
  };
}

export const marginRounding = z
  .enum(['floor', 'half-even'])
  .default('floor')
  .describe('MLPerf floors an odd margin and torchvision rounds it to even: one pixel apart.');

export function centred(outer: Size, { width, height }: Size, rounding: z.output<typeof marginRounding>): Region {
  const round = rounding === 'floor' ? Math.floor : roundHalfEven;
  return { left: round((outer.width - width) / 2), top: round((outer.height - height) / 2), width, height };
}
