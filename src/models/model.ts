import type { AippFields } from '../formats/aipp/fields.js';
import type { DType } from '../tensor/dtype.js';
import { byteCount, type Quantization } from '../tensor/tensor.js';

/** One input or output of a model. */
export interface Port {
  name: string;
  /** numpy's name, or the format's own for a type that numpy lacks. */
  dtype: DType | (string & {});
  /** With the batch axis; null where dynamic. The whole is null where even the rank is not stated. */
  shape: (number | null)[] | null;
  /** For the whole batch; null where an axis is dynamic. */
  bytes: number | null;
  sampleBytes: number | null;
  /** Other names that the input goes by. */
  aliases?: string[];
  /** The order of its axes, where the model states it. */
  layout?: string;
  /** Of an integer input, or of the QuantizeLinear that a float input goes into. */
  quantization?: Quantization & { dtype: DType };
  /** The AIPP settings compiled into an .om. */
  aipp?: AippFields;
  /** An input that the runtime fills in itself. */
  auxiliary?: boolean;
}

export interface Model {
  format: 'onnx' | 'om' | 'openvino';
  version?: number;
  warnings?: string[];
  inputs: Port[];
  outputs: Port[];
}

export function port(name: string, dtype: DType | undefined, shape: Port['shape'], otherType = 'unknown'): Port {
  const sized = (lengths: Port['shape'] | undefined) =>
    dtype && lengths ? byteCount({ dtype, shape: lengths }) : null;
  return { name, dtype: dtype ?? otherType, shape, bytes: sized(shape), sampleBytes: sized(shape?.slice(1)) };
}
