// The encodings that hold each sample on its own. Steim's frames are decoded by a kernel.
import { DataError } from '../../errors.js';
import { grouped } from '../../wording.js';
import { viewOf } from '../bytes.js';
import type { RecordHeader } from './record.js';

type Read = (view: DataView, at: number, little: boolean) => number;

const int16: Read = (view, at, little) => view.getInt16(at, little);
const int24: Read = (view, at, little) =>
  little ? (view.getInt8(at + 2) << 16) | view.getUint16(at, true) : (view.getInt8(at) << 16) | view.getUint16(at + 1);
/** The old networks' 16-bit words hold a gain beside a mantissa. */
const gainRanged =
  (value: (word: number) => number): Read =>
  (view, at, little) =>
    value(view.getUint16(at, little));

const encodings: Record<number, { size: number; read: Read }> = {
  1: { size: 2, read: int16 },
  2: { size: 3, read: int24 },
  3: { size: 4, read: (view, at, little) => view.getInt32(at, little) },
  4: { size: 4, read: (view, at, little) => view.getFloat32(at, little) },
  5: { size: 8, read: (view, at, little) => view.getFloat64(at, little) },
  // GEOSCOPE's three forms, then CDSN, SRO and DWWSSN.
  12: { size: 3, read: int24 },
  13: { size: 2, read: gainRanged((word) => ((word & 0xfff) - 2048) / 2 ** ((word >> 12) & 7)) },
  14: { size: 2, read: gainRanged((word) => ((word & 0xfff) - 2048) / 2 ** (word >> 12)) },
  16: {
    size: 2,
    read: gainRanged((word) => ((word & 0x3fff) - 8191) * Math.max(4 ** (word >> 14), word >> 14 === 3 ? 128 : 0)),
  },
  30: { size: 2, read: gainRanged((word) => ((word << 20) >> 20) * 2 ** (10 - (word >> 12))) },
  32: { size: 2, read: int16 },
};

export function decodePlain(data: Uint8Array, { encoding = -1, littleEndian }: RecordHeader, into: Float64Array): void {
  const known = encodings[encoding];
  if (!known)
    throw new DataError(`has encoding ${encoding}, which is not read. Convert it to Steim or integers first.`);
  const { size, read } = known;
  if (into.length * size > data.length)
    throw new DataError(`claims ${grouped(into.length)} samples, more than it holds`);
  const view = viewOf(data);
  for (let i = 0; i < into.length; i++) into[i] = read(view, i * size, littleEndian);
}

const CRC32C = viewOf(new Uint8Array(1024));
for (let byte = 0; byte < 256; byte++) {
  let value = byte;
  for (let bit = 0; bit < 8; bit++) value = (value >>> 1) ^ (value & 1 ? 0x82f63b78 : 0);
  CRC32C.setInt32(byte * 4, value, true);
}

/** Version 3 has a CRC-32C of the record at byte 28, computed with zeros in its place. */
export function checkCrc(record: Uint8Array): void {
  const view = viewOf(record);
  let crc = -1;
  for (let i = 0; i < record.length; i++)
    crc = CRC32C.getInt32(((crc ^ (i >> 2 === 7 ? 0 : view.getUint8(i))) & 255) * 4, true) ^ (crc >>> 8);
  if (~crc !== view.getInt32(28, true)) throw new DataError('is damaged: its checksum is wrong');
}
