// Field numbers are those of onnx.proto.
import { join } from 'node:path';
import { withFile } from '../../formats/bytes.js';
import { elementTypes, TENSOR } from '../../formats/onnx-tensor.js';
import type { Message } from '../../formats/protobuf.js';
import { toNumbers } from '../../tensor/dtype.js';
import { type Constant, type Graph, type Operation, smallConstant } from '../graph.js';

const NODE = { input: 1, output: 2, operator: 4, attribute: 5 };
const ATTRIBUTE = { name: 1, float: 2, integer: 3, tensor: 5, floats: 7, integers: 8, sparse: 22 };
const SPARSE = { values: 1, indices: 2, shape: 3 };

/** Later operator sets turned these attributes into inputs. */
const PARAMETER_INPUTS: Record<string, Record<string, number>> = {
  Slice: { axes: 3, steps: 4 },
  Squeeze: { axes: 1 },
  Unsqueeze: { axes: 1 },
};

export const stringMap = (entries: Message[]): Record<string, string> =>
  Object.fromEntries(entries.map((entry) => [entry.string(1), entry.string(2)]));

function valuesOf(tensor: Message | undefined, folder: string): Constant | undefined {
  const dtype = elementTypes[tensor?.integer(TENSOR.type) ?? 0];
  if (!tensor || !dtype) return undefined;
  const shape = tensor.integers(TENSOR.shape);
  const { location, offset = 0 } = stringMap(tensor.messages(TENSOR.external));
  if (location) {
    return smallConstant(dtype, shape, (length) =>
      withFile(join(folder, location), (file) => file.read(Number(offset), length)),
    );
  }
  const [raw] = tensor.blobs(TENSOR.raw);
  if (raw) return smallConstant(dtype, shape, (length) => raw.read(0, length));
  const integers = tensor.integers(dtype === 'int64' ? TENSOR.longs : TENSOR.integers);
  if (dtype === 'float16') return { dtype, values: [...toNumbers(Uint16Array.from(integers), dtype)] };
  if (dtype === 'float64') return { dtype, values: tensor.doubles(TENSOR.doubles) };
  return { dtype, values: dtype === 'float32' ? tensor.floats(TENSOR.floats) : integers };
}

/** Only a vector is read, which is all that a scale or a mean can be. */
function sparseValuesOf(sparse: Message, folder: string): Constant | undefined {
  const [stored, indices] = [SPARSE.values, SPARSE.indices].map((field) => valuesOf(sparse.message(field), folder));
  const shape = sparse.integers(SPARSE.shape);
  if (!stored || !indices || shape.length !== 1) return undefined;
  const dense = smallConstant(stored.dtype, shape, (length) => new Uint8Array(length));
  return dense && { ...dense, values: dense.values.map((zero, i) => stored.values[indices.values.indexOf(i)] ?? zero) };
}

const integersOf = (attribute: Message) =>
  [ATTRIBUTE.integer, ATTRIBUTE.integers].flatMap((at) => attribute.integers(at));

/** A Constant node has one attribute: value, value_float, value_floats, value_int, value_ints or sparse_value. */
function valueOfConstant(attribute: Message, folder: string): Constant | undefined {
  const name = attribute.string(ATTRIBUTE.name);
  if (name.startsWith('value_int')) return { dtype: 'int64', values: integersOf(attribute) };
  if (name.startsWith('value_float')) {
    return { dtype: 'float32', values: [ATTRIBUTE.float, ATTRIBUTE.floats].flatMap((at) => attribute.floats(at)) };
  }
  const sparse = attribute.message(ATTRIBUTE.sparse);
  return sparse ? sparseValuesOf(sparse, folder) : valuesOf(attribute.message(ATTRIBUTE.tensor), folder);
}

/** `folder` holds the files of any weights that are stored outside the model. */
export function graphOf(nodes: Message[], weights: ReadonlyMap<string, Message>, folder: string): Graph {
  const operations = nodes.map((node): Operation & { node: Message } => {
    const operator = node.string(NODE.operator);
    const inputs = node.strings(NODE.input);
    const parameter = (name: string) => {
      const attribute = node.messages(NODE.attribute).find((each) => each.string(ATTRIBUTE.name) === name);
      return attribute ? integersOf(attribute) : constant(inputs[PARAMETER_INPUTS[operator]?.[name] ?? -1])?.values;
    };
    return { operator, inputs, outputs: node.strings(NODE.output), parameter, node };
  });

  function constant(name: string | undefined, before = operations.length): Constant | undefined {
    if (!name) return undefined;
    if (weights.has(name)) return valuesOf(weights.get(name), folder);
    const at = operations.findIndex(({ outputs }) => outputs[0] === name);
    const maker = at < before ? operations[at] : undefined;
    const attribute = maker?.operator === 'Constant' && maker.node.message(NODE.attribute);
    if (attribute) return valueOfConstant(attribute, folder);
    if (maker?.operator !== 'Identity' && maker?.operator !== 'Cast') return undefined;
    const source = constant(maker.inputs[0], at);
    return source && { ...source, dtype: elementTypes[maker.parameter('to')?.[0] ?? 0] ?? source.dtype };
  }
  return { operations, constant };
}
