// The tables of a .tflite file. Field numbers and codes are those of TensorFlow Lite's schema.fbs.
import { DataError } from '../../errors.js';
import { memoryBytes } from '../../formats/bytes.js';
import { FlatTable } from '../../formats/flatbuffer.js';
import { type DType, isDType } from '../../tensor/dtype.js';
import { forChannel } from '../../tensor/tensor.js';
import { type Constant, type Graph, type Operation, smallConstant } from '../graph.js';
import type { PortQuantization } from '../model.js';

export const MODEL = { version: 0, operatorCodes: 1, subgraphs: 2, buffers: 4, metadata: 6, signatures: 7 };
export const SUBGRAPH = { tensors: 0, inputs: 1, outputs: 2, operators: 3 };
export const TENSOR = { shape: 0, type: 1, buffer: 2, name: 3, quantization: 4, variable: 5, signature: 7, hasRank: 8 };
const QUANTIZATION = { scale: 2, zeroPoint: 3, axis: 6 };
export const OPERATOR = {
  code: 0,
  inputs: 1,
  outputs: 2,
  optionsType: 3,
  options: 4,
  customOptions: 5,
  intermediates: 8,
  customOptionsOffset: 9,
};
export const OPERATOR_CODE = { oldBuiltIn: 0, custom: 1, builtIn: 3 };
export const SIGNATURE = { inputs: 0, outputs: 1, key: 2, subgraph: 4 };
export const SIGNATURE_ENTRY = { name: 0, tensor: 1 };
/** Newer converters put the data after the tables, at an offset from the file's start. */
export const BUFFER = { data: 0, offset: 1, size: 2 };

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

const FLOAT_TYPES = [0, 1, 10, 18];
const ASSIGN_VARIABLE = 144;

export const typeOf = (tensor: FlatTable): DType | (string & {}) => TYPES[tensor.byte(TENSOR.type)] ?? 'unknown';

const builtInCode = (code: FlatTable) =>
  Math.max(code.byte(OPERATOR_CODE.oldBuiltIn), code.integer(OPERATOR_CODE.builtIn));

export function quantizationOf(tensor: FlatTable): PortQuantization | undefined {
  const table = tensor.table(TENSOR.quantization);
  const dtype = typeOf(tensor);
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
  tensor: FlatTable;
  /** Its name in the model's signature. */
  alias?: string;
}

/** The subgraph that runs: that of the first signature, or else the first. */
export class TfliteFile implements Graph {
  readonly inputs: Terminal[];
  readonly outputs: Terminal[];
  readonly operations: (Operation & { options: Uint8Array })[];
  readonly model: FlatTable;
  /** The number of the subgraph that runs. */
  readonly main: number;
  readonly subgraph: FlatTable;
  readonly #tensors: FlatTable[];
  readonly #buffers: Uint8Array[];

  constructor(bytes: Uint8Array) {
    this.model = FlatTable.root(bytes);
    const [signature] = this.model.tables(MODEL.signatures);
    this.main = signature?.integer(SIGNATURE.subgraph) ?? 0;
    const subgraph = this.model.tables(MODEL.subgraphs)[this.main];
    if (!subgraph) throw new DataError('is damaged: it holds no graph');
    this.subgraph = subgraph;
    this.#tensors = subgraph.tables(SUBGRAPH.tensors);
    this.#buffers = this.model.tables(MODEL.buffers).map((buffer) => {
      const offset = buffer.long(BUFFER.offset);
      return offset > 1 ? memoryBytes(bytes).read(offset, buffer.long(BUFFER.size)) : buffer.bytes(BUFFER.data);
    });

    const terminals = (side: 'inputs' | 'outputs') =>
      subgraph.integers(SUBGRAPH[side]).map((index) => {
        const tensor = this.#tensors[index];
        if (!tensor) throw new DataError(`is damaged: one of its ${side} is tensor ${index}, which does not exist`);
        const entry = signature?.tables(SIGNATURE[side]).find((each) => each.integer(SIGNATURE_ENTRY.tensor) === index);
        return { value: String(index), tensor, alias: entry?.string(SIGNATURE_ENTRY.name) };
      });
    this.inputs = terminals('inputs');
    this.outputs = terminals('outputs');

    const names = this.model
      .tables(MODEL.operatorCodes)
      .map((code) => code.string(OPERATOR_CODE.custom) || OPERATORS[builtInCode(code)]);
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

  /** The scale and zero point of the integers that a float value is made from. */
  quantizationBefore(value: string): PortQuantization | undefined {
    const maker = this.operations.find(({ outputs }) => outputs.includes(value));
    const source = maker?.operator === 'DequantizeLinear' && this.#tensors[Number(maker.inputs[0])];
    return source ? quantizationOf(source) : undefined;
  }

  /** Where the bytes lie that tell of the variables and inner tensors of a fused LSTM or RNN. */
  fusedStatePositions(): number[] {
    return this.model.tables(MODEL.subgraphs).flatMap((subgraph) => {
      const variables = subgraph.tables(SUBGRAPH.tensors).map((tensor) => tensor.positionOf(TENSOR.variable));
      const inner = subgraph.tables(SUBGRAPH.operators).map((each) => each.listPosition(OPERATOR.intermediates));
      return [...variables, ...inner].filter((position) => position !== undefined);
    });
  }

  #allTensors(): FlatTable[] {
    return this.model.tables(MODEL.subgraphs).flatMap((subgraph) => subgraph.tables(SUBGRAPH.tensors));
  }

  hasFloats(): boolean {
    return this.#allTensors().some((tensor) => FLOAT_TYPES.includes(tensor.byte(TENSOR.type)));
  }

  /** Whether one run leaves something behind for the next. */
  keepsState(): boolean {
    const tensors = this.#allTensors();
    const codes = this.model.tables(MODEL.operatorCodes).map(builtInCode);
    return codes.includes(ASSIGN_VARIABLE) || tensors.some((tensor) => tensor.byte(TENSOR.variable));
  }

  /** The names of the operators that are not TFLite's own. */
  customOperators(): string[] {
    return this.model.tables(MODEL.operatorCodes).flatMap((code) => code.string(OPERATOR_CODE.custom) || []);
  }

  metadata(name: string): Uint8Array | undefined {
    const entry = this.model.tables(MODEL.metadata).find((each) => each.string(0) === name);
    return entry && this.#buffers[entry.integer(1)];
  }
}
