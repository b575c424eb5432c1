// The elements that a MATLAB 5 file is made of: a type, a size, and numbers or further elements.
import { DataError } from '../errors.js';
import { type DType, sizeOf, toNumbers } from '../tensor/dtype.js';
import { type Bytes, bufferOf, slice, viewOf } from './bytes.js';
import { flatArray, type StoredArray } from './stored-array.js';

export const MATRIX = 14;
export const COMPRESSED = 15;
const UTF8 = 16;
const COMPLEX = 0x800;

/** The types of an element's numbers. The last three hold text. */
const elementTypes: Record<number, DType> = {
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
  18: 'uint32',
};

/** What a variable is, by its class number from 1. */
const classes =
  'cell struct object char sparse float64 float32 int8 uint8 int16 uint16 int32 uint32 int64 uint64'.split(' ');

export interface MatElement {
  type: number;
  data: Bytes;
  bigEndian: boolean;
}

export interface Matrix {
  name: string;
  /** numpy's name for a numeric type, else cell, struct, char, complex and so on. */
  holds: string;
  shape: number[];
  /** The elements after the name. Their meaning depends on what the matrix holds. */
  content(): Generator<MatElement, undefined>;
}

export function* elementsOf(bytes: Bytes, bigEndian: boolean, from = 0): Generator<MatElement, undefined> {
  for (let at = from; at < bytes.size; ) {
    const tag = viewOf(bytes.read(at, 8));
    // An element of up to four bytes shares a word with its tag.
    const word = tag.getUint32(0, !bigEndian);
    const type = word & 0xffff;
    const smallSize = word >>> 16;
    const [start, size] = smallSize ? [at + 4, smallSize] : [at + 8, tag.getUint32(4, !bigEndian)];
    yield { type, data: slice(bytes, start, size), bigEndian };
    at = smallSize ? at + 8 : start + (type === COMPRESSED ? size : Math.ceil(size / 8) * 8);
  }
}

export function nextOf(elements: Iterator<MatElement, undefined>): MatElement {
  const { value } = elements.next();
  if (!value) throw new DataError('is a damaged MATLAB file: a variable lacks one of its parts');
  return value;
}

/** An element's numbers in the order stored, as an array of this shape or as a vector. */
export function elementArray({ type, data, bigEndian }: MatElement, shape?: readonly number[]): StoredArray {
  const dtype = elementTypes[type];
  if (!dtype) throw new DataError(`is a damaged MATLAB file: it has numbers of the type ${type}`);
  return flatArray(data, 0, dtype, shape ?? [Math.floor(data.size / sizeOf(dtype))], bigEndian);
}

export function numbersOf(element: MatElement): number[] {
  const {
    dtype,
    shape: [length = 0],
    slab,
  } = elementArray(element);
  return Array.from(toNumbers(slab(0, 0, length), dtype));
}

export function charactersOf(element: MatElement): string[] {
  if (element.type === UTF8) return [...bufferOf(element.data.read(0, element.data.size)).toString()];
  return numbersOf(element).map((code) => String.fromCharCode(code));
}

export function matrixOf({ data, bigEndian }: MatElement): Matrix {
  const content = function* (): Generator<MatElement, undefined> {
    let skipped = 0;
    for (const element of elementsOf(data, bigEndian)) if (++skipped > 3) yield element;
  };
  // An empty cell or field has no parts at all.
  if (data.size === 0) return { name: '', holds: 'empty', shape: [0, 0], content };
  const parts = elementsOf(data, bigEndian);
  const [flags = 0] = numbersOf(nextOf(parts));
  const known = classes[(flags & 0xff) - 1];
  // A table, a string or another of MATLAB's newer objects has its name where others have their shape.
  const isOpaque = (flags & 0xff) === 17;
  const shape = isOpaque ? [] : numbersOf(nextOf(parts));
  if (shape.length > 32 || !shape.every((length) => Number.isInteger(length) && length >= 0))
    throw new DataError('is a damaged MATLAB file: a variable has an impossible shape');
  return {
    name: charactersOf(nextOf(parts)).join(''),
    holds: flags & COMPLEX ? 'complex' : (known ?? 'object'),
    shape,
    content,
  };
}

/** Each of a struct array's members, with its fields by name. */
export function membersOf(struct: Matrix): Map<string, Matrix>[] {
  const content = struct.content();
  const [width = 0] = numbersOf(nextOf(content));
  const text = charactersOf(nextOf(content)).join('');
  const names = Array.from({ length: width > 0 ? text.length / width : 0 }, (_, i) =>
    text.slice(i * width, (i + 1) * width).replace(/\0.*/s, ''),
  );
  const members: Map<string, Matrix>[] = [];
  for (const [i, element] of [...content].entries()) {
    if (i % names.length === 0) members.push(new Map());
    members.at(-1)?.set(String(names[i % names.length]), matrixOf(element));
  }
  return members;
}
