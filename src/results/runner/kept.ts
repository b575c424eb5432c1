// A runner's results, kept as they come in, so that a call that failed need not be repeated from the start.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { npyHeader } from '../../formats/npy.js';
import type { Tensors } from '../../store/tensors.js';
import { noteOf, type ReservedFolder, reserveFolder } from '../../store/user-files.js';
import { bytesOf } from '../../tensor/dtype.js';
import { type Destination, folderNameOf, RESULT_EXTENSIONS } from '../saving.js';
import type { CallOutput } from './call-results.js';

/** A word of a command that may be a model's file, compiled or not. */
const MODEL_WORD = /[^\s'"=:,]+\.(om|engine|plan|trt|rknn|dlc|hef|so|bin|tflite|onnx|xml)(?![\w.])/g;

export interface KeptResults extends ReservedFolder {
  folder: string;
}

/** Changes when the results could: with the command, any model's file that it names here, or the tensors. */
function keyOf(command: string, data: Tensors, output: string, model: string | undefined): string {
  const hash = createHash('sha256').update(command);
  for (const path of [model ?? [], command.match(MODEL_WORD) ?? []].flat()) {
    // A path on the device may be one that cannot even be looked at here.
    const stats = existsSync(path) ? statSync(path) : undefined;
    hash.update(`\0${stats?.size} ${stats?.mtimeMs}`);
  }
  for (const sample of data.samples()) hash.update(`\0${sample.name} ${data.fileOf(sample, output).crc32}`);
  return hash.digest('hex');
}

/** The user's folder. What the same command left there for the same tensors stays. */
export function keptIn(
  folder: string,
  { reads, names }: Destination,
  { command, data, output, model }: { command: string; data: Tensors; output: string; model?: string },
): KeptResults {
  const runner = keyOf(command, data, output, model);
  const note = {
    dataset: resolve(data.folder),
    subset: data.subset,
    output,
    ...(model && { model: resolve(model) }),
    runner,
  };
  const continues = isDeepStrictEqual(noteOf(folder), note);
  const extension = [...RESULT_EXTENSIONS, '.json', '.csv', '.tsv', '.png'];
  return {
    folder,
    ...reserveFolder(folder, { flag: '--save-results', reads, extension, names: names(), note, continues }),
  };
}

export function keptInScratch(folder: string): KeptResults {
  const files = new Set<string>();
  return {
    folder,
    files,
    warnings: [],
    write(file, content) {
      mkdirSync(dirname(join(folder, file)), { recursive: true });
      writeFileSync(join(folder, file), content);
      files.add(file);
    },
  };
}

/** As verify saves a result, except that bare bytes stay bare: only all results together may show their type. */
export function keep(kept: KeptResults, sample: string, { name, index, saved }: CallOutput): void {
  const path = join(index === undefined ? folderNameOf(name) : `output.${index}`, sample);
  if (saved instanceof Uint8Array) kept.write(`${path}.bin`, saved);
  else kept.write(`${path}.npy`, Buffer.concat([npyHeader(saved.dtype, saved.shape), bytesOf(saved.data)]));
}
