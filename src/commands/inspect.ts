import { basename, dirname, resolve } from 'node:path';
import { readAippConfig } from '../formats/aipp/config.js';
import type { AippFields } from '../formats/aipp/fields.js';
import { statGiven } from '../formats/text.js';
import { readModel } from '../models/index.js';
import type { Model } from '../models/model.js';
import { withSource } from '../pipeline/execute/with-source.js';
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
  const notes = new Notes();
  return withSource({ name: path }, { warn: notes.warn }, async (context) => {
    if (!claimedFormat(path) && !signedFormat(context.files.bytes(source))) {
      checkIsNoPart(source);
      return undefined;
    }
    const { format, file } = openFile(source, context);
    const description = (await format.describe(file, context)) as DataDescription;
    return notes.warnings
      ? { ...description, warnings: notes.warnings.map((text) => `${path}: ${text}`) }
      : description;
  });
}

/** Describes a model, an array or recording, an AIPP config or a prepared dataset. */
export async function inspect(path: string): Promise<Description> {
  if (statGiven(path, 'the file').isDirectory()) return { kind: 'dataset', ...requireManifest(path) };
  if (/\.(cfg|conf|config|aippconfig|ini)$/i.test(path)) return { kind: 'aipp', blocks: readAippConfig(path) };
  return (await describeData(path)) ?? { kind: 'model', ...readModel(path) };
}
