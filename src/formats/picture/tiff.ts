// The tags of a TIFF's first picture, classic or BigTIFF, that hold one number.
import { memoryBytes, viewOf } from '../bytes.js';

export const TIFF_TAG = {
  bitsPerSample: 258,
  compression: 259,
  photometric: 262,
  extraSamples: 338,
  sampleFormat: 339,
};

const SHORT = 3;
const LONG = 4;

export const isTiff = (file: Buffer): boolean => /^(II[*+]\0|MM\0[*+])/.test(file.toString('latin1', 0, 4));

/** A tag's number, and a way to change it in the file. */
export interface TiffField {
  value: number;
  set(value: number): void;
}

export function tiffFields(file: Buffer): Map<number, TiffField> {
  const little = file[0] === 0x49;
  const numberAt = (at: number, size: number) => {
    const view = viewOf(memoryBytes(file).read(at, size));
    if (size === 8) return Number(view.getBigUint64(0, little));
    return size === 4 ? view.getUint32(0, little) : view.getUint16(0, little);
  };
  const isBig = numberAt(2, 2) === 43;
  const offsetSize = isBig ? 8 : 4;
  const countSize = isBig ? 8 : 2;
  const directory = numberAt(offsetSize, offsetSize);

  const fields = new Map<number, TiffField>();
  for (let i = 0; i < numberAt(directory, countSize); i++) {
    // An entry is a tag, a type, a count and a value.
    const entry = directory + countSize + i * (4 + 2 * offsetSize);
    const type = numberAt(entry + 2, 2);
    if ((type !== SHORT && type !== LONG) || numberAt(entry + 4, offsetSize) !== 1) continue;
    const at = entry + 4 + offsetSize;
    const size = type === SHORT ? 2 : 4;
    fields.set(numberAt(entry, 2), {
      value: numberAt(at, size),
      set: (value) => file[little ? 'writeUIntLE' : 'writeUIntBE'](value, at, size),
    });
  }
  return fields;
}
