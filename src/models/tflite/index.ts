import { DataError, messageOf } from '../../errors.js';
import { type Bytes, bufferOf } from '../../formats/bytes.js';
import { flexValue } from '../../formats/flatbuffer.js';
import { zip } from '../../lists.js';
import { isDType } from '../../tensor/dtype.js';
import { byteSize } from '../../wording.js';
import { embeddedIn } from '../graph.js';
import { type Claims, isJsonObject, withClaims } from '../metadata/claims.js';
import { pythonLiteral, ultralytics } from '../metadata/ultralytics.js';
import { type ModelContent, type ModelFormat, type Port, port, withKnown } from '../model.js';
import { withSharedScale } from '../shared-scale.js';
import { claimsOf, packedText } from './metadata.js';
import { quantizationOf, SUBGRAPH, TENSOR, type Terminal, TfliteFile, typeOf } from './schema.js';

/** FlatBuffers' offsets have 31 bits. */
const MAX_BYTES = 2 ** 31 - 1;

const isTflite = (bytes: Bytes) => bytes.size >= 8 && bufferOf(bytes.read(4, 4)).toString('latin1') === 'TFL3';

function declaredShape({ tensor }: Terminal): Port['shape'] {
  const shape = tensor.integers(TENSOR.shape);
  const signature = tensor.integers(TENSOR.signature);
  if (shape.length === 0 && !tensor.byte(TENSOR.hasRank)) return null;
  return (signature.length > 0 ? signature : shape).map((length) => (length > 0 ? length : null));
}

/** SSD's last operator gives boxes, classes, scores and a count. Converters leave their shapes out, but its options tell. */
function detectionShapes(file: TfliteFile): Map<string, number[]> {
  const last = file.operations.find(({ operator }) => operator === 'TFLite_Detection_PostProcess');
  const options = last && flexValue(last.options);
  if (!last || !isJsonObject(options)) return new Map();
  const count = Number(options.max_detections) * Number(options.max_classes_per_detection ?? 1);
  const boxesClassesScores = [
    [1, count, 4],
    [1, count],
    [1, count],
  ];
  const shapes = new Map(last.outputs.map((name, i) => [name, boxesClassesScores[i] ?? [1]]));
  // A quantised model may convert each result once more.
  for (const { operator, inputs, outputs } of file.operations) {
    const shape = /^(Quantize|Dequantize)Linear$|^Cast$/.test(operator) && shapes.get(inputs[0] ?? '');
    if (shape) for (const output of outputs) shapes.set(output, shape);
  }
  return shapes;
}

function portsOf(terminals: Terminal[], noun: string, shapes: ReadonlyMap<string, number[]>): Port[] {
  const names = terminals.map(({ tensor }) => tensor.string(TENSOR.name));
  return terminals.map((terminal, i) => {
    const { tensor, alias, value } = terminal;
    const name = tensor.string(TENSOR.name);
    const type = typeOf(tensor);
    // Size optimisers strip the names.
    const unique = name && names.indexOf(name) === i ? name : `${noun}_${i}`;
    const shape = shapes.get(value) ?? declaredShape(terminal);
    return withKnown(port(unique, isDType(type) ? type : undefined, shape, type), {
      aliases: alias ? [alias] : undefined,
      quantization: quantizationOf(tensor),
    });
  });
}

function metadataOf(file: TfliteFile, bytes: Uint8Array, outputs: readonly Port[]): (Claims | undefined)[] {
  const own = file.metadata('TFLITE_METADATA');
  const packed = ['metadata.json', 'temp_meta.txt', 'meta.txt'].map((name) => packedText(bytes, name)).find(Boolean);
  return [ultralytics(packed && pythonLiteral(packed), outputs), own && claimsOf(own, bytes)];
}

function readTflite(source: Bytes): ModelContent {
  if (!isTflite(source)) throw new DataError('is not a TFLite model: it lacks the identifier TFL3');
  if (source.size > MAX_BYTES) {
    throw new DataError(`holds ${byteSize(source.size)}; the limit for a TFLite model is ${byteSize(MAX_BYTES)}`);
  }
  const bytes = source.read(0, source.size);
  const file = new TfliteFile(bytes);
  const shapes = detectionShapes(file);
  const inputs = zip(portsOf(file.inputs, 'input', shapes), file.inputs).map(([input, { value }]) =>
    withKnown(input, { quantization: file.quantizationAfter(value), embedded: embeddedIn(file, value, input) }),
  );
  const outputs = portsOf(file.outputs, 'output', shapes);
  const scaleOf = (output: Port) =>
    output.quantization ?? file.quantizationBefore(file.outputs[outputs.indexOf(output)]?.value ?? '');
  const model = withClaims(
    withSharedScale({ inputs, outputs }, scaleOf),
    shapes.size > 0 ? { task: 'detection', head: 'ssd' } : undefined,
  );
  try {
    return withClaims(model, ...metadataOf(file, bytes, outputs));
  } catch (error) {
    return {
      ...model,
      warnings: [
        ...(model.warnings ?? []),
        `the model's metadata is damaged, so it was not used (${messageOf(error)}).`,
      ],
    };
  }
}

function bits(bytes: Bytes) {
  const tensors = new TfliteFile(bytes.read(0, bytes.size)).subgraph.tables(SUBGRAPH.tensors);
  if (tensors.some(quantizationOf)) return 8;
  return tensors.some((tensor) => typeOf(tensor) === 'float16') ? 16 : 32;
}

export const tflite: ModelFormat = {
  name: 'tflite',
  extension: '.tflite',
  recognizes: isTflite,
  read: readTflite,
  bits,
};
