import * as z from 'zod';
import { DataError, UsageError } from '../errors.js';
import { extentOf, rescale, resident, squaresAbout } from '../kernels/floats.js';
import { scratchFloats } from '../kernels/memory.js';
import { toNumbers } from '../tensor/dtype.js';
import { lengthOf } from '../tensor/tensor.js';
import { transpose } from '../tensor/transpose.js';
import { defineBuiltIn } from './stage.js';

interface Spread {
  centre: number;
  /** Of the values less the centre. */
  squares: number;
  peak: number;
  flat: boolean;
}

function spreadOf(values: Float64Array, centred: boolean): Spread {
  const { sum, min, max } = extentOf(values);
  if (!Number.isFinite(sum)) throw new DataError('holds NaN or infinity, which would spread to every value.');
  // The mean of equal values can be off by a rounding, which dividing would blow up to 1.
  const flat = min === max;
  const centre = centred ? (flat ? min : sum / values.length) : 0;
  return { centre, squares: squaresAbout(values, centre), peak: Math.max(max - centre, centre - min), flat };
}

export const standardize = defineBuiltIn({
  name: 'standardize',
  summary:
    'Scales each sample by its own statistics, in float64. A flat channel is counted, and never divided by zero.',
  options: z.strictObject({
    method: z
      .enum(['none', 'mean', 'deviation', 'peak'])
      .default('deviation')
      .describe('What to divide by; mean only centres, and none does nothing.'),
    center: z.boolean().default(true).describe("First removes each channel's mean."),
    joint: z.boolean().default(false).describe('One divisor for all channels, which keeps their proportions.'),
    ddof: z.int().min(0).max(1).default(0).describe("0 for numpy's population deviation, 1 for torch's."),
    epsilon: z.number().min(0).default(0).describe('Added to the divisor.'),
  }),
  describe(input, { method }) {
    if (input.quantization) throw new UsageError('must come before quantize.');
    return method === 'none' ? input : { ...input, dtype: 'float64' };
  },
  apply(input, { method, center, joint, ddof, epsilon }, { count }) {
    if (method === 'none') return input;
    const planar = transpose(input, ['channel', ...input.axes.filter((axis) => axis !== 'channel')]);
    const values = resident(toNumbers(planar.data, planar.dtype));
    const length = values.length / lengthOf(input, 'channel');
    const rows = Array.from({ length: lengthOf(input, 'channel') }, (_, channel) =>
      values.subarray(channel * length, (channel + 1) * length),
    );
    const spreads = rows.map((row) => spreadOf(row, center));
    count('flat channels in a window', spreads.filter(({ flat }) => flat).length);

    const divisorOf = (group: Spread[]) => {
      const squares = group.reduce((sum, each) => sum + each.squares, 0);
      const size =
        method === 'peak'
          ? Math.max(...group.map(({ peak }) => peak))
          : Math.sqrt(squares / (group.length * length - ddof));
      return method === 'mean' ? 1 : size + epsilon || 1;
    };
    const data = scratchFloats(values.length);
    for (const [channel, row] of rows.entries()) {
      const { centre } = spreads[channel]!;
      const divisor = divisorOf(joint ? spreads : [spreads[channel]!]);
      rescale(row, centre, divisor, data.subarray(channel * length));
    }
    return transpose({ dtype: 'float64', shape: planar.shape, axes: planar.axes, data }, input.axes);
  },
});
