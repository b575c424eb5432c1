import { createHash } from 'node:crypto';
import { DataError } from '../../../errors.js';
import { type Bytes, memoryBytes } from '../../../formats/bytes.js';
import { type FlacStream, isFlac, readFlacStream } from '../../../formats/flac.js';
import { flatArray, type StoredArray } from '../../../formats/stored-array.js';
import { decodeFlac, type FlacFrame } from '../../../kernels/flac.js';
import { bytesOf } from '../../../tensor/dtype.js';
import { recordingOfSound } from '../array-recording.js';
import { type SoundDescription, soundText } from './description.js';
import type { DataFormat } from './format.js';

/** A file of up to this many values is decoded at once, and so can be checked against its MD5 sum as well. */
const MAX_WHOLE_VALUES = 1 << 21;

/** The samples as the MD5 sum takes them: interleaved, each in as few bytes as hold it. */
function packed({ samples, count }: FlacFrame, { channels, depth }: FlacStream): Uint8Array {
  if (channels === 1 && depth === 16) return bytesOf(new Int16Array(samples.subarray(0, count)));
  const size = Math.ceil(depth / 8);
  const bytes = new Uint8Array(count * channels * size);
  for (let channel = 0; channel < channels; channel++) {
    for (let i = 0, at = channel * size; i < count; i++, at += channels * size) {
      const sample = Number(samples[channel * count + i]);
      for (let byte = 0; byte < size; byte++) bytes[at + byte] = sample >> (8 * byte);
    }
  }
  return bytes;
}

function decodeWhole(bytes: Bytes, stream: FlacStream, length: number, visit?: (frame: FlacFrame) => void): void {
  const hash = createHash('md5');
  decodeFlac(bytes, stream, 0, length, (frame) => {
    if (stream.md5) hash.update(packed(frame, stream));
    visit?.(frame);
  });
  if (stream.md5 && hash.digest('hex') !== stream.md5)
    throw new DataError('is damaged: its samples do not have the MD5 sum that it states');
}

/** Decoding the last frame shows at once whether the file is cut. */
function lengthOf(bytes: Bytes, stream: FlacStream): number {
  const end = stream.length || Number.POSITIVE_INFINITY;
  const reached = decodeFlac(bytes, stream, end - 1, end, () => {});
  return stream.length || reached;
}

/** [channel, time], read along time only. */
function samplesOf(bytes: Bytes, stream: FlacStream): StoredArray {
  const { channels } = stream;
  const isShort = stream.length > 0 && stream.length * channels <= MAX_WHOLE_VALUES;
  const length = isShort ? stream.length : lengthOf(bytes, stream);
  const collect = (from: number, to: number, decode: (visit: (frame: FlacFrame) => void) => void) => {
    const values = new Int32Array(channels * (to - from));
    decode(({ samples, first, count }) => {
      const start = Math.max(from - first, 0);
      const end = Math.min(to - first, count);
      for (let channel = 0; channel < channels; channel++)
        values.set(
          samples.subarray(channel * count + start, channel * count + end),
          channel * (to - from) + first + start - from,
        );
    });
    return values;
  };
  const shape = [channels, length];
  if (!isShort)
    return {
      dtype: 'int32',
      shape,
      slab: (_, from, to) => collect(from, to, (visit) => decodeFlac(bytes, stream, from, to, visit)),
    };
  const whole = collect(0, length, (visit) => decodeWhole(bytes, stream, length, visit));
  return flatArray(memoryBytes(bytesOf(whole)), 0, 'int32', shape);
}

export const flac: DataFormat<{ kind: 'flac'; bits: number } & SoundDescription> = {
  name: 'flac',
  title: 'FLAC',
  extensions: ['.flac'],
  recognises: isFlac,
  async openRecording({ bytes }, choice, { warn }) {
    const stream = readFlacStream(bytes);
    const sound = {
      array: samplesOf(bytes, stream),
      timeAxis: 1,
      scale: 2 ** (1 - stream.depth),
      sampleRate: stream.sampleRate,
    };
    return { recording: recordingOfSound(sound, choice, warn) };
  },
  async describe({ bytes }) {
    const stream = readFlacStream(bytes);
    const samples = lengthOf(bytes, stream);
    decodeWhole(bytes, stream, samples);
    return { kind: 'flac', sampleRate: stream.sampleRate, channels: stream.channels, samples, bits: stream.depth };
  },
  rows: (sound) => [[`${soundText('FLAC', sound)} of ${sound.bits} bits`]],
};
