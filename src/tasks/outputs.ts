import type { Port } from '../models/model.js';
import { type DType, isFloat, type NumberArray, type TensorData, toNumbers } from '../tensor/dtype.js';
import { forChannel, formatShape } from '../tensor/tensor.js';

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
export type RawOutputs = ReadonlyMap<string, { dtype: DType; shape: readonly number[]; data: TensorData }>;

/** Converts one sample's outputs to real values, with the scales that the model's `ports` state. */
export function realOutputs(raw: RawOutputs, ports: readonly Port[] = []): Outputs {
  return [...raw].map(([name, { dtype, shape, data }]): Output => {
    const values = toNumbers(data, dtype);
    if (isFloat(dtype)) return { name, shape, values, kind: 'real' };
    const quantization = ports.find((port) => port.name === name)?.quantization;
    if (!quantization) return { name, shape, values, kind: dtype.endsWith('int8') ? 'byte' : 'index' };
    const { scale, zeroPoint } = quantization;
    const real = new Float32Array(values).map((value, i) => {
      const channel = i % scale.length;
      return (value - forChannel(zeroPoint, channel)) * forChannel(scale, channel);
    });
    return { name, shape, values: real, kind: 'real' };
  });
}

/** The axes that are longer than 1. */
export const longAxes = ({ shape }: Pick<Output, 'shape'>): number[] => shape.filter((length) => length !== 1);

export const describeOutputs = (outputs: Outputs): string =>
  outputs.map(({ name, shape }) => `${name} ${formatShape(shape)}`.trim()).join(', ');

/** Reads an element that must exist. A missing one is NaN, so that it cannot pass for a value. */
export const valueAt = (values: ArrayLike<number>, index: number): number => values[index] ?? Number.NaN;
