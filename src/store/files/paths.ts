import { accessSync, constants, existsSync, lstatSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';

/** No file or folder is writable by others, whatever the umask: ais_bench refuses those that are. */
export const FILE_MODE = 0o644;
const FOLDER_MODE = 0o755;

/** Returns the highest folder that it had to make. */
export const makeFolder = (path: string): string | undefined => mkdirSync(path, { recursive: true, mode: FOLDER_MODE });

/** The path itself if it exists, or else the nearest folder above it that does. */
export function nearestExisting(path: string): string {
  const whole = resolve(path);
  return existsSync(whole) || dirname(whole) === whole ? whole : nearestExisting(dirname(whole));
}

/** Where a path leads once links are followed. Its end need not exist. */
export function realPathOf(path: string): string {
  const whole = resolve(path);
  if (existsSync(path)) return realpathSync.native(path);
  return dirname(whole) === whole ? whole : join(realPathOf(dirname(whole)), basename(whole));
}

/** Whether `path` is `folder` or lies below it. Both are absolute. */
export const isInside = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);

/** Finds where many files really lie, following the links to their folders once for each folder. */
export class RealPlaces {
  readonly #folders = new Map<string, string>();

  /** The place of the name itself, even if that is a link. */
  ofName(path: string): string {
    const folder = dirname(path);
    const real = this.#folders.get(folder) ?? realPathOf(folder);
    this.#folders.set(folder, real);
    return join(real, basename(path));
  }

  ofContent(path: string): string {
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? realPathOf(path) : this.ofName(path);
  }
}

export const sizeAt = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.size;

export function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
