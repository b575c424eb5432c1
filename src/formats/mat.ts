// As much of MATLAB's version 5 format as ImageNet's meta.mat needs. The libraries for it are under the GPL.
import { inflateSync } from 'node:zlib';
import { DataError, messageOf } from '../errors.js';
import { type DType, toNumbers, viewAs } from '../tensor/dtype.js';
import { bufferOf } from './bytes.js';

const [HEADER_BYTES, MAX_EXPANDED_BYTES] = [128, 64e6];
const [MATRIX, COMPRESSED, STRUCT_CLASS, CHAR_CLASS] = [14, 15, 2, 4];
const numberTypes: Record<number, DType> = {
  1: 'int8',
  2: 'uint8',
  3: 'int16',
  4: 'uint16',
  5: 'int32',
  6: 'uint32',
  7: 'float32',
  9: 'float64',
  12: 'int64',
  13: 'uint64',
  16: 'uint8',
  17: 'uint16',
};

interface Element {
  type: number;
  data: Buffer;
}

function elementsOf(bytes: Buffer): Element[] {
  const elements: Element[] = [];
  for (let at = 0; at + 8 <= bytes.length; ) {
    // An element of up to four bytes shares a word with its tag.
    const [type, smallSize] = [bytes.readUInt16LE(at), bytes.readUInt16LE(at + 2)];
    const [start, size] = smallSize ? [at + 4, smallSize] : [at + 8, bytes.readUInt32LE(at + 4)];
    const data = bytes.subarray(start, start + size);
    elements.push(
      ...(type === COMPRESSED
        ? elementsOf(inflateSync(data, { maxOutputLength: MAX_EXPANDED_BYTES }))
        : [{ type, data }]),
    );
    at = smallSize ? at + 8 : start + (type === COMPRESSED ? size : Math.ceil(size / 8) * 8);
  }
  return elements;
}

function scalarOf({ data }: Element): string | number | undefined {
  const [flags, , , values] = elementsOf(data);
  const dtype = values && numberTypes[values.type];
  if (!dtype) return undefined;
  const numbers = [...toNumbers(viewAs(dtype, values.data), dtype)];
  return flags!.data[0] === CHAR_CLASS ? numbers.map((code) => String.fromCharCode(code)).join('') : numbers[0];
}

/** The rows of a struct array, with each field's text or first number. */
export function readMatStructs(file: Uint8Array, variable: string): Record<string, string | number | undefined>[] {
  try {
    const matrices = elementsOf(bufferOf(file).subarray(HEADER_BYTES)).filter(({ type }) => type === MATRIX);
    const parts = matrices
      .map(({ data }) => elementsOf(data))
      .find(([flags, , name]) => flags!.data[0] === STRUCT_CLASS && name!.data.toString() === variable);
    if (!parts) throw new Error(`it has no struct array "${variable}"`);
    const [, , , nameLength, names, ...cells] = parts;
    const fields = names!.data
      .toString('latin1')
      .match(new RegExp(`[^]{${nameLength!.data.readInt32LE(0)}}`, 'g'))!
      .map((name) => name.split('\0')[0]!);
    return Array.from({ length: Math.floor(cells.length / fields.length) }, (_, row) =>
      Object.fromEntries(fields.map((field, column) => [field, scalarOf(cells[row * fields.length + column]!)])),
    );
  } catch (cause) {
    throw new DataError(`is not a readable MATLAB 5 file (${messageOf(cause)})`, { cause });
  }
}
