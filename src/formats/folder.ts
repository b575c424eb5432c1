import { type Dirent, existsSync, opendirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { DataError } from '../errors.js';

/** The order of UTF-8 bytes, which differs from JavaScript's only where surrogates meet other high code units. */
export function compareBytewise(a: string, b: string): number {
  if (/[\ud800-\udfff]/.test(a) || /[\ud800-\udfff]/.test(b)) return Buffer.compare(Buffer.from(a), Buffer.from(b));
  return Number(a > b) - Number(a < b);
}

export const isHidden = (name: string) => /(^|\/)(\.|__MACOSX(\/|$))/.test(name);

export const isTensorFile = (name: string): boolean => /\.(bin|npy|raw)$/i.test(name) && !isHidden(name);

/** Following a link costs a system call, so one that is named as a picture or a tensor is taken for a file. */
function isFolder(entry: Dirent, folder: string): boolean {
  if (!entry.isSymbolicLink() || /\.(jpe?g|png|bin|npy)$/i.test(entry.name)) return entry.isDirectory();
  // A link to nothing, or in a loop of links, does not exist.
  const path = join(folder, entry.name);
  return existsSync(path) && statSync(path).isDirectory();
}

/** Node decodes names as UTF-8. A name in another encoding gets U+FFFD for its odd bytes, and then leads nowhere. */
export function checkEncoding(path: string): void {
  if (!path.includes('\ufffd') || existsSync(path)) return;
  throw new DataError([
    `${path} has a name that is not UTF-8, probably Latin-1, and so cannot be opened.`,
    'Rename it, or convert all names with: convmv -r -f latin1 -t utf8 --notest <folder>',
  ]);
}

type Enter = (path: string) => boolean;

/** A folder's names in order, and the kinds of those that are no files. `readdir` needs several times the memory. */
function listing(folder: string): { names: string[]; others: Map<string, 'folder' | 'special'> } {
  const names = [] as string[];
  const others = new Map<string, 'folder' | 'special'>();
  const opened = opendirSync(folder, { bufferSize: 256 });
  try {
    for (let entry = opened.readSync(); entry; entry = opened.readSync()) {
      names.push(entry.name);
      if (isFolder(entry, folder)) others.set(entry.name, 'folder');
      else if (!entry.isFile() && !entry.isSymbolicLink()) others.set(entry.name, 'special');
    }
  } finally {
    opened.closeSync();
  }
  return { names: names.sort(), others };
}

/**
 * Everything below a folder but folders, by its path from there. Links are followed, except back into a folder above.
 * `special` marks a pipe, socket or device.
 */
export function* entriesBelow(
  root: string,
  enter: Enter = () => true,
  prefix = '',
  above: string[] = [],
): Generator<{ name: string; special: boolean }> {
  const folder = join(root, prefix);
  checkEncoding(folder);
  const real = realpathSync(folder);
  if (above.includes(real)) return;
  const { names, others } = listing(folder);
  for (const name of names) {
    const kind = others.get(name);
    if (kind !== 'folder') yield { name: prefix + name, special: kind === 'special' };
    else if (enter(join(folder, name))) yield* entriesBelow(root, enter, `${prefix}${name}/`, [...above, real]);
  }
}

export function* filesBelow(root: string, enter?: Enter): Generator<string> {
  for (const { name } of entriesBelow(root, enter)) yield name;
}
