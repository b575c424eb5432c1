import * as z from 'zod';
import { UsageError } from '../../errors.js';
import { residentFloats, stretched } from '../../kernels/floats.js';
import { toNumbers } from '../../tensor/dtype.js';
import { clamp } from '../../tensor/rounding.js';
import { withLengths } from '../../tensor/tensor.js';
import { transpose } from '../../tensor/transpose.js';
import { imageSize } from '../options.js';
import { scaledFrom } from '../placement.js';
import { defineBuiltIn } from '../stage.js';
import { sizeInProportion } from './geometry.js';

const { fround } = Math;
const PLANAR = ['channel', 'height', 'width'];

/** A place is a float32 in both libraries, and how it is rounded shows in the fifth decimal of the result. */
const places = {
  torch: (index: number, from: number, to: number) => fround(fround(fround(from / to) * (index + 0.5)) - 0.5),
  opencv: (index: number, from: number, to: number) => fround((index + 0.5) * (1 / (to / from)) - 0.5),
};

function tapsOf(from: number, to: number, like: keyof typeof places): Int32Array {
  const indices = new Int32Array(to * 4);
  const weights = new Float32Array(indices.buffer);
  for (let index = 0, at = 0; index < to; index++, at += 4) {
    const place = clamp(places[like](index, from, to), 0, from - 1);
    indices[at] = place;
    indices[at + 1] = Math.min(place + 1, from - 1);
    weights[at + 3] = place % 1;
    weights[at + 2] = 1 - (place % 1);
  }
  return indices;
}

export const interpolate = defineBuiltIn({
  name: 'interpolate',
  summary:
    'Stretches a picture bilinearly in float32, without anti-aliasing: for recipes that resize after they normalise.',
  role: 'geometry',
  example: { options: { size: [14, 11] } },
  options: z.strictObject({
    size: imageSize.describe('[height, width].'),
    like: z
      .enum(['torch', 'opencv'])
      .default('torch')
      .describe("torch's interpolate without align_corners, or cv2.resize on floats."),
  }),
  describe(input, { size: [height, width] }) {
    if (input.quantization || input.axes.toSorted().join() !== PLANAR.join())
      throw new UsageError('takes a picture that is not yet quantised.');
    return { ...withLengths(input, { height, width }), dtype: 'float32' };
  },
  apply(input, { size: [height, width], like }, { facts, moved }) {
    const planar = transpose(input, PLANAR);
    const values = residentFloats(toNumbers(planar.data, planar.dtype));
    const [channels, rows, columns] = planar.shape as [number, number, number];
    const data = stretched(values, [rows, columns], tapsOf(rows, height, like), tapsOf(columns, width, like));
    facts.resize = { width, height };
    moved(scaledFrom({ width: columns, height: rows }, { width, height }));
    return transpose({ dtype: 'float32', shape: [channels, height, width], axes: PLANAR, data }, input.axes);
  },
  fit: ({ size }, resizing) => ({ size: sizeInProportion(size, resizing) }),
});
