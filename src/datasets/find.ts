import { type Dirent, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { DataError } from '../errors.js';
import type { Source } from '../formats/source.js';
import { statGiven } from '../formats/text.js';
import { counted, some } from '../wording.js';

export interface Found {
  sources: Source[];
  /** The names of files that are no sources. */
  strays: string[];
}

export interface Search {
  accepts(name: string): boolean;
  /** A folder not to enter: the output, which may lie inside the input. */
  avoid?: string;
}

/** The order of UTF-8 bytes, which differs from JavaScript's only where surrogates meet other high code units. */
export function compareBytewise(a: string, b: string): number {
  if (/[\ud800-\udfff]/.test(a) || /[\ud800-\udfff]/.test(b)) return Buffer.compare(Buffer.from(a), Buffer.from(b));
  return a < b ? -1 : a > b ? 1 : 0;
}

const isHidden = (name: string) => /(^|\/)(\.|__MACOSX(\/|$))/.test(name);

const isFolder = (entry: Dirent, folder: string) =>
  entry.isDirectory() ||
  (entry.isSymbolicLink() && statSync(join(folder, entry.name), { throwIfNoEntry: false })?.isDirectory());

/** Every file below a folder, by its path from there. Links are followed, except back into a folder above. */
export function* filesBelow(
  root: string,
  enter = (_path: string) => true,
  prefix = '',
  above: string[] = [],
): Generator<string> {
  const folder = join(root, prefix);
  const real = realpathSync(folder);
  if (above.includes(real)) return;
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (!isFolder(entry, folder)) yield prefix + entry.name;
    else if (enter(join(folder, entry.name)))
      yield* filesBelow(root, enter, `${prefix}${entry.name}/`, [...above, real]);
  }
}

export function findSources(inputs: readonly string[], { accepts, avoid }: Search): Found {
  const sources: Source[] = [];
  const strays: string[] = [];
  const avoided = avoid && resolve(avoid);
  for (const input of inputs) {
    const root = resolve(input);
    if (!statGiven(input, 'the input').isDirectory()) {
      sources.push({ name: basename(root), root: dirname(root), label: undefined });
      continue;
    }
    for (const name of filesBelow(root, (path) => path !== avoided && !isHidden(basename(path)))) {
      if (!isHidden(name) && accepts(name)) sources.push({ name, root, label: undefined });
      else strays.push(name);
    }
  }
  if (sources.length === 0) {
    const others =
      strays.length > 0 ? `only ${counted(strays.length, 'file')} of other kinds (${some(strays)})` : 'no files';
    throw new DataError(`nothing to prepare in ${inputs.join(', ')}: it holds ${others}.`);
  }
  return { sources: sources.sort((a, b) => compareBytewise(a.name, b.name)), strays };
}
