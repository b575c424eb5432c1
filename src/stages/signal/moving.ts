// PhaseNet's normalize_long: a mean and a deviation are measured every half span, and interpolated in between.
import { extentOf, momentsOf } from '../../kernels/floats.js';
import { scratchFloats, temporarily } from '../../kernels/memory.js';
import { type Recording, readChannel, zeroMissing } from './recording.js';
import type { Measure } from './recording-stage.js';

/** Whether a stretch varies at all. Summed over a channel, it is 0 where the channel is dead. */
export const measureLife: Measure = (values) => {
  zeroMissing(values);
  const { min, max } = extentOf(values);
  return [Number(min < max)];
};

/** The mean and deviation at a knot. Beyond the recording's end the values are mirrored, and a gap counts as zeros. */
function termsAt(input: Recording, channel: number, knot: number, span: number): [number, number] {
  const half = span >> 1;
  const last = Math.ceil(input.length / half) - 1;
  // The knots at both ends repeat their neighbours.
  const from = Math.max(Math.min(knot, last) - 1, 0) * half;
  return temporarily(() => {
    const values = scratchFloats(last === 0 ? input.length : span);
    const present = Math.min(values.length, input.length - from);
    readChannel(input, channel, from, values.subarray(0, present));
    values.set(
      values
        .slice(0, present - 1)
        .reverse()
        .subarray(0, values.length - present),
      present,
    );
    zeroMissing(values);
    const { mean, squares } = momentsOf(values);
    return [mean, Math.sqrt(squares / values.length)];
  });
}

/** `life` has the sums of `measureLife` for each trace. Live channels are scaled up to make up for dead ones. */
export function standardizedMoving(input: Recording, span: number, life: readonly number[][]) {
  const half = span >> 1;
  const live = new Set(input.traces.filter((_, index) => life[index]?.[0]).map(({ channel }) => channel));
  const gain = input.channels.length / Math.max(live.size, 1);
  const traces = input.traces.map((trace) => ({
    ...trace,
    read(from: number, into: Float64Array) {
      trace.read(from, into);
      const origin = trace.first + from;
      let knot = Math.floor(origin / half);
      let left = termsAt(input, trace.channel, knot, span);
      for (; knot * half < origin + into.length; knot++) {
        const right = termsAt(input, trace.channel, knot + 1, span);
        const start = knot * half - origin;
        const width = Math.min(half, input.length - knot * half);
        const [centre, spread] = left;
        const drift = (right[0] - centre) / width;
        const growth = (right[1] - spread) / width;
        for (let i = Math.max(start, 0); i < Math.min(start + half, into.length); i++) {
          // biome-ignore lint/style/noNonNullAssertion: this loop runs for every value
          into[i] = ((into[i]! - (centre + drift * (i - start))) / (spread + growth * (i - start) || 1)) * gain;
        }
        left = right;
      }
    },
  }));
  return { ...input, traces };
}

/** The same for a sample that is already in memory, with one row per channel. */
export function standardizeRowsMoving(values: Float64Array, rows: number, span: number, into: Float64Array): void {
  const length = values.length / rows;
  const rowOf = (all: Float64Array, channel: number) => all.subarray(channel * length, (channel + 1) * length);
  const traces = Array.from({ length: rows }, (_, channel) => ({
    channel,
    first: 0,
    length,
    read: (from: number, part: Float64Array) => part.set(rowOf(values, channel).subarray(from, from + part.length)),
  }));
  const recording = {
    length,
    skipped: 0,
    channels: traces.map(({ channel }) => String(channel)),
    named: false,
    finite: true,
    traces,
  };
  const life = traces.map(({ channel }) => measureLife(rowOf(values, channel), 0, length));
  for (const { channel, read } of standardizedMoving(recording, span, life).traces) read(0, rowOf(into, channel));
}
