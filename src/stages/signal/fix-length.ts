import * as z from 'zod';
import { UsageError } from '../../errors.js';
import { residentFloats, scratchSingles } from '../../kernels/floats.js';
import { toNumbers } from '../../tensor/dtype.js';
import { lengthOf, withLengths } from '../../tensor/tensor.js';
import { defineBuiltIn } from '../stage.js';

export const fixLength = defineBuiltIn({
  name: 'fix-length',
  summary: "Cuts a spectrogram's frames at the end, or pads them with zeros, to a fixed number.",
  role: 'geometry',
  options: z.strictObject({
    size: z
      .int()
      .min(1)
      .max(2 ** 20)
      .describe('The number of frames.'),
  }),
  example: { options: { size: 50 }, after: ['read-signal', { window: { length: 40 } }] },
  describe(input, { size }) {
    if (input.axes.at(-1) !== 'time' || input.quantization)
      throw new UsageError('takes values whose last axis is time, so it must come before layout and quantize.');
    return { ...withLengths(input, { time: size }), dtype: 'float32' };
  },
  fit: (_, { time }) => (time ? { size: time.to } : {}),
  needs: (_, { time: _frames, ...others }) => others,
  apply(input, { size }) {
    const values = residentFloats(toNumbers(input.data, input.dtype));
    const length = lengthOf(input, 'time');
    const rows = values.length / length;
    const kept = Math.min(length, size);
    const data = scratchSingles(rows * size);
    for (let row = 0; row < rows; row++) {
      data.set(values.subarray(row * length, row * length + kept), row * size);
      data.fill(0, row * size + kept, (row + 1) * size);
    }
    return { dtype: 'float32', shape: input.shape.with(-1, size), axes: input.axes, data };
  },
});
