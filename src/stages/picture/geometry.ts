// What the stages that move pixels share.
import { UsageError } from '../../errors.js';
import { tensorFromRaster } from '../../kernels/look-up.js';
import { IMAGE_AXES, packedRaster, rasterFromTensor, whole } from '../../kernels/raster.js';
import { itemAt } from '../../lists.js';
import { allocate, bytesOf, sizeOf } from '../../tensor/dtype.js';
import { formatSpec, lengthOf, pickChannels, type Tensor, type TensorSpec, withLengths } from '../../tensor/tensor.js';
import { transpose } from '../../tensor/transpose.js';
import { Notes } from '../notes.js';
import type { BuiltInStage, Resizing, StageContext } from '../stage.js';

const isPicture = (spec: TensorSpec) => spec.axes.join() === IMAGE_AXES.join() && (lengthOf(spec, 'channel') ?? 5) <= 4;

export const isPixels = (spec: TensorSpec): boolean => spec.dtype === 'uint8' && isPicture(spec);

export function withImageSize(input: TensorSpec, [height, width]: readonly (number | null)[]): TensorSpec {
  if (!isPicture(input) || !['uint8', 'uint16', 'float32'].includes(input.dtype)) {
    throw new UsageError([
      `takes pixels as height, width, channel, and gets ${formatSpec(input)} as ${input.axes.join(', ')}.`,
      'Put it before normalize, quantize, cast and layout.',
    ]);
  }
  return withLengths(input, { height: height ?? null, width: width ?? null });
}

type Geometry<Options> = Omit<BuiltInStage<Options>, 'apply'> & Required<Pick<BuiltInStage<Options>, 'raster'>>;

/** A raster's pixel has four bytes, so wider values than 8 bits go through the stage one channel at a time. */
async function byPlanes<Options>(
  { raster }: Geometry<Options>,
  input: Tensor,
  options: Options,
  context: StageContext,
): Promise<Tensor> {
  const { dtype } = input;
  const size = { width: lengthOf(input, 'width'), height: lengthOf(input, 'height') };
  const planes: Tensor[] = [];
  for (let plane = 0; plane < lengthOf(input, 'channel'); plane++) {
    const values = packedRaster(bytesOf(pickChannels(input, [plane]).data), size, sizeOf(dtype));
    // What the stage records is the same for every plane, and must be recorded once.
    const recording = plane === 0 ? context : new Notes().contextFor(context.input);
    planes.push(await tensorFromRaster(raster(values, options, { ...recording, plane }), sizeOf(dtype)));
  }
  const first = itemAt(planes, 0);
  const height = lengthOf(first, 'height');
  const width = lengthOf(first, 'width');
  const data = allocate(dtype, planes.length * height * width);
  for (const [i, made] of planes.entries()) bytesOf(data).set(bytesOf(made.data), i * made.data.length);
  return transpose(
    { dtype, shape: [planes.length, height, width], axes: ['channel', 'height', 'width'], data },
    IMAGE_AXES,
  );
}

/** A stage that is written once, on rasters, and so runs the same whether fused or not, and on 8 bits, 16 bits and floats. */
export function defineGeometry<Options>(stage: Geometry<Options>): BuiltInStage<Options> {
  return {
    role: 'geometry',
    ...stage,
    apply: (input, options, context) =>
      input.dtype === 'uint8'
        ? tensorFromRaster(stage.raster(rasterFromTensor(input), options, context), lengthOf(input, 'channel'))
        : byPlanes(stage, input, options, context),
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
