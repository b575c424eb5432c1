// The arithmetic of signals, on values in kernel memory.
import type { NumberArray } from '../tensor/dtype.js';
import { bytesAt, isResident, kernels, reserve, scratchFloats, temporarily } from './memory.js';

/** The values as 64-bit floats in kernel memory; copied only where they are not that already. */
export function resident(values: NumberArray): Float64Array {
  if (values instanceof Float64Array && isResident(values)) return values;
  const copy = scratchFloats(values.length);
  copy.set(values);
  return copy;
}

/** The sum is not finite where a value is not. */
export function extentOf(values: Float64Array): { sum: number; min: number; max: number } {
  return temporarily(() => {
    const results = scratchFloats(3);
    kernels().extent(values.byteOffset, values.length, results.byteOffset);
    return { sum: results[0]!, min: results[1]!, max: results[2]! };
  });
}

export const squaresAbout = (values: Float64Array, centre: number): number =>
  kernels().squaresAbout(values.byteOffset, values.length, centre);

export function rescale(values: Float64Array, centre: number, divisor: number, into: Float64Array): void {
  kernels().rescale(values.byteOffset, values.length, centre, divisor, into.byteOffset);
}

const floatsAt = (address: number, length: number) => new Float32Array(bytesAt(address, 0).buffer, address, length);

/** Undefined where a value may have overflowed. */
export function narrowed(values: Float64Array): Float32Array | undefined {
  const target = reserve(values.length * 4);
  return kernels().narrow(values.byteOffset, values.length, target) ? undefined : floatsAt(target, values.length);
}

/** From rows to columns. */
export function interleaved(values: Float32Array, rows: number): Float32Array {
  const [target, length] = [reserve(values.byteLength), values.length / rows];
  kernels().interleave(values.byteOffset, rows, length, target);
  return floatsAt(target, values.length);
}
