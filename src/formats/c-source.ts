// Values as C source.
import type { DType, TensorData } from '../tensor/dtype.js';

/** C has no portable half-precision type, so float16 is given as its bits. */
const C_TYPES: Partial<Record<DType, string>> = {
  float32: 'float',
  float64: 'double',
  float16: 'uint16_t',
  bool: 'uint8_t',
};

export const cTypeOf = (dtype: DType): string => C_TYPES[dtype] ?? `${dtype}_t`;

/** Every byte that could end the string, or form a trigraph, is written in octal. */
export const stringLiteral = (text: string) =>
  `"${Buffer.from(text)
    .toString('latin1')
    .replace(/[^ -~]|["\\?]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`)}"`;

/** Nine digits identify any float32. */
export function floatLiteral(value: number, dtype: DType): string {
  if (!Number.isFinite(value)) return String(value).toUpperCase();
  const isSingle = dtype === 'float32';
  const shortest = isSingle ? Number(value.toPrecision(9)) : value;
  const digits = Object.is(value, -0) ? '-0' : String(shortest);
  const literal = /[.e]/.test(digits) ? digits : `${digits}.0`;
  return isSingle ? `${literal}f` : literal;
}

export function literalsOf(data: TensorData, dtype: DType): string {
  if (data instanceof Float32Array || data instanceof Float64Array) {
    return Array.from(data, (value) => floatLiteral(value, dtype)).join(',');
  }
  if (dtype === 'uint64') return `${data.join('u,')}u`;
  return dtype === 'int64' ? data.join(',').replaceAll('-9223372036854775808', 'INT64_MIN') : data.join(',');
}
