// Changes an ONNX model's main graph. What is not changed is carried over as bytes. Field numbers are those of onnx.proto.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PbfReader, PbfWriter } from 'pbf';
import { DataError, within } from '../../errors.js';
import { bufferOf, memoryBytes, withFile } from '../../formats/bytes.js';
import { elementTypeOf, TENSOR, tensorProtoHead } from '../../formats/onnx-tensor.js';
import { Message } from '../../formats/protobuf.js';
import { bytesOf, type DType, fromNumbers } from '../../tensor/dtype.js';
import { stringMap } from './graph.js';

const MODEL = { irVersion: 1, graph: 7, opset: 8, properties: 14 };
const GRAPH = { node: 1, initializer: 5, input: 11, output: 12, valueInfo: 13 };
const NODE = { input: 1, output: 2, name: 3, operator: 4, attribute: 5, domain: 7 };
const ATTRIBUTE = { name: 1, integer: 3, integers: 8, type: 20 };
const ATTRIBUTE_TYPES = { integer: 2, integers: 7 };
const DATA_LOCATION = 14;
const DELIMITED = 2;
const MAX_PROTOBUF_BYTES = 2 ** 31 - 1;

/** A message in pieces, so that weights are copied only once. */
type Pieces = readonly Uint8Array[];

function written(write: (writer: PbfWriter) => void): Uint8Array {
  const writer = new PbfWriter();
  write(writer);
  return writer.finish();
}

const lengthOf = (pieces: Pieces) => pieces.reduce((total, { length }) => total + length, 0);
const text = (field: number, value: string) => written((writer) => writer.writeStringField(field, value));
const integer = (field: number, value: number) => written((writer) => writer.writeVarintField(field, value));
const parsed = (pieces: Pieces) => new Message(memoryBytes(Buffer.concat(pieces)));

function nested(field: number, pieces: Pieces): Pieces {
  const head = written((writer) => {
    writer.writeTag(field, DELIMITED);
    writer.writeVarint(lengthOf(pieces));
  });
  return [head, ...pieces];
}

/** Parts a message into the payloads of the `wanted` fields, and the bytes of all others. */
function split(bytes: Uint8Array, wanted: readonly number[]) {
  const payloads = new Map(wanted.map((field) => [field, [] as Uint8Array[]]));
  const rest: Uint8Array[] = [];
  for (const reader = new PbfReader(bytes); reader.pos < bytes.length; ) {
    const start = reader.pos;
    const key = reader.readVarint();
    const taken = payloads.get(key >>> 3);
    if (taken && (key & 7) === DELIMITED) taken.push(reader.readBytes());
    else reader.skip(key);
    if (!taken) rest.push(bytes.subarray(start, reader.pos));
  }
  const of = (field: number) => payloads.get(field) ?? [];
  return { rest, of, strings: (field: number) => of(field).map((payload) => bufferOf(payload).toString()) };
}

export interface OnnxNode {
  name: string;
  operator: string;
  inputs: string[];
  outputs: string[];
  /** Its attributes and other fields, as they are stored. */
  rest: Pieces;
}

/** An input, an output, a weight or a note of a tensor's type, as it is stored. */
export interface OnnxEntry {
  name: string;
  stored: Pieces;
}

export type OnnxAttributes = Readonly<Record<string, number | readonly number[]>>;

function attributeOf([name, value]: [string, OnnxAttributes[string]]): Pieces {
  const kind = typeof value === 'number' ? 'integer' : 'integers';
  const values = [value].flat().map((each) => integer(ATTRIBUTE[kind], each));
  const type = integer(ATTRIBUTE.type, ATTRIBUTE_TYPES[kind]);
  return nested(NODE.attribute, [text(ATTRIBUTE.name, name), ...values, type]);
}

/** A node of the standard domain. Its attributes are integers, or lists of them. */
export const onnxNode = (
  operator: string,
  inputs: string[],
  outputs: string[],
  attributes: OnnxAttributes = {},
): OnnxNode => ({
  name: outputs[0] ?? '',
  operator,
  inputs,
  outputs,
  rest: Object.entries(attributes).flatMap(attributeOf),
});

/** Of a field that is stored twice, protobuf takes the last. */
export const inDomain = (node: OnnxNode, domain: string): OnnxNode => ({
  ...node,
  rest: [...node.rest, text(NODE.domain, domain)],
});

export const integerAttribute = ({ rest }: OnnxNode, name: string): number | undefined =>
  parsed(rest)
    .messages(NODE.attribute)
    .find((attribute) => attribute.string(ATTRIBUTE.name) === name)
    ?.integer(ATTRIBUTE.integer);

/** An input or output. A dynamic axis is given by a name. The runtime works out a type or shape that is left out. */
export function onnxPort(name: string, dtype?: DType, shape?: readonly (number | string)[]): OnnxEntry {
  if (!dtype) return { name, stored: [text(1, name)] };
  const axes = shape?.flatMap((axis) => nested(1, [typeof axis === 'number' ? integer(1, axis) : text(2, axis)]));
  const tensorType = [integer(1, elementTypeOf(dtype)), ...(axes ? nested(2, axes) : [])];
  return { name, stored: [text(1, name), ...nested(2, nested(1, tensorType))] };
}

function readNode(bytes: Uint8Array): OnnxNode {
  const { strings, rest } = split(bytes, [NODE.input, NODE.output, NODE.name, NODE.operator]);
  const [name = ''] = strings(NODE.name);
  const [operator = ''] = strings(NODE.operator);
  return { name, operator, inputs: strings(NODE.input), outputs: strings(NODE.output), rest };
}

const nodePieces = ({ name, operator, inputs, outputs, rest }: OnnxNode): Pieces => [
  ...inputs.map((input) => text(NODE.input, input)),
  ...outputs.map((output) => text(NODE.output, output)),
  text(NODE.name, name),
  text(NODE.operator, operator),
  ...rest,
];

const readPort = (bytes: Uint8Array): OnnxEntry => ({ name: parsed([bytes]).string(1), stored: [bytes] });

/** Weights in other files are brought in, so that the changed model can lie anywhere. */
function readWeight(bytes: Uint8Array, folder: string): OnnxEntry {
  const tensor = new Message(memoryBytes(bufferOf(bytes)));
  const name = tensor.string(TENSOR.name);
  const { location, offset = 0, length } = stringMap(tensor.messages(TENSOR.external));
  if (!location) return { name, stored: [bytes] };
  const values = withFile(join(folder, location), (file) =>
    file.read(Number(offset), Number(length ?? file.size - Number(offset))),
  );
  return { name, stored: [...split(bytes, [TENSOR.external, DATA_LOCATION]).rest, ...nested(TENSOR.raw, [values])] };
}

/** A model in memory. Change its lists, and then take `bytes()`. Nodes must stay in the order in which they can run. */
export class OnnxEditor {
  nodes: OnnxNode[];
  inputs: OnnxEntry[];
  outputs: OnnxEntry[];
  weights: OnnxEntry[];
  /** The types and shapes that the model states of its inner tensors. */
  valueInfo: OnnxEntry[];
  /** The model's metadata. */
  properties: Record<string, string>;
  /** The version of the standard operators. */
  readonly opset: number;
  readonly #listsWeightsAsInputs: boolean;
  readonly #modelRest: Pieces;
  readonly #graphRest: Pieces;
  readonly #names: Set<string>;

  /** `path` is a model that `readModel` has accepted. */
  constructor(
    readonly path: string,
    private readonly file: Uint8Array = readFileSync(path),
  ) {
    const model = split(file, [MODEL.graph, MODEL.properties]);
    const graph = split(model.of(MODEL.graph)[0] ?? new Uint8Array(), Object.values(GRAPH));
    const header = parsed(model.rest);
    const standard = header.messages(MODEL.opset).find((set) => ['', 'ai.onnx'].includes(set.string(1)));
    this.opset = standard?.integer(2) ?? 0;
    this.#listsWeightsAsInputs = (header.integer(MODEL.irVersion) ?? 0) < 4;
    this.#modelRest = model.rest;
    this.#graphRest = graph.rest;
    this.properties = stringMap(model.of(MODEL.properties).map((entry) => parsed([entry])));
    this.nodes = graph.of(GRAPH.node).map(readNode);
    this.inputs = graph.of(GRAPH.input).map(readPort);
    this.outputs = graph.of(GRAPH.output).map(readPort);
    this.valueInfo = graph.of(GRAPH.valueInfo).map(readPort);
    this.weights = within(path, () => graph.of(GRAPH.initializer).map((bytes) => readWeight(bytes, dirname(path))));
    this.#names = new Set([
      ...[...this.inputs, ...this.weights].map(({ name }) => name),
      ...this.nodes.flatMap(({ name, outputs }) => [name, ...outputs]),
    ]);
  }

  /** An editor of the model as its file has it. The two share the bytes of the weights. */
  copy(): OnnxEditor {
    return new OnnxEditor(this.path, this.file);
  }

  /** Takes a name that no tensor or node has: `wanted`, with a number after it if need be. */
  newName(wanted: string): string {
    let name = wanted;
    for (let count = 2; this.#names.has(name); count++) name = `${wanted}_${count}`;
    this.#names.add(name);
    return name;
  }

  /** Adds a constant, and returns its name. */
  addWeight(wanted: string, dtype: DType, shape: readonly number[], values: ArrayLike<number>): string {
    const name = this.newName(wanted);
    this.weights.push({ name, stored: [tensorProtoHead(name, dtype, shape), bytesOf(fromNumbers(values, dtype))] });
    if (this.#listsWeightsAsInputs) this.inputs.push(onnxPort(name, dtype, shape));
    return name;
  }

  /** Adds a constant of another model, and returns the name that it has here. */
  adoptWeight(weight: OnnxEntry): string {
    const name = this.newName(weight.name);
    this.weights.push({ name, stored: [...weight.stored, text(TENSOR.name, name)] });
    return name;
  }

  bytes(): Uint8Array {
    const listed = (field: number, entries: OnnxEntry[]) => entries.flatMap(({ stored }) => nested(field, stored));
    const graph = [
      ...this.nodes.flatMap((node) => nested(GRAPH.node, nodePieces(node))),
      ...listed(GRAPH.initializer, this.weights),
      ...listed(GRAPH.input, this.inputs),
      ...listed(GRAPH.output, this.outputs),
      ...listed(GRAPH.valueInfo, this.valueInfo),
      ...this.#graphRest,
    ];
    const properties = Object.entries(this.properties).flatMap(([key, value]) =>
      nested(MODEL.properties, [text(1, key), text(2, value)]),
    );
    const model = [...this.#modelRest, ...nested(MODEL.graph, graph), ...properties];
    if (lengthOf(model) > MAX_PROTOBUF_BYTES)
      throw new DataError(`${this.path} with its weights is over 2 GB, which is more than one ONNX file holds.`);
    return Buffer.concat(model);
  }
}
