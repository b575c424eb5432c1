// Tables whose cells have names, as a Hugging Face folder's metadata.csv and metadata.jsonl do.
import { posix } from 'node:path';
import { DataError, within } from '../../errors.js';
import type { Bytes } from '../bytes.js';
import { NAME_HEADING } from './cells.js';
import { delimiterAmong, headLines, rowsOf, textLines } from './rows.js';

/** What is written about one sample, by the name of its column, key or file ending. */
export type Fields = Record<string, unknown>;

export interface FieldRow {
  name: string;
  fields: Fields;
  /** 0 where the row is no line of a text. */
  line: number;
}

const FILE_NAME = /^file[ _]?name$/i;

export const isMetadataName = (name: string): boolean => /(^|\/)metadata\.(csv|jsonl)$/i.test(name);

export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function named(fields: Fields, line: number, heading: RegExp): FieldRow | undefined {
  const keys = Object.keys(fields).filter((key) => typeof fields[key] === 'string');
  const key = keys.find((each) => FILE_NAME.test(each)) ?? keys.find((each) => heading.test(each));
  if (key === undefined) return undefined;
  const { [key]: name, ...others } = fields;
  return name ? { name: String(name), fields: others, line } : undefined;
}

/** One JSON object on each line. There are no rows where the first names no file. */
export function readJsonLines(bytes: Bytes, heading = NAME_HEADING): FieldRow[] {
  const rows: FieldRow[] = [];
  for (const { text, line } of textLines(bytes)) {
    const fields: unknown = within(`line ${line}`, () => JSON.parse(text));
    const row = isFields(fields) ? named(fields, line, heading) : undefined;
    if (row) rows.push(row);
    else if (rows.length === 0) break;
    else throw new DataError(`line ${line} names no file`);
  }
  return rows;
}

function readHeaded(bytes: Bytes): FieldRow[] {
  const rows: FieldRow[] = [];
  let header: string[] | undefined;
  for (const { cells, line } of rowsOf(bytes, delimiterAmong(headLines(bytes), ['\t', ';', ',', '|']))) {
    if (header) {
      const row = named(Object.fromEntries(header.map((key, at) => [key, cells[at]])), line, FILE_NAME);
      if (row) rows.push(row);
    } else if (cells.some((cell) => FILE_NAME.test(cell))) header = cells;
    else if (line > 20) break;
  }
  return rows;
}

/** The rows of the metadata file at `name`, whose own names start from its folder. A table without file_name has none. */
export function readMetadata(name: string, bytes: Bytes): FieldRow[] {
  const rows = /\.csv$/i.test(name) ? readHeaded(bytes) : readJsonLines(bytes, FILE_NAME);
  return rows.map((row) => ({ ...row, name: posix.join(posix.dirname(name), row.name) }));
}
