import { DataError, messageOf } from '../errors.js';
import type { Bytes } from '../formats/bytes.js';
import { Message } from '../formats/protobuf.js';
import type { DType } from '../tensor/dtype.js';
import { type Model, type Port, port } from './model.js';

// Field numbers are those of onnx.proto.
const MODEL = { graph: 7 };
const GRAPH = { initializer: 5, input: 11, output: 12 };
const VALUE_INFO = { name: 1, type: 2 };
const TENSOR_TYPE = { elementType: 1, shape: 2 };
const TENSOR = { name: 8 };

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

export function readOnnx(bytes: Bytes): Model {
  try {
    const graph = new Message(bytes).message(MODEL.graph);
    if (!graph) throw new DataError('holds no graph');
    // Old exporters list the weights among the inputs.
    const weights = new Set(graph.messages(GRAPH.initializer).map((tensor) => tensor.string(TENSOR.name)));
    const inputs = graph
      .messages(GRAPH.input)
      .map(readPort)
      .filter(({ name }) => !weights.has(name));
    return { format: 'onnx', inputs, outputs: graph.messages(GRAPH.output).map(readPort) };
  } catch (cause) {
    throw new DataError(`is not a readable ONNX model (it ${messageOf(cause)})`, { cause });
  }
}
