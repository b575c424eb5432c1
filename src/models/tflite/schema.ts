// The tables of a .tflite file. Field numbers and codes are those of TensorFlow Lite's schema.fbs.
import { DataError } from '../../errors.js';
import { memoryBytes } from '../../formats/bytes.js';
import { Table } from '../../formats/flatbuffer.js';
import { type DType, isDType } from '../../tensor/dtype.js';
import { forChannel } from '../../tensor/tensor.js';
import { type Constant, type Graph, type Operation, smallConstant } from '../graph.js';
import type { PortQuantization } from '../model.js';

const MODEL = { operatorCodes: 1, subgraphs: 2, buffers: 4, metadata: 6, signatures: 7 };
const SUBGRAPH = { tensors: 0, inputs: 1, outputs: 2, operators: 3 };
export const TENSOR = { shape: 0, type: 1, buffer: 2, name: 3, quantization: 4, signature: 7, hasRank: 8 };
const QUANTIZATION = { scale: 2, zeroPoint: 3, axis: 6 };
const OPERATOR = { code: 0, inputs: 1, outputs: 2, customOptions: 5 };
const OPERATOR_CODE = { oldBuiltIn: 0, custom: 1, builtIn: 3 };
const SIGNATURE = { inputs: 0, outputs: 1, subgraph: 4 };

const TYPES = `float32 float16 int32 uint8 int64 string bool int16 complex64 int8 float64 complex128 uint64 resource
  variant uint32 uint16 int4 bfloat16`.split(/\s+/);

/** The built-in operators that preprocessing is made of, under the names that `Operation` uses. */
const OPERATORS: Record<number, string> = {
  0: 'Add',
  2: 'Concat',
  6: 'DequantizeLinear',
  18: 'Mul',
  22: 'Reshape',
  36: 'Gather',
  39: 'Transpose',
  41: 'Sub',
  42: 'Div',
  49: 'Split',
  53: 'Cast',
  77: 'Shape',
  105: 'Reverse',
  114: 'QuantizeLinear',
};

export const typeOf = (tensor: Table): DType | (string & {}) => TYPES[tensor.byte(TENSOR.type)] ?? 'unknown';

export function quantizationOf(tensor: Table): PortQuantization | undefined {
  const [table, dtype] = [tensor.table(TENSOR.quantization), typeOf(tensor)];
  const scale = table?.floats(QUANTIZATION.scale) ?? [];
  // Old converters write a scale of 0 for a tensor that is not quantised.
  if (!table || !isDType(dtype) || !dtype.includes('int') || !scale.some((each) => each > 0)) return undefined;
  const stated = table.longs(QUANTIZATION.zeroPoint);
  const quantization = { dtype, scale, zeroPoint: stated.length > 0 ? stated : [0] };
  return scale.length > 1 ? { ...quantization, axis: table.integer(QUANTIZATION.axis) } : quantization;
}

/** An input or output of the main subgraph. */
export interface Terminal {
  /** The tensor's number, which is its name in the `Graph`. */
  value: string;
  tensor: Table;
  /** Its name in the model's signature. */
  alias?: string;
}

/** The subgraph that runs: that of the first signature, or else the first. */
export class TfliteFile implements Graph {
  readonly inputs: Terminal[];
  readonly outputs: Terminal[];
  readonly operations: (Operation & { options: Uint8Array })[];
  readonly #model: Table;
  readonly #tensors: Table[];
  readonly #buffers: Uint8Array[];

  constructor(bytes: Uint8Array) {
    this.#model = Table.root(bytes);
    const [signature] = this.#model.tables(MODEL.signatures);
    const subgraph = this.#model.tables(MODEL.subgraphs)[signature?.integer(SIGNATURE.subgraph) ?? 0];
    if (!subgraph) throw new DataError('is damaged: it holds no graph');
    this.#tensors = subgraph.tables(SUBGRAPH.tensors);
    this.#buffers = this.#model.tables(MODEL.buffers).map((buffer) => buffer.bytes(0));

    const terminals = (side: 'inputs' | 'outputs') =>
      subgraph.integers(SUBGRAPH[side]).map((index) => {
        const tensor = this.#tensors[index];
        if (!tensor) throw new DataError(`is damaged: one of its ${side} is tensor ${index}, which does not exist`);
        const entry = signature?.tables(SIGNATURE[side]).find((each) => each.integer(1) === index);
        return { value: String(index), tensor, alias: entry?.string(0) };
      });
    this.inputs = terminals('inputs');
    this.outputs = terminals('outputs');

    const names = this.#model.tables(MODEL.operatorCodes).map((code) => {
      const builtIn = Math.max(code.byte(OPERATOR_CODE.oldBuiltIn), code.integer(OPERATOR_CODE.builtIn));
      return code.string(OPERATOR_CODE.custom) || OPERATORS[builtIn];
    });
    this.operations = subgraph.tables(SUBGRAPH.operators).map((operator) => {
      const inputs = operator.integers(OPERATOR.inputs).map(String);
      return {
        operator: names[operator.integer(OPERATOR.code)] ?? 'other',
        inputs,
        outputs: operator.integers(OPERATOR.outputs).map(String),
        // Both Transpose and Reverse have their one parameter as a second input.
        parameter: () => this.constant(inputs[1])?.values,
        options: operator.bytes(OPERATOR.customOptions),
      };
    });
  }

  /** A quantised constant is given in real values. */
  constant(name: string | undefined): Constant | undefined {
    // Float16 weights are constants behind a DEQUANTIZE.
    const maker = this.operations.find(
      ({ operator, outputs }) => operator === 'DequantizeLinear' && outputs[0] === name,
    );
    const tensor = this.#tensors[Number(maker?.inputs[0] ?? name)];
    const data = tensor && this.#buffers[tensor.integer(TENSOR.buffer)];
    const dtype = tensor ? typeOf(tensor) : '';
    if (!tensor || !data?.length || !isDType(dtype)) return undefined;
    const stored = smallConstant(dtype, tensor.integers(TENSOR.shape), (length) => memoryBytes(data).read(0, length));
    const { scale = [1], zeroPoint = [0] } = quantizationOf(tensor) ?? {};
    const real = (level: number, i: number) => (level - forChannel(zeroPoint, i)) * forChannel(scale, i);
    return stored && { dtype, values: stored.values.map(real) };
  }

  /** The scale of the QUANTIZE that a float input goes into, where it goes nowhere else. */
  quantizationAfter(value: string): PortQuantization | undefined {
    const [user, ...others] = this.operations.filter(({ inputs }) => inputs.includes(value));
    const result = user?.operator === 'QuantizeLinear' && others.length === 0 && this.#tensors[Number(user.outputs[0])];
    return result ? quantizationOf(result) : undefined;
  }

  metadata(name: string): Uint8Array | undefined {
    const entry = this.#model.tables(MODEL.metadata).find((each) => each.string(0) === name);
    return entry && this.#buffers[entry.integer(1)];
  }
}

/** A copy of a model in which inputs and outputs declare other shapes. Each list is appended, and the tensor repointed. */
export function withShapes(bytes: Uint8Array, shapes: Record<'inputs' | 'outputs', (readonly number[])[]>): Uint8Array {
  const file = new TfliteFile(bytes);
  const tensors = [...file.inputs, ...file.outputs].map(({ tensor }) => tensor);
  const lists = [...shapes.inputs, ...shapes.outputs].map((shape) => [shape.length, ...shape]);
  let end = Math.ceil(bytes.length / 4) * 4;
  const copy = Buffer.concat([bytes], end + 4 * lists.flat().length);
  for (const [i, list] of lists.entries()) {
    const field = tensors[i]?.positionOf(TENSOR.shape);
    if (field !== undefined) copy.writeUInt32LE(end - field, field);
    else if (list.length > 1) throw new DataError('it has an input or output with no room for a shape');
    for (const number of list) end = copy.writeInt32LE(number, end);
  }
  return copy;
}
