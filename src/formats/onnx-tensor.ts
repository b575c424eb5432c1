// ONNX's TensorProto. Field numbers and type codes are those of onnx.proto.
import { PbfWriter } from 'pbf';
import { type DType, sizeOf } from '../tensor/dtype.js';
import { elementCount } from '../tensor/tensor.js';

export const TENSOR = {
  shape: 1,
  type: 2,
  floats: 4,
  integers: 5,
  longs: 7,
  name: 8,
  raw: 9,
  doubles: 10,
  external: 13,
};

export const elementTypes: Record<number, DType> = {
  1: 'float32',
  2: 'uint8',
  3: 'int8',
  4: 'uint16',
  5: 'int16',
  6: 'int32',
  7: 'int64',
  9: 'bool',
  10: 'float16',
  11: 'float64',
  12: 'uint32',
  13: 'uint64',
};

export const elementTypeOf = (dtype: DType): number =>
  Number(Object.entries(elementTypes).find(([, each]) => each === dtype)?.[0]);

const DELIMITED = 2;

/** All of a TensorProto but its values, whose little-endian bytes must follow. */
export function tensorProtoHead(name: string | undefined, dtype: DType, shape: readonly number[]): Uint8Array {
  const writer = new PbfWriter();
  for (const length of shape) writer.writeVarintField(TENSOR.shape, length);
  writer.writeVarintField(TENSOR.type, elementTypeOf(dtype));
  if (name) writer.writeStringField(TENSOR.name, name);
  writer.writeTag(TENSOR.raw, DELIMITED);
  writer.writeVarint(elementCount(shape) * sizeOf(dtype));
  return writer.finish();
}
