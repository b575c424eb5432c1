// Delimited text, as people and spreadsheets save it.
import { createRequire } from 'node:module';
import type Papa from 'papaparse';
import { DataError } from '../../errors.js';
import { byteSize } from '../../wording.js';
import type { Bytes } from '../bytes.js';
import { kindOfFile } from '../file-kind.js';

const CHUNK_BYTES = 1 << 20;
/** Far above a row of 100,000 numbers. */
const MAX_LINE_CHARACTERS = 1 << 24;
const SAMPLED_LINES = 200;

export interface Row {
  cells: string[];
  line: number;
}

/** A space stands for any run of white space. */
export type Delimiter = '\t' | ';' | ',' | '|' | ' ';

let papa: typeof Papa | undefined;

export function splitLine(text: string, delimiter: Delimiter | undefined): string[] {
  if (!text.includes('"')) {
    if (delimiter === ' ') return text.trim().split(/\s+/);
    return (delimiter ? text.split(delimiter) : [text]).map((cell) => cell.trim());
  }
  papa ??= createRequire(import.meta.url)('papaparse') as typeof Papa;
  const [cells = []] = papa.parse<string[]>(text.replace(/([,;\t|]) +"/g, '$1"').trim(), {
    delimiter: delimiter ?? '\0',
  }).data;
  return cells.map((cell) => cell.trim());
}

/** The lines that hold more than separators, without holding the file. */
export function* textLines(bytes: Bytes): Generator<{ text: string; line: number }> {
  const decoder = new TextDecoder();
  let [pending, line] = ['', 0];
  for (let at = 0; at < bytes.size; at += CHUNK_BYTES) {
    const last = at + CHUNK_BYTES >= bytes.size;
    const chunk = bytes.read(at, Math.min(CHUNK_BYTES, bytes.size - at));
    if (chunk.includes(0))
      throw new DataError(`is ${kindOfFile(bytes) ?? 'not UTF-8 text'}. If it is a table, save it as CSV in UTF-8.`);
    // A CR at the very end may be half of a CRLF.
    const lines = (pending + decoder.decode(chunk, { stream: !last })).split(last ? /\r\n?|\n/ : /\r\n|\r(?!$)|\n/);
    pending = last ? '' : (lines.pop() ?? '');
    for (const text of [...lines, pending]) {
      if (text.length > MAX_LINE_CHARACTERS)
        throw new DataError(`has a line of over ${byteSize(MAX_LINE_CHARACTERS)}, which is the limit`);
    }
    for (const text of lines) {
      line++;
      if (/[^\s,;|"]/.test(text)) yield { text, line };
    }
  }
}

export function commonest<T>(values: readonly T[]): T | undefined {
  const counts = new Map<T, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  // Of equals the later wins, since titles come first.
  return values.findLast((value) => counts.get(value) === Math.max(...counts.values()));
}

/** The first lines of a file, from which its form is told. */
export function headLines(bytes: Bytes): string[] {
  const head: string[] = [];
  for (const { text } of textLines(bytes)) if (head.push(text) === SAMPLED_LINES) break;
  return head;
}

/** The first of `candidates` that parts most of the lines; undefined where there is one column. */
export function delimiterAmong(lines: readonly string[], candidates: readonly Delimiter[]): Delimiter | undefined {
  const parts = (delimiter: Delimiter, text: string) => splitLine(text, delimiter).length > 1;
  // Titles and notes stand above the rows, so the lower half decides.
  const lower = lines.slice(lines.length >> 1);
  return candidates.find((delimiter) => lower.filter((text) => parts(delimiter, text)).length * 2 > lower.length);
}

export function findDelimiter(
  bytes: Bytes,
  candidates: readonly Delimiter[],
): { delimiter?: Delimiter; head: string[] } {
  const head = headLines(bytes);
  return { delimiter: delimiterAmong(head, candidates), head };
}

/** Lines that start with # are comments, and Excel's `sep=;` is no row either. */
export function* rowsOf(bytes: Bytes, delimiter: Delimiter | undefined): Generator<Row & { comment: boolean }> {
  for (const { text, line } of textLines(bytes)) {
    const comment = /^\s*#(?![A-Z/]+[!?A\d]*(?:[,;\t]|$))/.test(text);
    if (!/^"?sep=.?"?$/i.test(text))
      yield { cells: splitLine(comment ? text.replace(/^\s*#+/, '') : text, delimiter), line, comment };
  }
}
