// Finds a pipeline by name or path, and reads its YAML so that errors can name a line.
import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, extname } from 'node:path';
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from 'yaml';
import { suggest, TensorprepError, UsageError } from '../../errors.js';
import { readText } from '../../formats/text.js';
import { readModel } from '../../models/index.js';
import { packagePath } from '../../package.js';
import { shellWord } from '../../wording.js';
import { buildPipeline, type PipelineContent } from './build.js';
import type { Pipeline } from './pipeline.js';

/** A built-in pipeline's name, a YAML file's path, or what such a file would hold. */
export type PipelineGiven = string | (PipelineContent & { name?: string });

export const builtInPipelineNames = (): string[] =>
  readdirSync(packagePath('pipelines'))
    .filter((file) => file.endsWith('.yaml'))
    .map((file) => basename(file, '.yaml'));

function locatePipeline(given: string): string {
  const names = builtInPipelineNames();
  if (names.includes(given)) return packagePath(`pipelines/${given}.yaml`);
  if (existsSync(given) || /[\\/.]/.test(given)) return given;
  throw new UsageError(`unknown pipeline "${given}". ${suggest(given, names)} Or give a YAML file.`);
}

/** Where the deepest key or item along a path starts. */
function offsetOf(document: Document, path: readonly PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const key of path) {
    const pair = isMap(node)
      ? node.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
      : undefined;
    node = isSeq(node) ? node.items[key as number] : pair?.value;
    const start = pair?.key ?? node;
    if (isNode(start)) offset = start.range?.[0] ?? offset;
  }
  return offset;
}

function isModel(path: string): boolean {
  if (/\.(onnx|tflite|om|xml|pb|pt|pth|safetensors|engine)$/i.test(path)) return true;
  try {
    return !/\.(ya?ml|json)$/i.test(path) && readModel(path).inputs.length > 0;
  } catch (error) {
    if (error instanceof TensorprepError) return false;
    throw error;
  }
}

function readDocument(path: string, given: string): { document: Document; placeAt(offset: number): string } {
  const lineCounter = new LineCounter();
  const placeAt = (offset: number) => `${given}:${lineCounter.linePos(offset).line}`;
  try {
    const document = parseDocument(readText(path, 'the pipeline'), { lineCounter, prettyErrors: false });
    const [fault] = document.errors;
    if (fault) throw new UsageError(`${placeAt(fault.pos[0])}: not valid YAML: ${fault.message}.`, { cause: fault });
    if (!isMap(document.contents)) throw new UsageError(`${placeAt(0)}: a pipeline file needs a "stages:" list.`);
    return { document, placeAt };
  } catch (cause) {
    if (!isModel(path)) throw cause;
    throw new UsageError(`${given} is a model, not a pipeline. Give it as --model ${shellWord(given)}.`, { cause });
  }
}

export async function loadPipeline(given: PipelineGiven, processor?: string): Promise<Pipeline> {
  if (typeof given !== 'string') {
    const { name = 'pipeline', ...content } = given;
    return buildPipeline(content, { name, folder: '.', placeOf: () => name, processor });
  }
  const path = locatePipeline(given);
  const { document, placeAt } = readDocument(path, given);
  return buildPipeline(document.toJS(), {
    name: basename(path, extname(path)),
    folder: dirname(path),
    placeOf: (keys) => placeAt(offsetOf(document, keys)),
    processor,
  });
}
