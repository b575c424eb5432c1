import { basename, dirname, resolve } from 'node:path';
import { located } from '../errors.js';
import { readAippConfig } from '../formats/aipp/config.js';
import type { AippFields } from '../formats/aipp/fields.js';
import { spoolInMemory } from '../formats/spool.js';
import { statGiven } from '../formats/text.js';
import { readModel } from '../models/index.js';
import type { Model } from '../models/model.js';
import { withOpenFiles } from '../sources/source.js';
import { Notes } from '../stages/notes.js';
import { checkIsNoPart, openFile } from '../stages/read/data-files.js';
import { claimedFormat, type DataDescription, signedFormat } from '../stages/read/formats/index.js';
import { type Manifest, requireManifest } from '../store/records.js';

export type Description =
  | ({ kind: 'model' } & Model)
  | (DataDescription & { warnings?: string[] })
  | { kind: 'aipp'; blocks: AippFields[] }
  | ({ kind: 'dataset' } & Manifest);

/** Undefined where the file is no array or recording. */
function describeData(path: string): Promise<Description | undefined> {
  const source = { name: basename(path), root: dirname(resolve(path)) };
  return withOpenFiles(async (files) => {
    if (!claimedFormat(path) && !signedFormat(files.bytes(source))) {
      checkIsNoPart(source);
      return undefined;
    }
    const notes = new Notes();
    const context = { files, spool: spoolInMemory, decoder: 'auto', count: notes.count, warn: notes.warn } as const;
    const { format, file } = openFile(source, context);
    const description = (await format.describe(file, context)) as DataDescription;
    return notes.warnings
      ? { ...description, warnings: notes.warnings.map((text) => `${path}: ${text}`) }
      : description;
  }).catch((error) => Promise.reject(located(path, error)));
}

/** Describes a model, an array or recording, an AIPP config or a prepared dataset. */
export async function inspect(path: string): Promise<Description> {
  if (statGiven(path, 'the file').isDirectory()) return { kind: 'dataset', ...requireManifest(path) };
  if (/\.(cfg|conf|config|aippconfig|ini)$/i.test(path)) return { kind: 'aipp', blocks: readAippConfig(path) };
  return (await describeData(path)) ?? { kind: 'model', ...readModel(path) };
}
