import * as z from 'zod';
import { DataError, UsageError } from '../../errors.js';
import { extentOf, rescale, resident, squaresAbout } from '../../kernels/floats.js';
import { scratchFloats } from '../../kernels/memory.js';
import { toNumbers } from '../../tensor/dtype.js';
import { transpose } from '../../tensor/transpose.js';
import { defineBuiltIn } from '../stage.js';

const options = z.strictObject({
  method: z
    .enum(['none', 'mean', 'deviation', 'peak'])
    .default('deviation')
    .describe('What to divide by; mean only centres, and none does nothing.'),
  center: z.boolean().default(true).describe("First removes each channel's mean."),
  joint: z.boolean().default(false).describe('One divisor for all channels, which keeps their proportions.'),
  ddof: z.int().min(0).max(1).default(0).describe("0 for numpy's population deviation, 1 for torch's."),
  epsilon: z.number().min(0).default(0).describe('Added to the divisor.'),
});
type Options = z.output<typeof options>;

interface Spread {
  values: Float64Array;
  centre: number;
  /** Of the values less the centre. */
  squares: number;
  peak: number;
  flat: boolean;
}

function spreadOf(values: Float64Array, { method, center }: Options): Spread {
  const { sum, min, max } = extentOf(values);
  if (!Number.isFinite(sum)) throw new DataError('holds NaN or infinity, which would spread to every value.');
  // The mean of equal values can be off by a rounding, which dividing would blow up to 1.
  const flat = min === max;
  const centre = center ? (flat ? min : sum / values.length) : 0;
  const squares = method === 'deviation' ? squaresAbout(values, centre) : 0;
  return { values, centre, squares, peak: Math.max(max - centre, centre - min), flat };
}

function divisorOf(group: readonly Spread[], { method, ddof, epsilon }: Options): number {
  if (method === 'mean') return 1;
  let [squares, peak] = [0, 0];
  for (const spread of group) {
    squares += spread.squares;
    peak = Math.max(peak, spread.peak);
  }
  return (
    (method === 'peak' ? peak : Math.sqrt(squares / (group.length * group[0]!.values.length - ddof))) + epsilon || 1
  );
}

export const standardize = defineBuiltIn({
  name: 'standardize',
  summary:
    'Scales each sample by its own statistics, in float64. A flat channel is counted, and never divided by zero.',
  options,
  describe(input, { method }) {
    if (input.quantization) throw new UsageError('must come before quantize.');
    return method === 'none' ? input : { ...input, dtype: 'float64' };
  },
  apply(input, options, { count }) {
    if (options.method === 'none') return input;
    const planar =
      input.axes[0] === 'channel'
        ? input
        : transpose(input, ['channel', ...input.axes.filter((axis) => axis !== 'channel')]);
    const values = resident(toNumbers(planar.data, planar.dtype));
    const length = values.length / planar.shape[0]!;
    const spreads: Spread[] = [];
    for (let at = 0; at < values.length; at += length)
      spreads.push(spreadOf(values.subarray(at, at + length), options));
    const common = options.joint ? divisorOf(spreads, options) : undefined;
    const data = scratchFloats(values.length);
    for (const [channel, spread] of spreads.entries()) {
      if (spread.flat) count('flat channels in a window');
      rescale(spread.values, spread.centre, common ?? divisorOf([spread], options), data.subarray(channel * length));
    }
    return transpose({ dtype: 'float64', shape: planar.shape, axes: planar.axes, data }, input.axes);
  },
});
