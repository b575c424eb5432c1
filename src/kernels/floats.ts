// The arithmetic of signals, on values in kernel memory.
import type { NumberArray } from '../tensor/dtype.js';
import { bytesAt, isResident, kernel, reserve, results, scratchFloats } from './memory.js';

/** The values as 64-bit floats in kernel memory; copied only where they are not that already. */
export function resident(values: NumberArray): Float64Array {
  if (values instanceof Float64Array && isResident(values)) return values;
  const copy = scratchFloats(values.length);
  copy.set(values);
  return copy;
}

/** The sum is not finite where a value is not. */
export function extentOf(values: Float64Array): { sum: number; min: number; max: number } {
  kernel('extent')(values.byteOffset, values.length, results.byteOffset);
  return { sum: results[0]!, min: results[1]!, max: results[2]! };
}

/** `squares` are summed about the mean. Equal values have exactly their own mean, and so no spread. */
export function momentsOf(values: Float64Array): { sum: number; mean: number; squares: number } {
  const { sum, min, max } = extentOf(values);
  const mean = min === max ? min : sum / values.length;
  return { sum, mean, squares: kernel('squaresAbout')(values.byteOffset, values.length, mean) };
}

export function rescale(values: Float64Array, centre: number, divisor: number, into: Float64Array): void {
  kernel('rescale')(values.byteOffset, values.length, centre, divisor, into.byteOffset);
}

/** The number of finite values and their sums of x, t, t * t and t * x, where the first value's t is `origin`. */
export function lineSums(values: Float64Array, origin: number): number[] {
  kernel('lineSums')(values.byteOffset, values.length, origin, results.byteOffset);
  return [...results.subarray(0, 5)];
}

export function subtractLine(values: Float64Array, level: number, slope: number, origin: number): void {
  kernel('subtractLine')(values.byteOffset, values.length, level, slope, origin);
}

export function addScaled(values: Float64Array, factor: number, into: Float64Array): void {
  kernel('addScaled')(values.byteOffset, values.length, factor, into.byteOffset);
}

/** Room for 32-bit floats in kernel memory, not zeroed. */
export function scratchSingles(length: number): Float32Array {
  return floatsAt(reserve(length * 4), length);
}

const floatsAt = (address: number, length: number) => new Float32Array(bytesAt(address, 0).buffer, address, length);

/** The values as 32-bit floats in kernel memory; copied only where they are not that already. */
export function residentFloats(values: NumberArray): Float32Array {
  if (values instanceof Float32Array && isResident(values)) return values;
  const copy = scratchSingles(values.length);
  if (values instanceof Float64Array && isResident(values))
    kernel('narrow')(values.byteOffset, values.length, copy.byteOffset);
  else copy.set(values);
  return copy;
}

/** The values as 32-bit floats, or undefined where one may have overflowed. */
export function narrowed(values: Float64Array): Float32Array | undefined {
  const target = reserve(values.length * 4);
  return kernel('narrow')(values.byteOffset, values.length, target) ? undefined : floatsAt(target, values.length);
}

/** Turns rows into columns. */
export function transposed(values: Float32Array, rows: number): Float32Array {
  const target = scratchSingles(values.length);
  kernel('transposeWords')(values.byteOffset, rows, values.length / rows, target.byteOffset);
  return target;
}
