import { readFileSync, type Stats, statSync } from 'node:fs';
import { DataError, UsageError } from '../errors.js';
import { byteSize } from '../wording.js';

const MAX_TEXT_BYTES = 256e6;

/** Looks up a path that the user typed; `what` names it in the error. */
export function statGiven(path: string, what: string): Stats {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new UsageError(`${what} ${path} does not exist.`);
  return stats;
}

export function requireFile(path: string, what: string): Stats {
  const stats = statGiven(path, what);
  if (stats.isDirectory()) throw new UsageError(`${what} ${path} is a folder; a file is needed.`);
  return stats;
}

export function readText(path: string, what: string): string {
  const { size } = requireFile(path, what);
  if (size > MAX_TEXT_BYTES) {
    throw new DataError(`${what} ${path} holds ${byteSize(size)}; the limit is ${byteSize(MAX_TEXT_BYTES)}.`);
  }
  const bytes = readFileSync(path);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new DataError(`${what} ${path} is not UTF-8 text. Save it as UTF-8.`, { cause });
  }
}
