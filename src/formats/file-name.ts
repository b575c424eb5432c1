import { posix } from 'node:path';
import { DataError } from '../errors.js';

export const extensionOf = (name: string): string => posix.extname(name).toLowerCase();

/** Digits after the last dot, as in an archive's NET.STA..BHZ.D.2024.001, are no extension. */
export const stemOf = (name: string): string => name.replace(/(?<=[^/])\.[a-z]\w*$/i, '');

/** An entry's name decides where its tensor is written, so one that climbs out of its archive is refused. */
export function safeName(path: string): string {
  if (path.split(/[\\/]/).includes('..') || path.includes('\0'))
    throw new DataError(`holds ${JSON.stringify(path)}, a name that leads outside the archive`);
  return path
    .split('/')
    .filter((part) => part !== '' && part !== '.')
    .join('/');
}

/** ais_bench names a result after its input cut at the first dot, so no dot stays. Letters of other scripts stay distinct. */
export const flatten = (name: string): string =>
  stemOf(name)
    .replaceAll('/', '__')
    .replace(/[^\w-]/gu, (character) => (character < '\x80' ? '_' : `u${character.codePointAt(0)?.toString(16)}`));
