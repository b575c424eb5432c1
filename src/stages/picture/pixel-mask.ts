import * as z from 'zod';
import { UsageError } from '../../errors.js';
import { clamp } from '../../tensor/rounding.js';
import { formatSpec, lengthOf } from '../../tensor/tensor.js';
import { defineBuiltIn } from '../stage.js';

const AXES = ['height', 'width'];

/** The pixels whose middles lie between two edges. */
const between = (low: number, high: number, length: number) =>
  [clamp(Math.round(low), 0, length), clamp(Math.round(high), 0, length)] as const;

export const pixelMask = defineBuiltIn({
  name: 'pixel-mask',
  summary: "Gives int64 [height, width], with 1 on the picture and 0 on its padding: DETR's second input.",
  options: z.strictObject({}),
  describe(input) {
    if (!AXES.every((axis) => input.axes.includes(axis)))
      throw new UsageError(`takes a picture, and gets ${formatSpec(input)} as ${input.axes.join(', ')}.`);
    return { dtype: 'int64', shape: AXES.map((axis) => lengthOf(input, axis)), axes: AXES, mask: true };
  },
  apply(input, _, { unpadded }) {
    const height = lengthOf(input, 'height');
    const width = lengthOf(input, 'width');
    const [left, right] = between(unpadded.left, unpadded.right, width);
    const [top, bottom] = between(unpadded.top, unpadded.bottom, height);
    const data = new BigInt64Array(height * width);
    for (let y = top; y < bottom; y++) data.fill(1n, y * width + left, y * width + right);
    return { dtype: 'int64', shape: [height, width], axes: AXES, data };
  },
});
