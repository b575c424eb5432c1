import { basename, dirname, resolve } from 'node:path';
import { readAippConfig } from '../formats/aipp/config.js';
import type { AippFields } from '../formats/aipp/fields.js';
import { bufferOf } from '../formats/bytes.js';
import { kindOfFile, mediumOf } from '../formats/file-kind.js';
import { isGzip } from '../formats/gzip.js';
import { statGiven } from '../formats/text.js';
import { type ContainerDescription, describeContainer } from '../inputs/contents.js';
import { openPicture } from '../kernels/picture.js';
import { readModel } from '../models/index.js';
import type { Model } from '../models/model.js';
import { withSource } from '../pipeline/execute/with-source.js';
import type { Source } from '../sources/source.js';
import { Notes } from '../stages/notes.js';
import { checkIsNoPart, openFile } from '../stages/read/data-files.js';
import { claimedFormat, type DataDescription, signedFormat } from '../stages/read/formats/index.js';
import type { ReadContext } from '../stages/read/reader.js';
import { type Manifest, requireManifest } from '../store/records.js';

export type Description =
  | ({ kind: 'model' } & Model)
  | (DataDescription & { warnings?: string[] })
  | PictureDescription
  | ContainerDescription
  | { kind: 'aipp'; blocks: AippFields[] }
  | ({ kind: 'dataset' } & Manifest);

interface PictureDescription {
  kind: 'picture';
  format: string;
  width: number;
  height: number;
}

async function describePicture(source: Source, context: ReadContext): Promise<PictureDescription> {
  const bytes = context.files.bytes(source);
  const file = bufferOf(bytes.read(0, bytes.size));
  const { raster } = await openPicture(file, { like: 'pillow', fastLane: true, warn: context.warn });
  const format = (kindOfFile(bytes) ?? '').replace(/^an? | picture$/g, '');
  return { kind: 'picture', format, width: raster.width, height: raster.height };
}

/** Undefined where the file is no picture, array or recording. */
function describeData(path: string): Promise<Description | undefined> {
  const source = { name: basename(path), root: dirname(resolve(path)) };
  const notes = new Notes();
  return withSource({ name: path }, { warn: notes.warn }, async (context) => {
    const bytes = context.files.bytes(source);
    const claimed = claimedFormat(path);
    if (mediumOf(bytes) === 'picture' && !claimed) return describePicture(source, context);
    // A model may be called .bin too.
    if (claimed?.anyBytes && kindOfFile(bytes)?.endsWith('model')) return undefined;
    if (!claimed && !signedFormat(bytes) && !isGzip(bytes)) {
      checkIsNoPart(source);
      return undefined;
    }
    const { format, file } = await openFile(source, context);
    const description = (await format.describe(file, context)) as DataDescription;
    return notes.warnings
      ? { ...description, warnings: notes.warnings.map((text) => `${path}: ${text}`) }
      : description;
  });
}

/** Describes a model, an AIPP config, a prepared dataset, or anything that `prepare` takes as its input. */
export async function inspect(path: string): Promise<Description> {
  const isFolder = statGiven(path, 'the file').isDirectory();
  const container = await describeContainer(path);
  if (container) return container;
  if (isFolder) return { kind: 'dataset', ...requireManifest(path) };
  if (/\.(cfg|conf|config|aippconfig|ini)$/i.test(path)) return { kind: 'aipp', blocks: readAippConfig(path) };
  return (await describeData(path)) ?? { kind: 'model', ...readModel(path) };
}
