import { DataError } from '../errors.js';
import type { Port } from '../models/model.js';
import { dequantizeOutputs } from '../runtimes/dequantize.js';
import type { Batch } from '../runtimes/runtime.js';
import { isFloat, type NumberArray, toNumbers } from '../tensor/dtype.js';
import { formatShape } from '../tensor/tensor.js';

/** One output of a model for one sample. */
export interface Output {
  name: string;
  /** Without the batch axis. */
  shape: readonly number[];
  /** Real values: a quantised output has been dequantised. */
  values: NumberArray;
  /** `index` is a wide integer, such as a class. `byte` is an 8-bit value whose scale is not known. */
  kind: 'real' | 'byte' | 'index';
}

export type Outputs = readonly Output[];

/** Outputs as a runtime or a device gives them, by name. */
export type RawOutputs = ReadonlyMap<string, Batch>;

/** Converts one sample's outputs to real values, with the scales that the model's `ports` state. */
export function realOutputs(raw: RawOutputs, ports: readonly Port[] = []): Outputs {
  return [...dequantizeOutputs(raw, ports)].map(([name, { dtype, shape, data }]) => {
    const integer = dtype.endsWith('int8') ? 'byte' : 'index';
    return { name, shape, values: toNumbers(data, dtype), kind: isFloat(dtype) ? 'real' : integer };
  });
}

export const describeOutputs = (outputs: Outputs): string =>
  outputs.map(({ name, shape }) => `${name} ${formatShape(shape)}`.trim()).join(', ');

export const unlikeFirstError = (sample: string, outputs: Outputs): DataError =>
  new DataError(`the result for ${sample} is ${describeOutputs(outputs)}, unlike the first.`);

/** Reads an element that must exist. A missing one is NaN, so that it cannot pass for a value. */
export const valueAt = (values: ArrayLike<number>, index: number): number => values[index] ?? Number.NaN;

/** Allows for the rounding of a quantised output. */
export const isProbability = (value: number): boolean => !(value < -0.02 || value > 1.02);
