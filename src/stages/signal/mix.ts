import { addScaled } from '../../kernels/floats.js';
import { scratchFloats, temporarily } from '../../kernels/memory.js';
import { type Recording, readChannel } from './recording.js';

/** The mean of the channels. Where one of them has a gap, so has the mean. */
export function mixedToMono(input: Recording): Recording {
  const { length, channels, traces } = input;
  const mono = { channels: ['0'], named: false };
  if (channels.length === 1) return { ...input, ...mono };
  const read = (from: number, into: Float64Array) =>
    temporarily(() => {
      const values = scratchFloats(into.length);
      into.fill(0);
      for (const channel of channels.keys()) {
        readChannel(input, channel, from, values);
        addScaled(values, 1 / channels.length, into);
      }
    });
  const finite = input.finite && traces.every((trace) => trace.length === length);
  return { ...input, ...mono, finite, traces: [{ channel: 0, first: 0, length, read }] };
}
