// The configs that lie beside a model from Hugging Face's hub: transformers' or timm's.
import { readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Port } from '../model.js';
import { alphabetClaims, type Claims, classNames, isJsonObject, type Json } from './claims.js';

const MAX_CONFIG_BYTES = 64e6;

const TASKS: [architecture: RegExp, task: Claims['task']][] = [
  [/For(Image|Audio|Sequence)Classification/, 'classification'],
  [/ForObjectDetection/, 'detection'],
  [/ForSemanticSegmentation/, 'segmentation'],
];

/** The text of a file that may lie beside a model. Nobody asked for it by name, so its absence is no fault. */
export function textBeside(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats?.isFile() && stats.size <= MAX_CONFIG_BYTES ? new TextDecoder().decode(readFileSync(path)) : undefined;
}

/** A config.json may be any program's, so one that is no JSON object is passed over. */
function jsonBeside(path: string): Json {
  try {
    const value = JSON.parse(textBeside(path) ?? '{}');
    return isJsonObject(value) ? value : {};
  } catch {
    return {};
  }
}

/** The hub keeps exported models in a subfolder, below the configs. */
function foldersOf(model: string): string[] {
  const folder = dirname(model);
  return /^(onnx|openvino|tflite)$/i.test(basename(resolve(folder))) ? [folder, join(folder, '..')] : [folder];
}

/** The file in a folder that says how a model wants its input: a processor's config, or timm's. */
export function processorIn(folder: string): string | undefined {
  const own = join(folder, 'preprocessor_config.json');
  const nested = join(folder, 'processor_config.json');
  const timm = join(folder, 'config.json');
  if (textBeside(own) !== undefined) return own;
  const { image_processor, feature_extractor } = jsonBeside(nested);
  if (image_processor || feature_extractor) return nested;
  const { pretrained_cfg, input_size, crop_pct } = jsonBeside(timm);
  return pretrained_cfg || (input_size && crop_pct) ? timm : undefined;
}

export const processorBeside = (model: string): string | undefined => foldersOf(model).map(processorIn).find(Boolean);

/** The task and class names of config.json, unless the outputs show that it is another model's. */
export function configBeside(model: string, outputs: readonly Port[]): Claims | undefined {
  const config = foldersOf(model)
    .map((folder) => jsonBeside(join(folder, 'config.json')))
    .find(({ id2label, label_names }) => id2label || label_names);
  const classes = classNames(config?.id2label ?? config?.label_names);
  if (!config || !classes) return undefined;
  // DETR has one more score, for "no object".
  const fits = (length: number | null) => length === null || length === classes.length || length === classes.length + 1;
  if (!outputs.some(({ shape }) => shape?.slice(1).some(fits) ?? true)) return undefined;
  const architectures = String(config.architectures);
  return {
    task: TASKS.find(([pattern]) => pattern.test(architectures))?.[1],
    head: /^(Detr|Yolos|TableTransformer)ForObjectDetection/.test(architectures) ? 'detr' : undefined,
    // transformers makes up such names where the author gave none.
    classes: classes.every((name) => /^LABEL_\d+$/.test(name)) ? undefined : classes,
  };
}

/** The alphabet in vocab.json, which gives each symbol's index. */
export function vocabularyBeside(model: string, outputs: readonly Port[]): Claims | undefined {
  const entries = foldersOf(model)
    .map((folder) => Object.entries(jsonBeside(join(folder, 'vocab.json'))))
    .find(({ length }) => length > 0);
  return alphabetClaims(
    classNames(Object.fromEntries(entries?.map(([symbol, index]) => [index, symbol]) ?? [])),
    outputs,
  );
}
