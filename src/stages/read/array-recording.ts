// An array with an axis of time, as a recording.
import { DataError } from '../../errors.js';
import type { StoredArray } from '../../formats/stored-array.js';
import type { Sound } from '../../formats/wav.js';
import { gatherSamples } from '../../kernels/gather.js';
import { lastingBlock } from '../../kernels/memory.js';
import { itemAt, range } from '../../lists.js';
import { isFloat, type NumberArray, toNumbers } from '../../tensor/dtype.js';
import { formatShape } from '../../tensor/tensor.js';
import type { Recording, Trace } from '../signal/recording.js';
import type { Reporter } from '../stage.js';
import type { SignalChoice } from './formats/format.js';

const MAX_CHANNELS = 4096;
/** Enough for a unit of work. */
const VALUES_PER_READ = 1 << 21;
/** A block of this many values stays in the processor's cache between the read and its conversion. */
const VALUES_PER_BLOCK = 1 << 15;
/** With up to this many interleaved channels, reading the file again for each is quicker than keeping a copy. */
const FEW_CHANNELS = 4;

type ChannelReader = (channel: number) => Trace['read'];

/** What the lasting block holds. Interleaved channels are asked for one after another, and one read serves them all. */
let held: { flat: StoredArray['flat']; first: number; values: NumberArray } | undefined;

/** Reads from the file straight into kernel memory. Undefined where the array does not lie in the file as it is. */
function directReader({ dtype, shape, flat }: StoredArray, timeAxis: number, scale: number): ChannelReader | undefined {
  if (!flat) return undefined;
  const stride = itemAt(flat.strides, timeAxis);
  const channelStride = flat.strides.find((_, axis) => axis !== timeAxis && shape[axis] !== 1) ?? 0;
  if (stride > FEW_CHANNELS) return undefined;
  const block = Math.floor(VALUES_PER_BLOCK / stride);
  const readerOf: ChannelReader = (channel) => (from, into) => {
    const place = stride > 1 ? channel : 0;
    for (let done = 0; done < into.length; done += block) {
      const count = Math.min(block, into.length - done);
      const first = channel * channelStride + (from + done) * stride - place;
      if (held?.flat !== flat || held.first !== first || held.values.length !== count * stride) {
        // A read that fails leaves the block spoilt.
        held = undefined;
        held = { flat, first, values: toNumbers(flat.read(first, count * stride, lastingBlock), dtype) };
      }
      gatherSamples(held.values, place, stride, scale, into.subarray(done, done + count));
    }
  };
  return (channel) => Object.assign(readerOf(channel), { direct: true } as const);
}

/** Channels are asked for one after another over the same stretch, so the last read is kept. */
function slabReader(array: StoredArray, timeAxis: number, channels: number, scale: number): ChannelReader {
  const interleaved = array.shape.slice(timeAxis + 1).includes(channels);
  const step = Math.ceil(VALUES_PER_READ / channels);
  let last: { from: number; to: number; values: NumberArray } | undefined;
  return (channel) => (start, into) => {
    for (let done = 0; done < into.length; done += step) {
      const from = start + done;
      const to = start + Math.min(done + step, into.length);
      if (last?.from !== from || last.to !== to)
        last = { from, to, values: toNumbers(array.slab(timeAxis, from, to), array.dtype) };
      const [first, stride] = interleaved ? [channel, channels] : [channel * (to - from), 1];
      gatherSamples(last.values, first, stride, scale, into.subarray(done, done + to - from));
    }
  };
}

export function recordingOfArray(
  array: StoredArray,
  timeAxis: number,
  names: readonly string[] | undefined,
  sampleRate: number | undefined,
  scale = 1,
): Recording {
  const { shape, dtype } = array;
  const length = itemAt(shape, timeAxis);
  const [count = 1, ...further] = shape.filter((each, axis) => axis !== timeAxis && each !== 1);
  if (length * count === 0) throw new DataError('holds no samples');
  if (further.length > 0 || count > MAX_CHANNELS)
    throw new DataError(
      `is ${formatShape(shape)}; a signal has one axis of up to ${MAX_CHANNELS} channels beside time`,
    );
  if (names && names.length !== count) {
    throw new DataError(
      `has ${count} channel(s), and read-signal names ${names.join(', ')}. Name them with --set read-signal.channels=...`,
    );
  }
  const readerOf = directReader(array, timeAxis, scale) ?? slabReader(array, timeAxis, count, scale);
  const traces = range(0, count - 1).map((channel) => ({ channel, first: 0, length, read: readerOf(channel) }));
  const channels = names ?? traces.map(({ channel }) => String(channel));
  return { length, sampleRate, skipped: 0, channels, named: names !== undefined, finite: !isFloat(dtype), traces };
}

/** A rate that the file states counts before the pipeline's. */
export function ownRate(rate: number, stated: number | undefined, warn: Reporter['warn']): number {
  if (stated && stated !== rate)
    warn(`states its own rate, ${rate} Hz, which counts in place of read-signal.sampleRate`);
  return rate;
}

export function recordingOfSound(
  { array, timeAxis, scale, sampleRate }: Sound,
  choice: SignalChoice,
  warn: Reporter['warn'],
): Recording {
  const rate = ownRate(sampleRate, choice.sampleRate, warn);
  return recordingOfArray(array, timeAxis, choice.channels, rate, choice.pcm === 'scaled' ? scale : 1);
}
