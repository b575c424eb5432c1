// Ascend's offline models: a 256-byte header, a table of partitions, and in one of them the graph as protobuf.
import { DataError } from '../errors.js';
import { type AippFields, type AippValue, fieldTypes } from '../formats/aipp/fields.js';
import { aippOf, sourceBytes, withModelSize } from '../formats/aipp/settings.js';
import { type Bytes, slice, startsWith, viewOf } from '../formats/bytes.js';
import { Message } from '../formats/protobuf.js';
import type { DType } from '../tensor/dtype.js';
import { grouped } from '../wording.js';
import { type ModelContent, type ModelFormat, type Port, port } from './model.js';

const HEADER_BYTES = 256;
const FLOW_MODEL = 3;
const GRAPH_PARTITION = 0;

// Field numbers are those of ge_ir.proto.
const MODEL = { graph: 7, attributes: 11 };
const GRAPH = { op: 6 };
const OP = { name: 1, type: 2, attributes: 10, input: 33, output: 34 };
const DESCRIPTOR = { dtype: 2, shape: 3, attributes: 5, size: 10 };
const ATTRIBUTE = { list: 1, string: 2, int: 3, float: 4, bool: 5, named: 10 };

const dtypeByCode: Record<number, DType> = {
  1: 'float32',
  2: 'float16',
  3: 'int8',
  4: 'uint8',
  5: 'int16',
  6: 'uint16',
  7: 'int32',
  8: 'int64',
  9: 'uint32',
  10: 'uint64',
  11: 'bool',
  12: 'float64',
};
const otherTypes: Record<number, string> = { 13: 'string', 27: 'bfloat16', 28: 'int4' };

function graphPartition(bytes: Bytes): Bytes {
  const header = viewOf(bytes.read(0, HEADER_BYTES));
  if (header.getUint8(80) !== 0)
    throw new DataError('is encrypted, so its inputs cannot be read. Give --shape and --aipp instead.');
  const wideLength = Number(header.getBigUint64(184, true));
  const promised = HEADER_BYTES + (wideLength || header.getUint32(76, true));
  if (bytes.size < promised)
    throw new DataError(
      `is truncated: its header promises ${grouped(promised)} bytes and it has ${grouped(bytes.size)}`,
    );

  const wide = wideLength > 0 || header.getUint8(82) === FLOW_MODEL;
  const word = wide ? 8 : 4;
  const count = viewOf(bytes.read(HEADER_BYTES, 4)).getUint32(0, true);
  const table = viewOf(bytes.read(HEADER_BYTES + word, count * 3 * word));
  const numberAt = (at: number) => (wide ? Number(table.getBigUint64(at, true)) : table.getUint32(at, true));
  for (let at = 0; at < table.byteLength; at += 3 * word) {
    if (table.getUint32(at, true) !== GRAPH_PARTITION) continue;
    return slice(bytes, HEADER_BYTES + word + table.byteLength + numberAt(at + word), numberAt(at + 2 * word));
  }
  throw new DataError('holds no graph. Flow models and bundles cannot be read: give --shape instead.');
}

const attributesOf = (message: Message | undefined, field: number): Map<string, Message | undefined> =>
  new Map(message?.messages(field).map((entry) => [entry.string(1), entry.message(2)]));

function aippFields(attribute: Message): AippFields {
  const fields: Record<string, AippValue> = {};
  for (const [name, value] of attributesOf(attribute.message(ATTRIBUTE.named), 2)) {
    const type = fieldTypes.get(name);
    // A list has its elements under the same field numbers as a single value.
    const holder = value?.message(ATTRIBUTE.list) ?? value;
    const number =
      holder?.floats(ATTRIBUTE.float)[0] ?? holder?.integer(ATTRIBUTE.int) ?? holder?.integer(ATTRIBUTE.bool);
    if (!type || number === undefined) continue;
    if (type.kind === 'enum') fields[name] = type.names[number] ?? String(number);
    else fields[name] = type.kind === 'bool' ? number !== 0 : number;
  }
  return fields;
}

function portOf(name: string, descriptor: Message | undefined): Port {
  const code = descriptor?.integer(DESCRIPTOR.dtype) ?? 0;
  const lengths = descriptor?.message(DESCRIPTOR.shape)?.integers(1) ?? [];
  const shape = lengths[0] === -2 ? null : lengths.map((length) => (length < 0 ? null : length));
  return port(name, dtypeByCode[code], shape, otherTypes[code]);
}

function readInput(op: Message): Port {
  const name = op.string(OP.name);
  const descriptor = op.messages(OP.input)[0];
  const output = op.messages(OP.output)[0];
  const input = portOf(name, descriptor ?? output);
  const attribute = attributesOf(op, OP.attributes).get('aipp');
  let aipp = attribute && aippFields(attribute);
  const [batch, height, width] = input.shape ?? [];
  if (aipp?.aipp_mode === 'static' && !aipp.crop && height && width) aipp = withModelSize(aipp, { width, height });

  // The size comes from the input descriptor, since that of the output is padded.
  // The shape cannot give it either: with YUV, that has twice as many bytes as a file.
  const special = attributesOf(output, DESCRIPTOR.attributes).get('_special_input_size')?.integer(ATTRIBUTE.int);
  const stated = [special, descriptor?.integer(DESCRIPTOR.size)].find((size) => size !== undefined && size > 0);
  const perSample = aipp?.aipp_mode === 'static' ? sourceBytes(aippOf(aipp)) || null : input.sampleBytes;
  const bytes = stated ?? (aipp && batch && perSample ? batch * perSample : input.bytes);
  const auxiliary = op.string(OP.type) === 'AippData' || name.startsWith('ascend_mbatch_shape_data') || undefined;
  return { ...input, bytes, sampleBytes: bytes && batch ? bytes / batch : perSample, aipp, auxiliary };
}

const isOm = (bytes: Bytes) => startsWith(bytes, 'IMOD');

export function readOm(bytes: Bytes): ModelContent {
  if (!isOm(bytes)) {
    throw new DataError('is not an Ascend offline model, or is encrypted as a whole: it does not start with IMOD');
  }
  const model = new Message(graphPartition(bytes));
  const ops = model.messages(MODEL.graph)[0]?.messages(GRAPH.op) ?? [];
  const ofType = (...types: string[]) => ops.filter((op) => types.includes(op.string(OP.type)));
  const inputs = ofType('Data', 'AippData')
    .map((op, position) => ({
      op,
      rank: attributesOf(op, OP.attributes).get('index')?.integer(ATTRIBUTE.int) ?? position,
    }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ op }) => readInput(op));
  if (inputs.length === 0) throw new DataError('has no input in its graph');
  const names = attributesOf(model, MODEL.attributes)
    .get('attr_model_out_nodes_name')
    ?.message(ATTRIBUTE.list)
    ?.strings(ATTRIBUTE.string);
  const outputs = ofType('NetOutput').flatMap((op) => op.messages(OP.input));
  return {
    appliesAipp: true,
    inputs,
    outputs: outputs.map((descriptor, i) => portOf(names?.[i] ?? `output ${i}`, descriptor)),
  };
}

export const om: ModelFormat = { name: 'om', extension: '.om', recognizes: isOm, read: readOm };
