import { DataError, messageOf } from '../errors.js';
import { type DType, type TensorData, viewAs } from '../tensor/dtype.js';
import { grouped } from '../wording.js';
import { type Bytes, bufferOf, startsWith } from './bytes.js';
import { type StoredArray, storedArray } from './stored-array.js';

const [PCM, FLOAT, EXTENSIBLE] = [1, 3, 0xfffe];
/** The chunks before the samples are looked for in this much of the file. */
const HEAD_BYTES = 1 << 20;
/** What a program that could not seek back leaves as the size of the samples. */
const UNKNOWN_SIZES = [0xffffffff, 0x7fffffff, 0x7ffff000];

interface Format {
  audioFormat: number;
  subformat: number[];
  numChannels: number;
  sampleRate: number;
  blockAlign: number;
}

export const isWav = (bytes: Bytes): boolean => ['RIFF', 'RIFX', 'RF64'].some((magic) => startsWith(bytes, magic));

/** For each format, by the bytes of a sample: the type that holds it. */
const dtypes: Record<number, Record<number, DType>> = {
  [PCM]: { 1: 'int8', 2: 'int16', 3: 'int32', 4: 'int32' },
  [FLOAT]: { 4: 'float32', 8: 'float64' },
};

function samplesOf(bytes: Buffer, dtype: DType, size: number, little: boolean): TensorData {
  if (size === 1) return new Int8Array(bytes.map((level) => level - 128));
  if (size !== 3) return viewAs(dtype, little ? bytes : Buffer.from(bytes)[`swap${(size * 8) as 16 | 32 | 64}`]());
  const values = new Int32Array(bytes.length / 3);
  for (let i = 0; i < values.length; i++) values[i] = little ? bytes.readIntLE(i * 3, 3) : bytes.readIntBE(i * 3, 3);
  return values;
}

export interface Wav {
  /** [time, channel], as stored. */
  array: StoredArray;
  /** What brings the stored values to ±1. */
  scale: number;
  sampleRate: number;
}

/** wavefile reads the header; its decoder would need the whole file in memory. */
export async function openWav(bytes: Bytes): Promise<Wav> {
  const { WaveFile } = (await import('wavefile')).default;
  const wav = new WaveFile();
  const head = bufferOf(bytes.read(0, Math.min(bytes.size, HEAD_BYTES)));
  try {
    wav.fromBuffer(head);
  } catch (cause) {
    throw new DataError(`is not a readable WAV file (${messageOf(cause)})`, { cause });
  }
  const { audioFormat, subformat, numChannels: channels, sampleRate, blockAlign } = wav.fmt as Format;
  // A Buffer's slice is a view, so the samples that wavefile cuts from the head tell where they start.
  const { chunkSize, samples } = wav.data as { chunkSize: number; samples: Buffer };
  const start = samples.byteOffset - head.byteOffset;
  const present = bytes.size - start;
  // RF64 states the size in 64 bits, in the chunk that it starts with.
  const long = wav.container === 'RF64' ? Number(head.readBigUInt64LE(28)) : 0;
  const stated = long || (UNKNOWN_SIZES.includes(chunkSize) ? present : chunkSize);
  if (stated > present)
    throw new DataError(
      `is truncated: its header promises ${grouped(stated)} bytes of samples and ${grouped(present)} follow`,
    );

  const code = audioFormat === EXTENSIBLE ? subformat[0]! & 0xffff : audioFormat;
  const size = blockAlign / channels;
  const dtype = dtypes[code]?.[size];
  if (!dtype || !sampleRate)
    throw new DataError(
      `is a WAV file in format ${code} with ${size * 8} bits; integer PCM of 8 to 32 bits and floats are read. Convert it first.`,
    );
  const array = storedArray(dtype, [Math.floor(stated / blockAlign), channels], (first, count) =>
    samplesOf(bufferOf(bytes.read(start + first * size, count * size)), dtype, size, wav.container !== 'RIFX'),
  );
  return { array, scale: code === PCM ? 2 ** (1 - 8 * size) : 1, sampleRate };
}
