// Picks one channel out of a file's samples, as 64-bit floats.
import type { NumberArray } from '../tensor/dtype.js';
import { isResident, kernel } from './memory.js';

const kernels: Record<string, string> = {
  Int16Array: 'gatherInt16',
  Int32Array: 'gatherInt32',
  Float32Array: 'gatherFloat32',
  Float64Array: 'gatherFloat64',
};

/** Fills `into`, which is in kernel memory, with every `stride`th value from `first`, multiplied by `scale`. */
export function gatherSamples(
  values: NumberArray,
  first: number,
  stride: number,
  scale: number,
  into: Float64Array,
): void {
  const name = isResident(values) ? kernels[values[Symbol.toStringTag]] : undefined;
  if (name)
    kernel(name)(values.byteOffset + first * values.BYTES_PER_ELEMENT, stride, into.length, scale, into.byteOffset);
  else for (let i = 0, at = first, end = into.length; i < end; i++, at += stride) into[i] = values[at]! * scale;
}
