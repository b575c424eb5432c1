import { Float16Array, getFloat16 } from '@petamoriken/float16';

const storage = {
  bool: Uint8Array,
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  float16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
} as const;

/** An element type, under numpy's name. float16 is held as its bits, in a Uint16Array. */
export type DType = keyof typeof storage;

export type NumberArray =
  Int8Array | Uint8Array | Int16Array | Uint16Array | Int32Array | Uint32Array | Float32Array | Float64Array;
export type TensorData = NumberArray | BigInt64Array | BigUint64Array;

export const dtypes = Object.keys(storage) as [DType, ...DType[]];
export const FLOAT16_MAX = 65504;

export const isDType = (name: string): name is DType => Object.hasOwn(storage, name);
export const isFloat = (dtype: DType): boolean => dtype.startsWith('float');
export const sizeOf = (dtype: DType): number => storage[dtype].BYTES_PER_ELEMENT;
export const allocate = (dtype: DType, length: number): TensorData => new storage[dtype](length);
export const holds = (data: unknown, dtype: DType): boolean => data instanceof storage[dtype];
export const bytesOf = (data: ArrayBufferView): Uint8Array =>
  new Uint8Array(data.buffer, data.byteOffset, data.byteLength);

export function integerRange(dtype: DType): [min: number, max: number] {
  if (dtype === 'bool') return [0, 1];
  const levels = 2 ** (8 * sizeOf(dtype));
  return dtype.startsWith('u') ? [0, levels - 1] : [-levels / 2, levels / 2 - 1];
}

/** Little-endian bytes as elements; copied only where they are not aligned. */
export function viewAs(dtype: DType, bytes: Uint8Array): TensorData {
  const aligned = bytes.byteOffset % sizeOf(dtype) === 0 ? bytes : new Uint8Array(bytes);
  const length = Math.floor(bytes.length / sizeOf(dtype));
  return new storage[dtype](aligned.buffer as ArrayBuffer, aligned.byteOffset, length);
}

let float16Values: Float32Array | undefined;

/** The values as numbers. The result may be `data` itself. */
export function toNumbers(data: TensorData, dtype: DType): NumberArray {
  if (data instanceof BigInt64Array || data instanceof BigUint64Array) {
    return Float64Array.from<bigint>(data, Number);
  }
  if (dtype !== 'float16') return data;
  if (!float16Values) {
    const patterns = new DataView(Uint16Array.from({ length: 65536 }, (_, bits) => bits).buffer);
    float16Values = Float32Array.from({ length: 65536 }, (_, bits) => getFloat16(patterns, bits * 2, true));
  }
  const values = new Float32Array(data.length);
  // biome-ignore lint/style/noNonNullAssertion: a hot loop
  for (let i = 0; i < data.length; i++) values[i] = float16Values[data[i]!]!;
  return values;
}

/** Floats round to nearest, ties to even. For an integer type the values must be whole and in range. */
export function fromNumbers(values: ArrayLike<number>, dtype: DType): TensorData {
  const data = allocate(dtype, values.length);
  if (data instanceof BigInt64Array || data instanceof BigUint64Array) {
    // biome-ignore lint/style/noNonNullAssertion: a hot loop
    for (let i = 0; i < values.length; i++) data[i] = BigInt(values[i]!);
  } else if (dtype === 'float16') {
    new Float16Array(data.buffer).set(values);
  } else {
    data.set(values);
  }
  return data;
}

/** In the top 16 bits of a value. */
const EXPONENT_BITS: Partial<Record<DType, number>> = { float16: 0x7c00, float32: 0x7f80 };

/** NaN and the infinities have every bit of the exponent set. */
export function hasNonFinite(bytes: Uint8Array, dtype: DType): boolean {
  if (dtype === 'float32') return hasNonFiniteSingle(viewAs('int32', bytes) as Int32Array);
  const words = viewAs('uint16', bytes) as Uint16Array;
  const step = sizeOf(dtype) / 2;
  const exponent = EXPONENT_BITS[dtype] ?? 0x7ff0;
  // biome-ignore lint/style/noNonNullAssertion: a hot loop
  for (let i = step - 1; i < words.length; i += step) if ((words[i]! & exponent) === exponent) return true;
  return false;
}

/** Adding one to an exponent of all ones carries into the sign. This takes half the time of a test for each value. */
function hasNonFiniteSingle(words: Int32Array): boolean {
  const carry = (at: number) => ((words[at] as number) & 0x7f800000) + 0x00800000;
  let signs = 0;
  let at = 0;
  for (; at + 4 <= words.length; at += 4) signs |= carry(at) | carry(at + 1) | carry(at + 2) | carry(at + 3);
  for (; at < words.length; at++) signs |= carry(at);
  return signs < 0;
}
