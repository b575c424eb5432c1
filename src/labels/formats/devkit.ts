// ImageNet's devkit gives each validation picture an id of its own. That is not the label: meta.mat maps it to a WordNet id.
import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { DataError, messageOf, within } from '../../errors.js';
import { type Bytes, memoryBytes, withFile } from '../../formats/bytes.js';
import { filesBelow } from '../../formats/folder.js';
import { readMatStructs } from '../../formats/mat.js';
import type { NameRow } from '../../formats/tables/name-table.js';
import { textLines } from '../../formats/tables/rows.js';
import { indexTar, isCompressed, isTar } from '../../formats/tar.js';
import type { LabelFormat, LabelRequest } from '../format.js';
import { validationName } from '../imagenet.js';
import { labelSetOf } from '../rows.js';

const META = 'meta.mat';
const TRUTH = 'ILSVRC2012_validation_ground_truth.txt';
/** The devkit expands to under 10 MB. */
const MAX_DEVKIT_BYTES = 256e6;

/** The devkit's two files, by name. */
type Contents = Map<string, Uint8Array>;

const isWanted = (name: string) => [META, TRUTH].includes(basename(name));

function expanded(bytes: Bytes): Bytes {
  try {
    if (bytes.size > MAX_DEVKIT_BYTES) throw new Error('too large');
    return memoryBytes(gunzipSync(bytes.read(0, bytes.size), { maxOutputLength: MAX_DEVKIT_BYTES }));
  } catch (cause) {
    throw new DataError(`is not ImageNet's devkit, a tar.gz that expands to less than 256 MB (${messageOf(cause)})`, {
      cause,
    });
  }
}

function inArchive(file: Bytes): Contents {
  const bytes = isCompressed(file) ? expanded(file) : file;
  const wanted = [...indexTar(bytes)].filter(([name]) => isWanted(name));
  return new Map(wanted.map(([name, { offset, size }]) => [basename(name), bytes.read(offset, size)]));
}

function inFolder(folder: string, names: readonly string[]): Contents {
  return new Map(names.filter(isWanted).map((name) => [basename(name), readFileSync(join(folder, name))]));
}

function contentsOf({ path, contents }: LabelRequest): Contents | undefined {
  if (contents) return contents.some(isWanted) ? inFolder(path, contents) : undefined;
  if (isWanted(path)) return inFolder(dirname(path), [...filesBelow(dirname(path), () => false)]);
  return withFile(path, (bytes) => (isCompressed(bytes) || isTar(bytes) ? inArchive(bytes) : undefined));
}

function rowsOf(contents: Contents): NameRow[] {
  const meta = contents.get(META);
  const truth = contents.get(TRUTH);
  if (!meta || !truth) {
    throw new DataError([
      `ImageNet's devkit has ${TRUTH} and ${META}, and ${meta ? TRUTH : META} is not there. The devkit's ids are not labels without both.`,
      'Files named ILSVRC2012_val_* need no --labels at all. Any other archive of labels must be unpacked first.',
    ]);
  }
  const ids = new Map(within(META, () => readMatStructs(meta, 'synsets')).map((row) => [row.ILSVRC2012_ID, row.WNID]));
  return [...textLines(memoryBytes(truth))].map(({ text, line }, index) => {
    const label = ids.get(Number(text));
    if (typeof label !== 'string')
      throw new DataError(`line ${line} of ${TRUTH} is "${text.slice(0, 40)}", which is no id in ${META}`);
    return { name: validationName(index + 1), label, line };
  });
}

export const devkit: LabelFormat = {
  name: "ImageNet's devkit",
  read(request) {
    const contents = within(request.path, () => contentsOf(request));
    const rows = contents && within(request.path, () => rowsOf(contents));
    return rows && labelSetOf(rows, request.path, request);
  },
};
