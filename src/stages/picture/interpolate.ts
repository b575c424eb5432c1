import * as z from 'zod';
import { UsageError } from '../../errors.js';
import { residentFloats } from '../../kernels/floats.js';
import { antialiased } from '../../kernels/planes.js';
import { type Stretch, stretched, stretchedLevels } from '../../kernels/stretch.js';
import { toNumbers } from '../../tensor/dtype.js';
import { lengthOf, type Tensor, withLengths } from '../../tensor/tensor.js';
import { transpose } from '../../tensor/transpose.js';
import { imageSize } from '../options.js';
import { scaledFrom } from '../placement.js';
import { defineBuiltIn, type StageContext } from '../stage.js';
import { sizeInProportion } from './geometry.js';

const PLANAR = ['channel', 'height', 'width'];

const options = z
  .strictObject({
    size: imageSize.describe('[height, width].'),
    like: z
      .enum(['torch', 'opencv'])
      .default('torch')
      .describe("torch's interpolate without align_corners, or cv2.resize on floats."),
    antialias: z
      .boolean()
      .optional()
      .describe("As torch's antialias=True, which torchvision's Resize uses on tensors."),
  })
  .refine(({ like, antialias }) => !antialias || like === 'torch', 'antialias needs like: torch');

function stretchOf(input: Tensor, { size: [height, width], like }: z.output<typeof options>): Stretch {
  const { data, dtype } = transpose(input, PLANAR);
  const from = { width: lengthOf(input, 'width'), height: lengthOf(input, 'height') };
  return { planes: residentFloats(toNumbers(data, dtype)), from, to: { width, height }, like };
}

function record({ from, to }: Stretch, { facts, moved }: StageContext): void {
  facts.resize = to;
  moved(scaledFrom(from, to));
}

function smoothed({ planes, from, to }: Stretch): Float32Array {
  const before = from.width * from.height;
  const after = to.width * to.height;
  const data = new Float32Array((planes.length / before) * after);
  for (let plane = 0; plane * before < planes.length; plane++) {
    const values = new Float64Array(planes.subarray(plane * before, (plane + 1) * before));
    data.set(antialiased({ ...from, values }, to).values, plane * after);
  }
  return data;
}

export const interpolate = defineBuiltIn({
  name: 'interpolate',
  summary: 'Stretches a picture bilinearly in float32: for recipes that resize after they normalise.',
  role: 'geometry',
  options,
  neutral: { antialias: false },
  example: { options: { size: [14, 11] } },
  describe(input, { size: [height, width] }) {
    if (input.quantization || input.axes.toSorted().join() !== PLANAR.join())
      throw new UsageError('takes a picture that is not yet quantised.');
    return { ...withLengths(input, { height, width }), dtype: 'float32' };
  },
  apply(input, given, context) {
    const stretch = stretchOf(input, given);
    const data = given.antialias ? smoothed(stretch) : stretched(stretch);
    record(stretch, context);
    const shape = [lengthOf(input, 'channel'), ...given.size];
    return transpose({ dtype: 'float32', shape, axes: PLANAR, data }, input.axes);
  },
  levels(input, given, context, quantizing) {
    if (given.antialias || input.axes.join() !== PLANAR.join()) return undefined;
    const stretch = stretchOf(input, given);
    const levels = stretchedLevels(stretch, quantizing);
    if (levels) record(stretch, context);
    return levels;
  },
  fit: ({ size }, resizing) => ({ size: sizeInProportion(size, resizing) }),
});
