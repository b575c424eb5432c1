// Which of YOLO's label files belongs to which picture.
import { existsSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { DataError } from '../../errors.js';
import { stemOf } from '../../formats/file-name.js';
import { filesBelow, isHidden } from '../../formats/folder.js';
import { isFolder } from '../../formats/text.js';
import { groupBy } from '../../lists.js';
import { counted, some } from '../../wording.js';
import { companionFinder } from '../companions.js';
import type { Subject } from '../format.js';

export interface YoloFolders {
  /** The folder that was given, or that holds the data.yaml. */
  home: string;
  /** The folder of each split's labels, the validation split first. */
  folders: string[];
  /** Whether a data.yaml was given. Ultralytics then looks nowhere but at a picture's own path. */
  configured?: boolean;
}

export const isLabelFile = (name: string): boolean =>
  /\.txt$/i.test(name) && !isHidden(name) && !/^(classes\.txt|readme)/i.test(basename(name));

/** YOLO's rule: the last folder called images becomes labels. Without one, the labels lie beside the pictures. */
export function labelFolderOf(folder: string): string {
  const parts = folder.split(sep);
  return parts.includes('images') ? parts.with(parts.lastIndexOf('images'), 'labels').join(sep) : folder;
}

export const labelFilesIn = (folder: string): string[] =>
  isFolder(folder) ? [...filesBelow(folder)].filter(isLabelFile).sort() : [];

const isBelow = (folder: string, path: string) => path.startsWith(folder + sep);

function ownPath(picture: string): string {
  return join(labelFolderOf(dirname(picture)), `${stemOf(basename(picture))}.txt`);
}

/** Whether the pictures lie in the dataset, so that their own paths lead to their labels. */
function areInPlace(root: string, pictures: readonly Subject[], { home, folders, configured }: YoloFolders): boolean {
  return pictures.some(({ name }) => {
    const picture = resolve(root, name);
    const path = ownPath(picture);
    if (![home, ...folders].some((folder) => isBelow(folder, path))) return false;
    const isListed = folders.some((folder) => isBelow(folder, path));
    return existsSync(path) || (configured && (isListed || dirname(path) !== dirname(picture)));
  });
}

/** A name without what tools change in it: letter case, punctuation, leading zeros, and a picture's extension. */
function gist(name: string): string {
  const words = stemOf(name)
    .toLowerCase()
    .replace(/[._](jpe?g|png|bmp|webp|tiff?)(\.rf\.\w+)?$/, '')
    .replace(/(?<!\d)0+(?=\d)/g, '')
    .match(/\p{L}+|\p{N}+/gu);
  return words?.join(' ') ?? name;
}

/**
 * A picture without a file has no objects, and a file without a picture is no loss. Both at once are a slip in the names
 * where they look alike, or are about as many.
 */
function checkLeftovers(origin: string, bare: readonly string[], leftovers: readonly string[]): void {
  const byGist = new Map(leftovers.map((file) => [gist(file), file]));
  const alike = bare.find((name) => byGist.has(gist(name)));
  const fewer = Math.min(bare.length, leftovers.length);
  const areAsMany = fewer > 1 && fewer * 2 >= Math.max(bare.length, leftovers.length);
  if (!alike && !areAsMany) return;
  const pictures = some(alike ? [alike] : bare);
  const files = some(alike ? [byGist.get(gist(alike)) ?? ''] : leftovers);
  throw new DataError([
    `${origin}: there is no label file for ${counted(bare.length, 'picture')}, such as ${pictures}, and no picture for ${counted(leftovers.length, 'label file')}, such as ${files}.`,
    "Give each file its picture's name. For a picture that has no objects, add an empty file.",
  ]);
}

/** The folders of labels that stand for the pictures' own: its whole tree where they lie in place. */
function searchedFolders(root: string | undefined, found: readonly string[]): string[] {
  const own = root && labelFolderOf(resolve(root));
  return own && found.every((file) => isBelow(own, file)) ? [own] : [...new Set(found.map((file) => dirname(file)))];
}

/** The label files that belong to no picture: neither to a sample, nor to a picture that a dataset left out. */
function leftoversOf(root: string | undefined, found: readonly string[]): string[] {
  const taken = new Set(found);
  if (root && isFolder(root))
    for (const name of filesBelow(root)) if (!isLabelFile(name)) taken.add(ownPath(resolve(root, name)));
  return searchedFolders(root, found).flatMap((folder) =>
    labelFilesIn(folder).filter((file) => !taken.has(join(folder, file))),
  );
}

/** The path of each picture's label file, by the picture's name. A picture that has none is left out. */
export function labelPaths(origin: string, dataset: YoloFolders, all: readonly Subject[]): Map<string, string> {
  const { home, folders } = dataset;
  const paths = new Map<string, string>();
  for (const [root, pictures] of groupBy(all, (picture) => picture.root)) {
    let pathOf: (picture: Subject) => string | undefined;
    if (root && isFolder(root) && areInPlace(root, pictures, dataset)) {
      pathOf = ({ name }) => [ownPath(resolve(root, name))].find(existsSync);
    } else {
      const files = folders.flatMap((folder) => labelFilesIn(folder).map((file) => relative(home, join(folder, file))));
      const fileOf = companionFinder([...new Set(files)], { path: home, all: pictures });
      pathOf = (picture) => {
        const file = fileOf(picture);
        return file && join(home, file);
      };
    }
    for (const picture of pictures) {
      const path = pathOf(picture);
      if (path) paths.set(picture.name, path);
    }
    const found = pictures.flatMap(({ name }) => paths.get(name) ?? []);
    const bare = pictures.map(({ name }) => name).filter((name) => !paths.has(name));
    if (found.length > 0 && bare.length > 0) checkLeftovers(origin, bare, leftoversOf(root, found));
  }
  return paths;
}
