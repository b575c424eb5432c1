import { statSync } from 'node:fs';
import { DataError, within } from '../errors.js';
import { type Bytes, startsWith, withFile } from '../formats/bytes.js';
import { kindOfFile } from '../formats/file-kind.js';
import { extensionOf } from '../formats/file-name.js';
import { requireFile } from '../formats/text.js';
import { sum } from '../lists.js';
import { withClaims } from './metadata/claims.js';
import { configBeside, processorBeside, vocabularyBeside } from './metadata/hugging-face.js';
import { ultralyticsBeside } from './metadata/ultralytics.js';
import { type Model, type ModelFormat, withKnown } from './model.js';
import { om } from './om.js';
import { onnx } from './onnx/index.js';
import { openvino } from './openvino/index.js';
import { tflite } from './tflite/index.js';

export const modelFormats: readonly ModelFormat[] = [onnx, tflite, openvino, om];

function readAs(format: ModelFormat, bytes: Bytes, path: string): Model {
  try {
    return { format: format.name, path, ...format.read(bytes, path) };
  } catch (cause) {
    const kind = format.recognizes(bytes) ? undefined : kindOfFile(bytes);
    if (!kind || kind.endsWith(' model')) throw cause;
    const extensions = modelFormats.map(({ extension }) => extension).join(', ');
    throw new DataError(`is ${kind}, not a model of a format that tensorprep reads: ${extensions}.`, { cause });
  }
}

/** Recognises the format by the file's content or, failing that, by its extension. */
function formatOf(path: string, bytes: Bytes): ModelFormat {
  if (startsWith(bytes, 'version https://git-lfs')) {
    throw new DataError('is a Git LFS pointer, not the model. Run "git lfs pull".');
  }
  return (
    modelFormats.find((format) => format.recognizes(bytes)) ??
    modelFormats.find(({ extension }) => extension === extensionOf(path)) ??
    onnx
  );
}

/** Describes a model from its own file and from the configs beside it. It needs no runtime. */
export function readModel(path: string): Model {
  requireFile(path, 'the model');
  const model = within(path, () => withFile(path, (bytes) => readAs(formatOf(path, bytes), bytes, path)));
  return withKnown(
    withClaims(
      model,
      ultralyticsBeside(path, model),
      configBeside(path, model.outputs),
      vocabularyBeside(path, model.outputs),
    ),
    {
      processor: processorBeside(path),
    },
  );
}

/** 8 for a quantised model, 16 for one in half precision, and otherwise 32. */
export const bitsOf = ({ path, format }: Model): number =>
  withFile(path, (bytes) => modelFormats.find(({ name }) => name === format)?.bits?.(bytes) ?? 32);

/** ONNX's exporters put large weights beside the model, under one of these two names. */
export const bytesOfModel = ({ path, weights }: Model): number =>
  sum(
    [path, weights ?? `${path}.data`, `${path}_data`].map(
      (file) => statSync(file, { throwIfNoEntry: false })?.size ?? 0,
    ),
  );
