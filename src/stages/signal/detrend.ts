import * as z from 'zod';
import { extentOf, rescale } from '../../kernels/floats.js';
import { defineRecordingStage } from '../stage.js';

/** Time is counted from the middle of a trace, which keeps the sums of a long one well conditioned. */
const middleOf = (length: number) => (length - 1) / 2;

export const detrend = defineRecordingStage({
  name: 'detrend',
  summary: "Removes each trace's mean or least-squares line. A trace is a channel between two gaps.",
  options: z.strictObject({ type: z.enum(['none', 'mean', 'linear']).default('mean').describe('What is removed.') }),
  describe: (input) => input,
  measure: ({ type }) =>
    type === 'none'
      ? undefined
      : (values, from, traceLength) => {
          let [count, sumX, sumT, sumTT, sumTX] = [0, 0, 0, 0, 0];
          const origin = from - middleOf(traceLength);
          const linear = type === 'linear';
          const { sum } = extentOf(values);
          if (!linear && Number.isFinite(sum)) return [values.length, sum, 0, 0, 0];
          for (let i = 0; i < values.length; i++) {
            const value = values[i]!;
            if (!Number.isFinite(value)) continue;
            count++;
            sumX += value;
            if (!linear) continue;
            const time = origin + i;
            sumT += time;
            sumTT += time * time;
            sumTX += time * value;
          }
          return [count, sumX, sumT, sumTT, sumTX];
        },
  record(input, { type }, { sums }) {
    if (type === 'none') return input;
    const traces = input.traces.map((trace, index) => {
      const [count, sumX, sumT, sumTT, sumTX] = sums![index] as [number, number, number, number, number];
      const slope =
        type === 'linear' && count > 1 ? (sumTX - (sumT * sumX) / count) / (sumTT - (sumT * sumT) / count) : 0;
      const level = (sumX - slope * sumT) / count;
      const read = (from: number, into: Float64Array) => {
        trace.read(from, into);
        const origin = from - middleOf(trace.length);
        if (slope === 0) rescale(into, level, 1, into);
        else for (let i = 0; i < into.length; i++) into[i] = into[i]! - (level + slope * (origin + i));
      };
      return { ...trace, read };
    });
    return { ...input, traces };
  },
});
