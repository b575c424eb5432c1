import { DataError, messageOf } from '../errors.js';
import { grouped } from '../wording.js';
import { type Bytes, bufferOf, startsWith, viewOf } from './bytes.js';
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

function sampleReader(
  code: number,
  size: number,
  little: boolean,
): ((view: DataView, at: number) => number) | undefined {
  if (code === FLOAT && size === 4) return (view, at) => view.getFloat32(at, little);
  if (code === FLOAT && size === 8) return (view, at) => view.getFloat64(at, little);
  if (code !== PCM) return undefined;
  if (size === 1) return (view, at) => view.getUint8(at) - 128;
  if (size === 2) return (view, at) => view.getInt16(at, little);
  if (size === 3)
    return (view, at) => view.getInt8(at + (little ? 2 : 0)) * 65536 + view.getUint16(at + (little ? 0 : 1), little);
  return size === 4 ? (view, at) => view.getInt32(at, little) : undefined;
}

/** The samples as [time, channel]. wavefile reads the header; its decoder would need the whole file in memory. */
export async function openWav(bytes: Bytes, scaled: boolean): Promise<{ array: StoredArray; sampleRate: number }> {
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
  const { dataSizeLow = 0, dataSizeHigh = 0 } = wav.ds64 as Record<string, number>;
  const stated = dataSizeHigh * 2 ** 32 + dataSizeLow || (UNKNOWN_SIZES.includes(chunkSize) ? present : chunkSize);
  if (stated > present)
    throw new DataError(
      `is truncated: its header promises ${grouped(stated)} bytes of samples and ${grouped(present)} follow`,
    );

  const code = audioFormat === EXTENSIBLE ? subformat[0]! & 0xffff : audioFormat;
  const size = blockAlign / channels;
  const readSample = sampleReader(code, size, wav.container !== 'RIFX');
  if (!readSample || !sampleRate)
    throw new DataError(
      `is a WAV file in format ${code}; integer PCM of 8 to 32 bits and floats are read. Convert it first.`,
    );
  const factor = scaled && code === PCM ? 2 ** (1 - 8 * size) : 1;
  const array = storedArray('float64', [Math.floor(stated / blockAlign), channels], (first, count) => {
    const view = viewOf(bytes.read(start + first * size, count * size));
    const values = new Float64Array(count);
    for (let i = 0; i < count; i++) values[i] = readSample(view, i * size) * factor;
    return values;
  });
  return { array, sampleRate };
}
