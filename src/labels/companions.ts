// Label files that are named after their samples, as masks and VOC's XML are.
import { existsSync } from 'node:fs';
import { join, posix, relative, resolve, sep } from 'node:path';
import { DataError } from '../errors.js';
import { stemOf } from '../formats/file-name.js';
import { groupBy } from '../lists.js';
import type { LabelRequest, Subject } from './format.js';
import { endingsOf, loosely } from './name-index.js';

const SPLIT = /^(train|val|test)(ing|id|idation)?\d*$/;

const foldersIn = (path: string) => path.split('/').slice(0, -1);
const splitIn = (folders: readonly string[]) => folders.flatMap((folder) => SPLIT.exec(folder)?.[1] ?? []).at(-1);

/** The folders that every one of the paths goes through. */
function sharedFolders(paths: readonly string[]): string[] {
  const [first = ''] = paths;
  return paths.reduce((shared, path) => shared.filter((folder) => foldersIn(path).includes(folder)), foldersIn(first));
}

function without(folders: readonly string[], path: string): string {
  return [...foldersIn(path).filter((folder) => !folders.includes(folder)), posix.basename(path)].join('/');
}

interface LabelFile {
  file: string;
  /** Its path as it is compared. */
  key: string;
}

/** Where the samples lie, as far as that tells them from their labels. */
interface SamplePlace {
  /** The names of the folders on the way to them. */
  folders: string[];
  /** Whether a folder of labels is named after other samples: another split, or the folder next to theirs. */
  isForeign(folder: string): boolean;
}

function placeOf(root: string | undefined, shared: readonly string[], labels: string): SamplePlace {
  const way = root ? relative(labels, root).split(sep) : [];
  const folders = [...way.filter((folder) => folder !== '..').map(loosely), ...shared];
  const split = splitIn(folders.slice(-3));
  function isForeign(folder: string): boolean {
    const names = foldersIn(loosely(folder));
    if (split && (splitIn(names) ?? split) !== split) return true;
    const last = foldersIn(folder).at(-1);
    if (!root || !last || folders.includes(loosely(last))) return false;
    const neighbour = resolve(root, '..', last);
    return !`${resolve(labels, folder)}${sep}`.startsWith(neighbour + sep) && existsSync(neighbour);
  }
  return { folders, isForeign };
}

/** The files below the folders that mirror the samples' own, by their paths from there. */
function mirroring(files: readonly LabelFile[], wanted: ReadonlySet<string>, place: SamplePlace): LabelFile[] {
  const fitting = files.flatMap(({ file, key }) => {
    const rest = [key, ...endingsOf(key)].find((ending) => wanted.has(ending));
    if (rest === undefined) return [];
    const folder = file.split('/').slice(0, -rest.split('/').length);
    return { file, key: rest, folder: folder.map((name) => `${name}/`).join('') };
  });
  const candidates = [...groupBy(fitting, ({ folder }) => folder)].filter(([folder]) => !place.isForeign(folder));
  // The folder that was named wins over those inside it, unless one of them has a name of the samples' folders.
  const likeness = (folder: string) =>
    folder ? foldersIn(loosely(folder)).filter((name) => place.folders.includes(name)).length : 0.5;
  const best = candidates.reduce((most, [folder]) => Math.max(most, likeness(folder)), 0);
  return candidates.flatMap(([folder, own]) => (likeness(folder) === best ? own : []));
}

/** One rule pairs all the samples of a folder, so that a sample that lacks a file never gets that of another. */
function pairing(files: readonly LabelFile[], keys: readonly string[], root: string | undefined, labels: string) {
  const shared = sharedFolders(keys);
  const place = placeOf(root, shared, labels);
  const keyOf = (path: string) => without(shared, path);
  const wanted = new Set(keys.map(keyOf));
  const mirrored = mirroring(files, wanted, place);
  if (mirrored.length > 0) return { paired: mirrored, keyOf };

  // The trees may differ in the middle, as a/images/1.jpg and a/masks/1.png do.
  const common = sharedFolders(files.map(({ key }) => key));
  const bare = files.map(({ file, key }) => ({ file, key: without(common, key) }));
  const nested = bare.filter(({ key }) => key.includes('/') && wanted.has(key));
  if (nested.length > 0) return { paired: nested, keyOf };

  // VOC names a file by its picture's id alone, which holds only where no two pictures have one id.
  const areUnique = new Set(keys.map((key) => posix.basename(key))).size === new Set(keys).size;
  const flat = areUnique ? files.filter(({ key }) => !key.includes('/')) : [];
  return { paired: flat, keyOf: (path: string) => posix.basename(path) };
}

/**
 * Finds the file that has a sample's path with another extension. `files` are below the request's folder, and `stem`
 * gives the part of a name that must match.
 */
export function companionFinder(
  files: readonly string[],
  { path, all }: Pick<LabelRequest, 'path' | 'all'>,
  stem = { file: stemOf, sample: stemOf },
): (sample: Subject) => string | undefined {
  const keyed = files.map((file) => ({ file, key: loosely(stem.file(file)) }));
  const samplesByRoot = groupBy(all, ({ root }) => root);
  const finders = new Map<string | undefined, (key: string) => LabelFile[]>();

  function finderFor(root: string | undefined) {
    const keys = samplesByRoot.get(root)?.map(({ name }) => loosely(stem.sample(name)));
    const { paired, keyOf } = keys ? pairing(keyed, keys, root, path) : { paired: keyed, keyOf: String };
    const byKey = groupBy(paired, ({ key }) => key);
    const find = (key: string) => byKey.get(keyOf(key)) ?? [];
    finders.set(root, find);
    return find;
  }

  return ({ name, root }) => {
    const found = (finders.get(root) ?? finderFor(root))(loosely(stem.sample(name)));
    const sameCase = found.filter(({ file }) => posix.basename(stem.file(file)) === posix.basename(stem.sample(name)));
    const [first, other] = sameCase.length > 0 ? sameCase : found;
    if (first && other)
      throw new DataError(
        `${name} could be labelled by ${join(path, first.file)} or by ${join(path, other.file)}. Give a folder that holds only one of them.`,
      );
    return first?.file;
  };
}
