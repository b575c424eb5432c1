import { type Dirent, existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { DataError, within } from '../errors.js';
import { withFile } from '../formats/bytes.js';
import { extensionOf, type Source } from '../formats/source.js';
import { indexTar, isCompressed, isTar } from '../formats/tar.js';
import { statGiven } from '../formats/text.js';
import { counted, some } from '../wording.js';

export interface Found {
  sources: Source[];
  /** The names of files that are no sources. */
  strays: string[];
}

export interface Search {
  accepts(file: Source): boolean;
  /** Paths that are no sources though they lie in the input: the output, or the labels. */
  avoid: readonly (string | undefined)[];
}

/** The order of UTF-8 bytes, which differs from JavaScript's only where surrogates meet other high code units. */
export function compareBytewise(a: string, b: string): number {
  if (/[\ud800-\udfff]/.test(a) || /[\ud800-\udfff]/.test(b)) return Buffer.compare(Buffer.from(a), Buffer.from(b));
  return a < b ? -1 : a > b ? 1 : 0;
}

const isHidden = (name: string) => /(^|\/)(\.|__MACOSX(\/|$))/.test(name);

export const isTensorFile = (name: string): boolean => /\.(bin|npy|raw)$/i.test(name) && !isHidden(name);

/** Following a link costs a system call, so one that is named as a picture or a tensor is taken for a file. */
const isFolder = (entry: Dirent, folder: string) =>
  entry.isDirectory() ||
  (entry.isSymbolicLink() &&
    !/\.(jpe?g|png|bin|npy)$/i.test(entry.name) &&
    statSync(join(folder, entry.name), { throwIfNoEntry: false })?.isDirectory());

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

/** A file that is named outright is a source whatever its name, unless it is an archive of them. */
function* filesOf(input: string, avoided: ReadonlySet<string>, strays: string[]): Generator<Source & { named?: true }> {
  const root = resolve(input);
  if (statGiven(input, 'the input').isDirectory()) {
    const nearby = new Set([...avoided].map((path) => relative(root, path)));
    for (const name of filesBelow(
      root,
      (path) => !avoided.has(path) && !isHidden(basename(path)) && !existsSync(join(path, '.tensorprep')),
    ))
      if (!nearby.has(name)) yield { name, root, label: undefined };
    return;
  }
  const members = within(input, () =>
    withFile(root, (bytes) => {
      if (isCompressed(bytes) || extensionOf(root) === '.zip')
        throw new DataError(
          'is compressed, so it cannot be read in place. Unpack it, or decompress it to a plain tar.',
        );
      return isTar(bytes) || extensionOf(root) === '.tar' ? indexTar(bytes, strays) : undefined;
    }),
  );
  if (!members) yield { name: basename(root), root: dirname(root), label: undefined, named: true };
  for (const [name, member] of members ?? []) yield { name, root, label: undefined, member };
}

export function findSources(inputs: readonly string[], { accepts, avoid }: Search): Found {
  const sources: Source[] = [];
  const strays: string[] = [];
  const avoided = new Set(avoid.flatMap((path) => (path ? resolve(path) : [])));
  for (const input of inputs) {
    for (const file of filesOf(input, avoided, strays)) {
      if (file.named || (!isHidden(file.name) && accepts(file))) sources.push(file);
      else strays.push(file.name);
    }
  }
  if (sources.length === 0) {
    const others =
      strays.length > 0 ? `only ${counted(strays.length, 'file')} of other kinds (${some(strays)})` : 'no files';
    throw new DataError(`nothing to prepare in ${inputs.join(', ')}: it holds ${others}.`);
  }
  return { sources: sources.sort((a, b) => compareBytewise(a.name, b.name)), strays };
}
