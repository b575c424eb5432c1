import { existsSync, lstatSync, readFileSync, type Stats, statSync } from 'node:fs';
import { DataError, UsageError } from '../errors.js';
import { byteSize } from '../wording.js';
import { isShellPipe } from './bytes.js';
import { kindOfFile } from './file-kind.js';
import { checkEncoding } from './folder.js';

const MAX_TEXT_BYTES = 256e6;

/** Looks up a path that the user typed; `what` names it in the error. */
export function statGiven(path: string, what: string): Stats {
  if (!existsSync(path)) {
    checkEncoding(path);
    throw new UsageError(`${what} ${path} ${whyAbsent(path)}.`);
  }
  const stats = statSync(path);
  if (stats.isFile() || stats.isDirectory() || isShellPipe(path)) return stats;
  throw new UsageError(`${what} ${path} is a ${stats.isFIFO() ? 'named pipe' : 'device or socket'}, not a file.`);
}

/** Why a path leads to no file, worded to follow its name. */
export function whyAbsent(path: string): string {
  try {
    statSync(path, { throwIfNoEntry: false });
    return lstatSync(path, { throwIfNoEntry: false }) ? 'is a link to nothing' : 'does not exist';
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ELOOP') return 'is in a loop of links';
    return code === 'EACCES' ? 'is in a folder that may not be read' : 'does not exist';
  }
}

export const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

export function requireFile(path: string, what: string): Stats {
  const stats = statGiven(path, what);
  if (stats.isDirectory()) throw new UsageError(`${what} ${path} is a folder; a file is needed.`);
  return stats;
}

/** A pipe can be read only once, and a list may be asked for again. They are kept by inode. */
const pipes = new Map<number, Buffer>();

export function readText(path: string, what: string): string {
  const stats = requireFile(path, what);
  if (stats.size > MAX_TEXT_BYTES)
    throw new DataError(`${what} ${path} holds ${byteSize(stats.size)}; the limit is ${byteSize(MAX_TEXT_BYTES)}.`);
  const bytes = (!stats.isFile() && pipes.get(stats.ino)) || readFileSync(path);
  if (!stats.isFile()) pipes.set(stats.ino, bytes);
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    // Some binary files, such as a tar of text files, are valid UTF-8.
    if (text.includes('\0') && kindOfFile(bytes)) throw new Error('it is binary');
    return text;
  } catch (cause) {
    const kind = kindOfFile(bytes) ?? 'text';
    const fault = kind.endsWith('text') ? 'not UTF-8 text. Save it as UTF-8' : `${kind}; a text file is needed`;
    throw new DataError(`${what} ${path} is ${fault}.`, { cause });
  }
}
