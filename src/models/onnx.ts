import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { DataError, messageOf } from '../errors.js';
import { type Bytes, withFile } from '../formats/bytes.js';
import { Message } from '../formats/protobuf.js';
import { type DType, sizeOf, toNumbers, viewAs } from '../tensor/dtype.js';
import { elementCount } from '../tensor/tensor.js';
import { type ModelContent, type ModelFormat, type Port, port } from './model.js';

// Field numbers are those of onnx.proto.
const MODEL = { graph: 7 };
const NODE = { input: 1, output: 2, operator: 4, attribute: 5 };
const GRAPH = { node: 1, initializer: 5, input: 11, output: 12 };
const VALUE_INFO = { name: 1, type: 2 };
const TENSOR_TYPE = { elementType: 1, shape: 2 };
const TENSOR = { shape: 1, type: 2, floats: 4, integers: 5, name: 8, raw: 9, external: 13 };

const elementTypes: Record<number, DType> = {
  ...{ 1: 'float32', 2: 'uint8', 3: 'int8', 4: 'uint16', 5: 'int16', 6: 'int32', 7: 'int64' },
  ...{ 9: 'bool', 10: 'float16', 11: 'float64', 12: 'uint32', 13: 'uint64' },
};
const otherTypes: Record<number, string> = { 8: 'string', 14: 'complex64', 15: 'complex128', 16: 'bfloat16' };

function readPort(info: Message): Port {
  const tensorType = info.message(VALUE_INFO.type)?.message(1);
  const code = tensorType?.integer(TENSOR_TYPE.elementType) ?? 0;
  const dimensions = tensorType?.message(TENSOR_TYPE.shape)?.messages(1);
  // Exporters mark a dynamic axis with a name, with nothing, or with -1.
  const shape = dimensions?.map((dimension) => dimension.integer(1) ?? 0).map((length) => (length > 0 ? length : null));
  return port(info.string(VALUE_INFO.name), elementTypes[code], shape ?? null, otherTypes[code]);
}

/** Reads part of a file that lies beside the model. */
export type ReadBeside = (location: string, offset: number, length: number) => Uint8Array;

function valuesOf(tensor: Message, readBeside: ReadBeside): { dtype: DType; values: number[] } | undefined {
  const dtype = elementTypes[tensor.integer(TENSOR.type) ?? 0];
  if (!dtype) return undefined;
  const length = elementCount(tensor.integers(TENSOR.shape)) * sizeOf(dtype);
  const external = Object.fromEntries(
    tensor.messages(TENSOR.external).map((entry) => [entry.string(1), entry.string(2)]),
  );
  const raw = external.location
    ? readBeside(external.location, Number(external.offset ?? 0), length)
    : tensor.blobs(TENSOR.raw)[0]?.read(0, length);
  if (raw) return { dtype, values: [...toNumbers(viewAs(dtype, raw), dtype)] };
  const integers = tensor.integers(TENSOR.integers);
  if (dtype === 'float16') return { dtype, values: [...toNumbers(Uint16Array.from(integers), dtype)] };
  return { dtype, values: dtype === 'float32' ? tensor.floats(TENSOR.floats) : integers };
}

/** These move values without changing them. */
const REARRANGING = ['Identity', 'Transpose', 'Reshape', 'Flatten', 'Squeeze', 'Unsqueeze'];
/** Where an operator's quantised inputs stand. Each is followed by its scale and zero point. */
const QUANTISED_INPUTS: Record<string, (position: number) => boolean> = {
  QuantizeLinear: (position) => position === 0,
  DequantizeLinear: (position) => position === 0,
  QLinearConcat: (position) => position % 3 === 2,
};

/** The scale and zero point of an input, where everything that it feeds agrees on them. */
function quantizationOf(
  { name, dtype }: Port,
  nodes: Message[],
  constant: (name: string) => ReturnType<typeof valuesOf>,
): Port['quantization'] {
  const found: Port['quantization'][] = [];
  const carriers = new Set([name]);
  for (const node of nodes) {
    const [operator, inputs] = [node.string(NODE.operator), node.strings(NODE.input)];
    const at = inputs.findIndex((input) => carriers.has(input));
    if (at < 0 || operator === 'Shape') continue;
    if (at === 0 && REARRANGING.includes(operator)) {
      carriers.add(node.string(NODE.output));
      continue;
    }
    const quantised = QUANTISED_INPUTS[operator]?.(at) ?? (/^Q(Linear|Gemm)/.test(operator) && at % 3 === 0);
    const [scale, zero] = [1, 2].map((offset) =>
      quantised && inputs[at + offset] ? constant(inputs[at + offset]!) : undefined,
    );
    const stated = node
      .messages(NODE.attribute)
      .find((attribute) => attribute.string(1) === 'output_dtype')
      ?.integer(3);
    const type = operator === 'QuantizeLinear' ? (zero?.dtype ?? elementTypes[stated || 2]) : dtype;
    const usable = scale && (zero || !inputs[at + 2]) && (type === 'int8' || type === 'uint8');
    found.push(usable ? { dtype: type as DType, scale: scale.values, zeroPoint: zero?.values ?? [0] } : undefined);
  }
  return found.every((each) => isDeepStrictEqual(each, found[0])) ? found[0] : undefined;
}

function readOnnx(bytes: Bytes, path: string): ModelContent {
  const readBeside: ReadBeside = (location, offset, length) =>
    withFile(join(dirname(path), location), (data) => data.read(offset, length));
  try {
    const graph = new Message(bytes).message(MODEL.graph);
    if (!graph) throw new DataError('holds no graph');
    const weights = new Map(graph.messages(GRAPH.initializer).map((tensor) => [tensor.string(TENSOR.name), tensor]));
    const nodes = graph.messages(GRAPH.node);
    const constant = (name: string) => {
      const maker = () =>
        nodes.find((node) => node.string(NODE.operator) === 'Constant' && node.string(NODE.output) === name);
      const tensor = weights.get(name) ?? maker()?.message(NODE.attribute)?.message(5);
      return tensor && valuesOf(tensor, readBeside);
    };
    const inputs = graph
      .messages(GRAPH.input)
      .map(readPort)
      // Old exporters list the weights among the inputs.
      .filter(({ name }) => !weights.has(name))
      .map((input) => {
        const quantization = quantizationOf(input, nodes, constant);
        return quantization ? { ...input, quantization } : input;
      });
    return { inputs, outputs: graph.messages(GRAPH.output).map(readPort) };
  } catch (cause) {
    throw new DataError(`is not a readable ONNX model (it ${messageOf(cause)})`, { cause });
  }
}

/** Protobuf has no signature, so this is the format of whatever no other recognises. */
export const onnx: ModelFormat = { name: 'onnx', extension: '.onnx', recognizes: () => false, read: readOnnx };
