import { DataError } from '../errors.js';
import { readText } from './text.js';

export interface MapEntry {
  name: string;
  label?: number;
  line: number;
}

export const mapFileName = (subset: string): string => `${subset}_map.txt`;

export const formatMapLine = (name: string, label: number | undefined): string =>
  label === undefined ? `${name}\n` : `${name}\t${label}\n`;

/** A name on each line, then perhaps a label after a tab, spaces, a comma or a semicolon. */
export function readMap(path: string, what: string): MapEntry[] {
  const entries = readText(path, what)
    .split(/\r\n?|\n/)
    .flatMap((text, index): MapEntry[] => {
      const [, name, label] = /^(.*?)(?:[\s,;]+(\d+))?$/.exec(text.trim())!;
      return name ? [{ name, label: label === undefined ? undefined : Number(label), line: index + 1 }] : [];
    });
  if (entries.length === 0) throw new DataError(`${what} ${path} is empty.`);
  return entries;
}
