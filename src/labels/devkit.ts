// ImageNet's devkit gives each validation picture an id of its own, which is not the label: meta.mat leads on from it.
import { readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { DataError, messageOf, within } from '../errors.js';
import { type Bytes, memoryBytes, withFile } from '../formats/bytes.js';
import { filesBelow } from '../formats/folder.js';
import { readMatStructs } from '../formats/mat.js';
import type { NameRow } from '../formats/name-table.js';
import { textLines } from '../formats/table.js';
import { indexTar, isCompressed, isTar } from '../formats/tar.js';

const [META, TRUTH] = ['meta.mat', 'ILSVRC2012_validation_ground_truth.txt'];
/** The devkit expands to under 10 MB. */
const MAX_DEVKIT_BYTES = 256e6;

type Contents = Map<string, () => Uint8Array>;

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

function archiveContents(file: Bytes): Contents {
  const bytes = isCompressed(file) ? expanded(file) : file;
  const wanted = [...indexTar(bytes)].filter(([name]) => [META, TRUTH].includes(basename(name)));
  const read = wanted.map(([name, { offset, size }]) => [basename(name), bytes.read(offset, size)] as const);
  return new Map(read.map(([name, content]) => [name, () => content]));
}

function contentsOf(path: string): Contents | undefined {
  const inFolder = (folder: string, names: Iterable<string>): Contents =>
    new Map([...names].map((name) => [basename(name), () => readFileSync(join(folder, name))]));
  if (statSync(path).isDirectory()) return inFolder(path, filesBelow(path));
  if ([META, TRUTH].includes(basename(path)))
    return inFolder(
      dirname(path),
      filesBelow(dirname(path), () => false),
    );
  return withFile(path, (bytes) => (isCompressed(bytes) || isTar(bytes) ? archiveContents(bytes) : undefined));
}

/** Each validation picture's WordNet id. Undefined where the path is some other kind of file. */
export function readDevkit(path: string): NameRow[] | undefined {
  return within(path, () => {
    const contents = contentsOf(path);
    if (!contents) return undefined;
    const [meta, truth] = [META, TRUTH].map((name) => contents.get(name)?.());
    if (!meta || !truth) {
      throw new DataError([
        `ImageNet's devkit has ${TRUTH} and ${META}, and ${meta ? TRUTH : META} is not there. The devkit's ids are not labels without both.`,
        'For a folder a class, give --labels folders. Files named ILSVRC2012_val_* need no --labels at all.',
      ]);
    }
    const ids = new Map(
      within(META, () => readMatStructs(meta, 'synsets')).map((row) => [row.ILSVRC2012_ID, row.WNID]),
    );
    return [...textLines(memoryBytes(truth))].map(({ text, line }, index) => {
      const label = ids.get(Number(text));
      if (typeof label !== 'string')
        throw new DataError(`line ${line} of ${TRUTH} is "${text.slice(0, 40)}", which is no id in ${META}`);
      return { name: `ILSVRC2012_val_${String(index + 1).padStart(8, '0')}`, label, line };
    });
  });
}
