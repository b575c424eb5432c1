import * as z from 'zod';
import { UsageError } from '../errors.js';
import { toNumbers } from '../tensor/dtype.js';
import { lengthOf, withLengths } from '../tensor/tensor.js';
import { transpose } from '../tensor/transpose.js';
import { sizeInProportion } from './geometry.js';
import { imageSize } from './options.js';
import { defineBuiltIn } from './stage.js';

const { fround } = Math;
const PLANAR = ['channel', 'height', 'width'];

/** A place is a float32 in both libraries, and how it is rounded shows in the fifth decimal of the result. */
const places = {
  torch: (index: number, from: number, to: number) => fround(fround(fround(from / to) * (index + 0.5)) - 0.5),
  opencv: (index: number, from: number, to: number) => fround((index + 0.5) * (1 / (to / from)) - 0.5),
};

function tapsOf(from: number, to: number, like: keyof typeof places) {
  const at = Float32Array.from({ length: to }, (_, index) =>
    Math.min(Math.max(places[like](index, from, to), 0), from - 1),
  );
  const first = Int32Array.from(at);
  return {
    first,
    second: first.map((index) => Math.min(index + 1, from - 1)),
    weight: at.map((place, i) => place - first[i]!),
  };
}

export const interpolate = defineBuiltIn({
  name: 'interpolate',
  summary:
    'Stretches a picture bilinearly in float32, without anti-aliasing: for recipes that resize after they normalise.',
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
  apply(input, { size: [height, width], like }, { facts }) {
    const planar = transpose(input, PLANAR);
    const values = toNumbers(planar.data, planar.dtype);
    const [channels, rows, columns] = PLANAR.map((axis) => lengthOf(input, axis)) as [number, number, number];
    const [{ first, second, weight }, down] = [tapsOf(columns, width, like), tapsOf(rows, height, like)];
    const data = new Float32Array(channels * height * width);
    const blended = new Float64Array(columns);
    for (let row = 0, to = 0; row < channels * height; row++) {
      const [plane, y] = [Math.floor(row / height) * rows, row % height];
      const [upper, lower, share] = [
        (plane + down.first[y]!) * columns,
        (plane + down.second[y]!) * columns,
        down.weight[y]!,
      ];
      for (let x = 0; x < columns; x++)
        blended[x] = values[upper + x]! + (values[lower + x]! - values[upper + x]!) * share;
      for (let x = 0; x < width; x++)
        data[to++] = blended[first[x]!]! + (blended[second[x]!]! - blended[first[x]!]!) * weight[x]!;
    }
    facts.resize = { width, height };
    return transpose({ dtype: 'float32', shape: [channels, height, width], axes: PLANAR, data }, input.axes);
  },
  fit: ({ size }, resizing) => ({ size: sizeInProportion(size, resizing) }),
});
