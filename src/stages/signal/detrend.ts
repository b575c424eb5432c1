import * as z from 'zod';
import { extentOf, lineSums, rescale, subtractLine } from '../../kernels/floats.js';
import { defineRecordingStage, type Measure } from './recording-stage.js';

/** Time is counted from the middle of a trace, which keeps the sums of a long one well conditioned. */
const middleOf = (length: number) => (length - 1) / 2;

const measureLine: Measure = (values, from, traceLength) => lineSums(values, from - middleOf(traceLength));

/** A plain sum is enough, unless a value is missing. */
const measureMean: Measure = (values, from, traceLength) => {
  const { sum } = extentOf(values);
  return Number.isFinite(sum) ? [values.length, sum, 0, 0, 0] : measureLine(values, from, traceLength);
};

const MEASURES = { none: undefined, mean: measureMean, linear: measureLine };

export const detrend = defineRecordingStage({
  name: 'detrend',
  summary: "Removes each trace's mean or least-squares line. A trace is a channel between two gaps.",
  options: z.strictObject({ type: z.enum(['none', 'mean', 'linear']).default('mean').describe('What is removed.') }),
  describe: (input) => input,
  measure: ({ type }) => MEASURES[type],
  record(input, { type }, { sums }) {
    if (!sums) return input;
    const traces = input.traces.map((trace, index) => {
      const [count, sumX, sumT, sumTT, sumTX] = sums[index] as [number, number, number, number, number];
      const slope =
        type === 'linear' && count > 1 ? (sumTX - (sumT * sumX) / count) / (sumTT - (sumT * sumT) / count) : 0;
      const level = (sumX - slope * sumT) / count;
      const read = (from: number, into: Float64Array) => {
        trace.read(from, into);
        if (slope === 0) rescale(into, level, 1, into);
        else subtractLine(into, level, slope, from - middleOf(trace.length));
      };
      return { ...trace, read };
    });
    return { ...input, traces };
  },
});
