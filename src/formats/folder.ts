import { type Dirent, readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** The order of UTF-8 bytes, which differs from JavaScript's only where surrogates meet other high code units. */
export function compareBytewise(a: string, b: string): number {
  if (/[\ud800-\udfff]/.test(a) || /[\ud800-\udfff]/.test(b)) return Buffer.compare(Buffer.from(a), Buffer.from(b));
  return a < b ? -1 : a > b ? 1 : 0;
}

export const isHidden = (name: string) => /(^|\/)(\.|__MACOSX(\/|$))/.test(name);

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
