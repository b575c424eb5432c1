import { DataError } from '../errors.js';
import { allocate, type DType, type NumberArray, sizeOf, type TensorData, toNumbers } from '../tensor/dtype.js';
import { elementCount } from '../tensor/tensor.js';
import { transpose } from '../tensor/transpose.js';
import { type Bytes, bufferOf } from './bytes.js';
import { checkNpyLength, type NpyHeader, numericType, readNpyHeader, readNpyValues } from './npy.js';
import type { StoredLabels } from './written-labels.js';

/** An array in a file, of which any stretch along one axis can be read. */
export interface StoredArray {
  dtype: DType;
  shape: readonly number[];
  /** The elements from `from` up to `to` along `axis`, with all of the other axes, in C order. */
  slab(axis: number, from: number, to: number): TensorData;
}

/** Short runs that lie closer than this are read together, with what is between them. */
const NEAR_BYTES = 4096;
const READ_BYTES = 1 << 22;

/** `read` gives elements by their place in the file, whose order is C's for `shape`. */
export function storedArray(
  dtype: DType,
  shape: readonly number[],
  read: (first: number, count: number) => TensorData,
): StoredArray {
  return {
    dtype,
    shape,
    slab(axis, from, to) {
      const inner = elementCount(shape.slice(axis + 1));
      const [runs, run, stride] = [elementCount(shape.slice(0, axis)), (to - from) * inner, shape[axis]! * inner];
      if (runs === 1 || run === stride) return read(from * inner, runs * run);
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

export function npyArray(bytes: Bytes, header: NpyHeader = readNpyHeader(bytes)): StoredArray {
  const dtype = numericType(header);
  checkNpyLength(bytes, header);
  const shape = header.shape.length > 0 ? header.shape : [1];
  const read = (first: number, count: number) => readNpyValues(bytes, header, first, count);
  if (!header.fortranOrder) return storedArray(dtype, shape, read);
  // Fortran order is C order with the axes reversed.
  const reversed = storedArray(dtype, shape.toReversed(), read);
  const axes = shape.map((_, axis) => String(axis));
  return {
    dtype,
    shape,
    slab(axis, from, to) {
      const data = reversed.slab(shape.length - 1 - axis, from, to);
      return transpose({ dtype, shape: shape.with(axis, to - from).reverse(), axes: axes.toReversed(), data }, axes)
        .data;
    },
  };
}

/** A vector of classes, or a one-hot matrix with a row for each sample. */
export function labelsOfArray({ dtype, shape, slab }: StoredArray): NumberArray {
  const values = toNumbers(slab(0, 0, shape[0]!), dtype);
  if (shape.filter((length) => length !== 1).length <= 1) return values;
  const width = values.length / shape[0]!;
  return Float64Array.from({ length: shape[0]! }, (_, sample) => {
    const row = values.subarray(sample * width, (sample + 1) * width);
    const hot = row.indexOf(1);
    if (hot >= 0 && row.every((value, i) => value === Number(i === hot))) return hot;
    throw new DataError(`has labels of [${shape}], which are neither one for each sample nor one-hot`);
  });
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
    return Array.from({ length: itemSize / 4 }, (_, i) => String.fromCodePoint(Math.min(codeAt(i * 4), 0x10ffff))).join(
      '',
    );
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
