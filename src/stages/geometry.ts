// What the stages that move pixels share.
import { UsageError } from '../errors.js';
import { IMAGE_AXES, rasterFromTensor, tensorFromRaster } from '../kernels/raster.js';
import { formatSpec, lengthOf, type TensorSpec, withLengths } from '../tensor/tensor.js';
import type { BuiltInStage, Resizing } from './stage.js';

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
