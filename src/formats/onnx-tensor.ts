// ONNX's TensorProto. Field numbers and type codes are those of onnx.proto.
import type { DType } from '../tensor/dtype.js';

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
