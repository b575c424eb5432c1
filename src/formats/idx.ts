// The format of MNIST and its look-alikes: two zeros, a type, the number of axes, their lengths, and big-endian values.
import { DataError } from '../errors.js';
import { type DType, sizeOf } from '../tensor/dtype.js';
import { elementCount, formatShape } from '../tensor/tensor.js';
import { grouped } from '../wording.js';
import { type Bytes, viewOf } from './bytes.js';
import { flatArray, type StoredArray } from './stored-array.js';

const TYPES: Record<number, DType> = { 8: 'uint8', 9: 'int8', 11: 'int16', 12: 'int32', 13: 'float32', 14: 'float64' };
const MAX_AXES = 8;

function headerOf(bytes: Bytes) {
  if (bytes.size < 8) return undefined;
  const start = viewOf(bytes.read(0, 4));
  const dtype = TYPES[start.getUint8(2)];
  const rank = start.getUint8(3);
  const offset = 4 + 4 * rank;
  if (start.getUint16(0) !== 0 || !dtype || rank < 1 || rank > MAX_AXES || bytes.size < offset) return undefined;
  const lengths = viewOf(bytes.read(4, 4 * rank));
  const shape = Array.from({ length: rank }, (_, axis) => lengths.getUint32(4 * axis));
  return { dtype, shape, offset, size: offset + elementCount(shape) * sizeOf(dtype) };
}

export const startsAsIdx = (bytes: Bytes): boolean => headerOf(bytes) !== undefined;

/** Any tensor's bytes could start as an idx file does, so the length must agree too. */
export const isIdx = (bytes: Bytes): boolean => headerOf(bytes)?.size === bytes.size;

export function idxArray(bytes: Bytes): StoredArray {
  const header = headerOf(bytes);
  if (!header) throw new DataError('is not the idx file that its name says, nor in any other format that is read');
  const { dtype, shape, offset, size } = header;
  if (size !== bytes.size)
    throw new DataError(
      `is truncated or damaged: its idx header promises ${dtype} ${formatShape(shape)}, which makes ${grouped(size)} bytes, and it has ${grouped(bytes.size)}`,
    );
  return flatArray(bytes, offset, dtype, shape, true);
}
