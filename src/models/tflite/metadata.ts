// TFLite's metadata (metadata_schema.fbs in tensorflow/tflite-support), and the zip of files that follows the model.
import { crc32, inflateRawSync } from 'node:zlib';
import { bufferOf } from '../../formats/bytes.js';
import { FlatTable } from '../../formats/flatbuffer.js';
import type { Claims } from '../metadata/claims.js';
import type { Preprocessing } from '../model.js';

const MODEL = { subgraphs: 3 };
const SUBGRAPH = { inputs: 2, outputs: 3 };
// A union takes two fields: its type, and then its value.
const TENSOR = { content: 3, processUnits: 4, files: 6 };
const UNION = { type: 0, value: 1 };
const FILE = { name: 0, type: 2 };
const IMAGE_PROPERTIES = 2;
const BOUNDING_BOX_PROPERTIES = 3;
const NORMALIZATION = 1;
const LABEL_FILES = [2, 3];
const COLOR_SPACES = [undefined, 'RGB', 'gray'] as const;

const MAX_PACKED_BYTES = 16e6;

/** The text of a file in the zip at the model's end. A model is read synchronously, which rules out yauzl. */
export function packedText(model: Uint8Array, wanted: string): string | undefined {
  const bytes = bufferOf(model);
  const end = bytes.length - 22;
  if (end < 0 || bytes.toString('latin1', end, end + 4) !== 'PK\x05\x06') return undefined;
  const directory = end - bytes.readUInt32LE(end + 12);
  // Offsets count from the zip's own start where it was made apart and then appended.
  const shift = directory - bytes.readUInt32LE(end + 16);
  for (let at = directory; at < end; ) {
    const nameEnd = at + 46 + bytes.readUInt16LE(at + 28);
    if (bytes.toString('utf8', at + 46, nameEnd) === wanted) {
      const header = shift + bytes.readUInt32LE(at + 42);
      const start = header + 30 + bytes.readUInt16LE(header + 26) + bytes.readUInt16LE(header + 28);
      const data = bytes.subarray(start, start + bytes.readUInt32LE(at + 20));
      const stored = bytes.readUInt16LE(at + 10) === 0;
      const content = stored ? data : inflateRawSync(data, { maxOutputLength: MAX_PACKED_BYTES });
      if (crc32(content) !== bytes.readUInt32LE(at + 16)) throw new Error(`${wanted} has a wrong checksum`);
      return new TextDecoder().decode(content);
    }
    at = nameEnd + bytes.readUInt16LE(at + 30) + bytes.readUInt16LE(at + 32);
  }
  return undefined;
}

const memberOf = (union: FlatTable | undefined, type: number) =>
  union?.byte(UNION.type) === type ? union.table(UNION.value) : undefined;

function preprocessingOf(input: FlatTable): Preprocessing | undefined {
  const image = memberOf(input.table(TENSOR.content), IMAGE_PROPERTIES);
  const normalization = input
    .tables(TENSOR.processUnits)
    .map((unit) => memberOf(unit, NORMALIZATION))
    .find(Boolean);
  if (!image && !normalization) return undefined;
  const size = image?.table(1);
  // A float32 such as 123.675 is given as it was typed.
  const numbers = (field: number) => normalization?.floats(field).map((each) => Number(each.toPrecision(7)));
  return {
    origin: "the model's TFLite metadata",
    channels: COLOR_SPACES[image?.byte(0) ?? 0],
    mean: numbers(0),
    std: numbers(1),
    size: size && [size.integer(1), size.integer(0)],
  };
}

export function claimsOf(metadata: Uint8Array, model: Uint8Array): Claims | undefined {
  const [subgraph] = FlatTable.root(metadata).tables(MODEL.subgraphs);
  if (!subgraph) return undefined;
  const outputs = subgraph.tables(SUBGRAPH.outputs);
  const labels = outputs
    .flatMap((output) => output.tables(TENSOR.files))
    .find((file) => LABEL_FILES.includes(file.byte(FILE.type)));
  const text = labels && packedText(model, labels.string(FILE.name))?.trimEnd();
  const boxes = outputs.some((output) => memberOf(output.table(TENSOR.content), BOUNDING_BOX_PROPERTIES));
  return {
    task: boxes ? 'detection' : undefined,
    // Older exports of Ultralytics file their whole metadata, a Python dictionary, as the labels.
    classes: text && !text.startsWith('{') ? text.split(/\r?\n/) : undefined,
    preprocessing: subgraph.tables(SUBGRAPH.inputs).map(preprocessingOf).find(Boolean),
  };
}
