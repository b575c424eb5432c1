import { DataError } from '../errors.js';
import { itemAt } from '../lists.js';
import { allocate, type DType, sizeOf, type TensorData, toNumbers, viewAs } from '../tensor/dtype.js';
import { elementCount } from '../tensor/tensor.js';
import { transpose } from '../tensor/transpose.js';
import { type Bytes, bufferOf, swapBytes } from './bytes.js';
import { checkNpyLength, type NpyHeader, numericType, readNpyHeader, readNpyValues } from './npy.js';
import type { StoredLabels } from './written-labels.js';

/** Gives so many bytes, aligned for any type, to read into. */
export type Allocator = (bytes: number) => Uint8Array;

/** Gives `count` elements by their place in the file. They may be put in memory from `allocator`, where that is given. */
type ReadElements = (first: number, count: number, allocator?: Allocator) => TensorData;

/** An array in a file, of which any stretch along one axis can be read. */
export interface StoredArray {
  dtype: DType;
  shape: readonly number[];
  /** The elements from `from` up to `to` along `axis`, with all of the other axes, in C order. */
  slab(axis: number, from: number, to: number, allocator?: Allocator): TensorData;
  /** Where the file holds the elements as they are, so that reading costs no more than a copy. */
  flat?: { read: ReadElements; strides: readonly number[] };
}

/** Short runs that lie closer than this are read together, with what is between them. */
const NEAR_BYTES = 4096;
const READ_BYTES = 1 << 22;

/** The file's order is C's for `shape`. */
export function storedArray(dtype: DType, shape: readonly number[], read: ReadElements): StoredArray {
  return {
    dtype,
    shape,
    slab(axis, from, to, allocator) {
      const inner = elementCount(shape.slice(axis + 1));
      const runs = elementCount(shape.slice(0, axis));
      const run = (to - from) * inner;
      const stride = elementCount(shape.slice(axis));
      if (runs === 1 || run === stride) return read(from * inner, runs * run, allocator);
      const data = allocate(dtype, runs * run);
      const together = (stride - run) * sizeOf(dtype) < NEAR_BYTES ? Math.ceil(READ_BYTES / sizeOf(dtype) / stride) : 1;
      for (let first = 0; first < runs; first += together) {
        const count = Math.min(together, runs - first);
        const values = read(first * stride + from * inner, (count - 1) * stride + run);
        for (let i = 0; i < count; i++)
          data.set(values.subarray(i * stride, i * stride + run) as never, (first + i) * run);
      }
      return data;
    },
  };
}

/** The same array with its axes in the opposite order. Fortran's and MATLAB's arrays are stored so. */
export function reversed({ dtype, shape: stored, slab, flat }: StoredArray): StoredArray {
  const shape = stored.toReversed();
  const axes = shape.map((_, axis) => String(axis));
  return {
    dtype,
    shape,
    flat: flat && { read: flat.read, strides: flat.strides.toReversed() },
    slab(axis, from, to) {
      const data = slab(shape.length - 1 - axis, from, to);
      return transpose({ dtype, shape: shape.with(axis, to - from).reverse(), axes: axes.toReversed(), data }, axes)
        .data;
    },
  };
}

/** Elements that lie one after another from `offset`, in C order. */
export function flatArray(
  bytes: Bytes,
  offset: number,
  dtype: DType,
  shape: readonly number[],
  bigEndian = false,
): StoredArray {
  const size = sizeOf(dtype);
  const read: ReadElements = (first, count, allocator = (length) => Buffer.allocUnsafeSlow(length)) => {
    const elements = bytes.read(offset + first * size, count * size, allocator(count * size));
    if (bigEndian) swapBytes(elements, size);
    return viewAs(dtype, elements);
  };
  const strides = shape.map((_, axis) => elementCount(shape.slice(axis + 1)));
  return { ...storedArray(dtype, shape, read), flat: { read, strides } };
}

export function npyArray(bytes: Bytes, header: NpyHeader = readNpyHeader(bytes)): StoredArray {
  const dtype = numericType(header);
  checkNpyLength(bytes, header);
  const shape = header.shape.length > 0 ? header.shape : [1];
  const stored = (order: readonly number[]): StoredArray => {
    const array = flatArray(bytes, header.dataOffset, dtype, order, header.descr.startsWith('>'));
    return {
      ...array,
      slab(axis, from, to, allocator) {
        const isWhole = to - from === order[axis] && !allocator;
        return isWhole ? readNpyValues(bytes, header) : array.slab(axis, from, to, allocator);
      },
    };
  };
  return header.fortranOrder ? reversed(stored(shape.toReversed())) : stored(shape);
}

/** Some of a matrix's columns, in the order given. */
export function columnsOf(
  { dtype, shape: [rows = 0, width = 0], slab }: StoredArray,
  columns: readonly number[],
): StoredArray {
  return {
    dtype,
    shape: [rows, columns.length],
    slab(axis, from, to) {
      const [first, end, kept] = axis === 0 ? [from, to, columns] : [0, rows, columns.slice(from, to)];
      const all = slab(0, first, end);
      const data = allocate(dtype, (end - first) * kept.length);
      for (const [place, column] of kept.entries())
        for (let row = 0; row < end - first; row++)
          data[row * kept.length + place] = itemAt<number | bigint>(all, row * width + column);
      return data;
    },
  };
}

/** A vector gives a number for each sample, and a matrix gives a row for each. */
export function arrayLabels({ dtype, shape, slab }: StoredArray): StoredLabels {
  const isVector = shape.filter((length) => length !== 1).length <= 1;
  const axis = isVector ? shape.indexOf(elementCount(shape)) : 0;
  const width = isVector ? 1 : elementCount(shape.slice(1));
  return {
    count: elementCount(shape) / width,
    read(from, to) {
      const values = toNumbers(slab(axis, from, to), dtype);
      if (isVector) return Array.from(values);
      return Array.from({ length: to - from }, (_, row) => Array.from(values.subarray(row * width, (row + 1) * width)));
    },
  };
}

/** An npy file's labels, which may also be strings. */
export function npyLabels(bytes: Bytes): StoredLabels {
  const header = readNpyHeader(bytes);
  const { descr, shape, itemSize, dataOffset } = header;
  if (!/[US]/.test(descr)) return arrayLabels(npyArray(bytes, header));
  checkNpyLength(bytes, header);
  if (shape.filter((length) => length !== 1).length > 1)
    throw new DataError(`has text labels of [${shape}], where one for each sample is needed`);
  const decode = (item: Buffer) => {
    if (descr.includes('S')) return item.toString();
    const codeAt = (at: number) => (descr.startsWith('>') ? item.readUInt32BE(at) : item.readUInt32LE(at));
    const codes = Array.from({ length: itemSize / 4 }, (_, i) => Math.min(codeAt(i * 4), 0x10ffff));
    return codes.map((code) => String.fromCodePoint(code)).join('');
  };
  return {
    count: elementCount(shape),
    read(from, to) {
      const items = bufferOf(bytes.read(dataOffset + from * itemSize, (to - from) * itemSize));
      return Array.from({ length: to - from }, (_, i) =>
        decode(items.subarray(i * itemSize, (i + 1) * itemSize)).replace(/\0+$/, ''),
      );
    },
  };
}
