import { DataError } from '../errors.js';
import type { DType } from '../tensor/dtype.js';
import { counted, grouped } from '../wording.js';
import { type Bytes, bufferOf, viewOf } from './bytes.js';
import { flatArray, type StoredArray, storedArray } from './stored-array.js';

const PCM = 1;
const FLOAT = 3;
const A_LAW = 6;
const MU_LAW = 7;
const EXTENSIBLE = 0xfffe;
const MAX_CHUNKS = 1000;
const unreadFormats: Record<number, string> = { 2: 'ADPCM', 17: 'IMA ADPCM', 49: 'GSM', 80: 'MPEG', 85: 'MP3' };

const textAt = (bytes: Bytes, at: number, length: number) =>
  bufferOf(bytes.read(at, Math.min(length, bytes.size - at))).toString('latin1');

export const isWav = (bytes: Bytes): boolean => /^(RIF[FX]|RF64|BW64).{4}WAVE/s.test(textAt(bytes, 0, 12));

/** Samples as audio files hold them. */
export interface Sound {
  /** As stored. */
  array: StoredArray;
  /** Its other axis is of channels. */
  timeAxis: number;
  /** What brings the stored values to ±1. */
  scale: number;
  sampleRate: number;
}

/** G.711 packs a 16-bit sample into a sign, three bits of exponent and four of mantissa. */
function fromALaw(byte: number): number {
  const exponent = ((byte ^ 0x55) >> 4) & 7;
  const mantissa = (byte ^ 0x55) & 15;
  const magnitude = exponent === 0 ? mantissa * 16 + 8 : (mantissa * 16 + 0x108) << (exponent - 1);
  return byte & 0x80 ? magnitude : -magnitude;
}

function fromMuLaw(byte: number): number {
  const magnitude = (((~byte & 15) * 8 + 0x84) << ((~byte >> 4) & 7)) - 0x84;
  return byte & 0x80 ? magnitude : -magnitude;
}

interface Encoding {
  dtype: DType;
  scale: number;
  /** For samples that are not stored as their type. */
  decode?(view: DataView, at: number, little: boolean): number;
}

/** By the format's code, then the bytes of a sample. */
const encodings: Record<number, Record<number, Encoding>> = {
  [PCM]: {
    1: { dtype: 'int32', scale: 2 ** -7, decode: (view, at) => view.getUint8(at) - 128 },
    2: { dtype: 'int16', scale: 2 ** -15 },
    3: {
      dtype: 'int32',
      scale: 2 ** -23,
      decode: (view, at, little) =>
        (view.getInt8(little ? at + 2 : at) << 16) | view.getUint16(little ? at : at + 1, little),
    },
    4: { dtype: 'int32', scale: 2 ** -31 },
  },
  [FLOAT]: { 4: { dtype: 'float32', scale: 1 }, 8: { dtype: 'float64', scale: 1 } },
  [A_LAW]: { 1: { dtype: 'int32', scale: 2 ** -15, decode: (view, at) => fromALaw(view.getUint8(at)) } },
  [MU_LAW]: { 1: { dtype: 'int32', scale: 2 ** -15, decode: (view, at) => fromMuLaw(view.getUint8(at)) } },
};

/** Where each chunk's content starts, and the size that it states, up to the chunk of samples. */
function chunksUpToData(bytes: Bytes, little: boolean): Map<string, { start: number; size: number }> {
  const chunks = new Map<string, { start: number; size: number }>();
  for (let at = 12, i = 0; at + 8 <= bytes.size && i < MAX_CHUNKS && !(chunks.has('data') && chunks.has('fmt ')); i++) {
    const head = bufferOf(bytes.read(at, 8));
    const size = viewOf(head).getUint32(4, little);
    chunks.set(head.toString('latin1', 0, 4), { start: at + 8, size });
    at += 8 + size + (size & 1);
  }
  return chunks;
}

/**
 * A program that writes to a pipe cannot go back to fill in the sizes. It leaves 0, or a number near 2 GiB or 4 GiB, and
 * the samples then reach to the end of the file.
 */
function isPlaceholder(bytes: Bytes, start: number, size: number, little: boolean): boolean {
  if (size === 0) return !/^(LIST|id3 |ID3 |cue |JUNK)$/.test(textAt(bytes, start, 4));
  const isNear = (mark: number) => Math.abs(size - mark) <= 1 << 20;
  const isWhole = start + size <= bytes.size && viewOf(bytes.read(4, 4)).getUint32(0, little) + 8 >= bytes.size - 1;
  return (isNear(2 ** 31) || isNear(2 ** 32) || size >= 2 ** 62) && !isWhole;
}

export function openWav(bytes: Bytes): Sound {
  const little = textAt(bytes, 0, 4) !== 'RIFX';
  const chunks = chunksUpToData(bytes, little);
  const format = chunks.get('fmt ');
  const data = chunks.get('data');
  const long = chunks.get('ds64');
  if (!format || !data || format.size < 16)
    throw new DataError('is a truncated or damaged WAV file: it lacks its format or its samples');
  const fields = viewOf(bytes.read(format.start, Math.min(format.size, 40)));
  const tag = fields.getUint16(0, little);
  const channels = fields.getUint16(2, little);
  const sampleRate = fields.getUint32(4, little);
  const frameBytes = fields.getUint16(12, little);
  const code = tag === EXTENSIBLE && format.size >= 40 ? fields.getUint32(24, little) & 0xffff : tag;
  const size = frameBytes / channels;
  const encoding = encodings[code]?.[size];
  if (!encoding) {
    const found = unreadFormats[code] ?? `format ${code} with ${size * 8} bits`;
    throw new DataError(
      `is a WAV file in ${found}; PCM of 8 to 32 bits, floats, A-law and mu-law are read. Convert it first.`,
    );
  }
  if (sampleRate === 0) throw new DataError('is a damaged WAV file: its sample rate is 0');
  // Careless writers leave a factor out of the bytes per second, but keep it a multiple of the rate.
  const byteRate = fields.getUint32(8, little);
  if (byteRate % sampleRate !== 0)
    throw new DataError(
      `is a damaged WAV file: its rate of ${grouped(sampleRate)} Hz contradicts its ${grouped(byteRate)} bytes per second`,
    );
  const bits = fields.getUint16(14, little);
  if (Math.ceil(bits / 8) !== size && !(tag === EXTENSIBLE && bits < 8 * size))
    throw new DataError(
      `is a damaged WAV file: ${counted(channels, 'channel')} of ${bits} bits do not fill its frames of ${counted(frameBytes, 'byte')}`,
    );

  // RF64 states the size in 64 bits, in the chunk that it starts with.
  const stated = long ? Number(bufferOf(bytes.read(long.start + 8, 8)).readBigUInt64LE()) : data.size;
  const present = bytes.size - data.start;
  const length =
    isPlaceholder(bytes, data.start, stated, little) && (!long || stated === 0 || stated > present) ? present : stated;
  if (length > present)
    throw new DataError(
      `is truncated: its header promises ${grouped(length)} bytes of samples and ${grouped(present)} follow`,
    );

  const { dtype, scale, decode } = encoding;
  const shape = [Math.floor(length / frameBytes), channels];
  if (!decode) return { array: flatArray(bytes, data.start, dtype, shape, !little), timeAxis: 0, scale, sampleRate };
  const array = storedArray(dtype, shape, (first, count) => {
    const view = viewOf(bytes.read(data.start + first * size, count * size));
    const values = new Int32Array(count);
    for (let i = 0; i < count; i++) values[i] = decode(view, i * size, little);
    return values;
  });
  return { array, timeAxis: 0, scale, sampleRate };
}
