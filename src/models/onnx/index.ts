import { dirname } from 'node:path';
import { DataError, messageOf } from '../../errors.js';
import type { Bytes } from '../../formats/bytes.js';
import { elementTypes, TENSOR } from '../../formats/onnx-tensor.js';
import { Message } from '../../formats/protobuf.js';
import { embeddedIn } from '../graph.js';
import { withClaims } from '../metadata/claims.js';
import { classList } from '../metadata/class-lists.js';
import { imageProperties } from '../metadata/image-properties.js';
import { modelInfo } from '../metadata/model-info.js';
import { ultralytics } from '../metadata/ultralytics.js';
import { type ModelContent, type ModelFormat, type Port, port, withKnown } from '../model.js';
import { withSharedScale } from '../shared-scale.js';
import { classLabels } from './class-labels.js';
import { graphOf, stringMap } from './graph.js';
import { inputQuantization, outputQuantization, quantizationBefore } from './quantization.js';

// Field numbers are those of onnx.proto.
const MODEL = { graph: 7, properties: 14 };
const GRAPH = { node: 1, initializer: 5, input: 11, output: 12 };
const NODE_OPERATOR = 4;
const VALUE_INFO = { name: 1, type: 2 };
const TENSOR_TYPE = { elementType: 1, shape: 2 };

const QUANTIZING = /[qQ]uantize|^QLinear|^QGemm$|Integer|NBits$/;

const otherTypes: Record<number, string> = { 8: 'string', 14: 'complex64', 15: 'complex128', 16: 'bfloat16' };

function readPort(info: Message): Port {
  const tensorType = info.message(VALUE_INFO.type)?.message(1);
  const code = tensorType?.integer(TENSOR_TYPE.elementType) ?? 0;
  const dimensions = tensorType?.message(TENSOR_TYPE.shape)?.messages(1);
  // Exporters mark a dynamic axis with a name, with nothing, or with -1.
  const shape = dimensions?.map((dimension) => dimension.integer(1) ?? 0).map((length) => (length > 0 ? length : null));
  return port(info.string(VALUE_INFO.name), elementTypes[code], shape ?? null, otherTypes[code]);
}

/** A model is still described where the file of its external weights is missing. */
function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

function readOnnx(bytes: Bytes, path: string): ModelContent {
  const model = new Message(bytes);
  const message = model.message(MODEL.graph);
  if (!message) throw new DataError('holds no graph');
  const weights = new Map(message.messages(GRAPH.initializer).map((tensor) => [tensor.string(TENSOR.name), tensor]));
  const graph = graphOf(message.messages(GRAPH.node), weights, dirname(path));
  const inputs = message
    .messages(GRAPH.input)
    .map(readPort)
    // Old exporters list the weights among the inputs.
    .filter(({ name }) => !weights.has(name))
    .map((input) =>
      withKnown(input, {
        quantization: inputQuantization(graph, input),
        embedded: unlessMissing(() => embeddedIn(graph, input.name, input)),
      }),
    );
  const outputs = message
    .messages(GRAPH.output)
    .map(readPort)
    .map((output) => withKnown(output, { quantization: unlessMissing(() => outputQuantization(graph, output)) }));
  const properties = stringMap(model.messages(MODEL.properties));
  const scaleOf = (output: Port) => output.quantization ?? unlessMissing(() => quantizationBefore(graph, output));
  return withClaims(
    withSharedScale({ inputs, outputs, ...classLabels(message.messages(GRAPH.node)) }, scaleOf),
    ultralytics(properties, outputs),
    imageProperties(properties),
    modelInfo((key) => properties[`model_info ${key}`], "the model's model_info"),
    classList(properties, outputs),
  );
}

function bits(bytes: Bytes) {
  const graph = new Message(bytes).message(MODEL.graph);
  const operators = graph?.messages(GRAPH.node).map((node) => node.string(NODE_OPERATOR)) ?? [];
  if (operators.some((operator) => QUANTIZING.test(operator))) return 8;
  const types = graph?.messages(GRAPH.initializer).map((tensor) => tensor.integer(TENSOR.type) ?? 0) ?? [];
  return types.some((code) => (elementTypes[code] ?? otherTypes[code])?.endsWith('float16')) ? 16 : 32;
}

export const onnx: ModelFormat = {
  name: 'onnx',
  extension: '.onnx',
  // Protobuf has no signature, so ONNX is the format of whatever no other format recognises.
  recognizes: () => false,
  bits,
  read(bytes, path) {
    try {
      return readOnnx(bytes, path);
    } catch (cause) {
      throw new DataError(`is not a readable ONNX model (it ${messageOf(cause)})`, { cause });
    }
  },
};
