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
/** With the spaces before it. The group is its closing quote, and is empty where there is none. */
const QUOTED_CELL = /(?<=^|[,;\t|]) *"[^"]*(?:""[^"]*)*("?)/g;
/** A spreadsheet's errors, such as #N/A and #DIV/0!, are cells and no comments. */
const COMMENT = /^\s*#(?![A-Z/]+[!?A\d]*(?:[,;\t]|$))/;

export interface TableRow {
  cells: string[];
  line: number;
  /** Its line starts with #, which is left out of the first cell. */
  comment?: boolean;
}

interface Line {
  text: string;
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
  const unpadded = text.replace(QUOTED_CELL, (cell) => cell.trimStart()).replace(/" +$/, '"');
  const [cells = []] = papa.parse<string[]>(unpadded, { delimiter: delimiter ?? '\0', newline: '\r' }).data;
  return cells.map((cell) => cell.trim());
}

/** The file's lines, some at a time. */
function* lineBatches(bytes: Bytes): Generator<string[]> {
  const decoder = new TextDecoder();
  let pending = '';
  for (let at = 0; at < bytes.size; at += CHUNK_BYTES) {
    const last = at + CHUNK_BYTES >= bytes.size;
    const chunk = bytes.read(at, Math.min(CHUNK_BYTES, bytes.size - at));
    if (chunk.includes(0))
      throw new DataError(`is ${kindOfFile(bytes) ?? 'not UTF-8 text'}. If it is a table, save it as CSV in UTF-8.`);
    // A CR at the very end may be half of a CRLF.
    const lines = (pending + decoder.decode(chunk, { stream: !last })).split(last ? /\r\n?|\n/ : /\r\n|\r(?!$)|\n/);
    if (lines.some((text) => text.length > MAX_LINE_CHARACTERS))
      throw new DataError(`has a line of over ${byteSize(MAX_LINE_CHARACTERS)}, which is the limit`);
    pending = last ? '' : (lines.pop() ?? '');
    yield lines;
  }
}

const holdsCells = (text: string) => /[^\s,;|"]/.test(text);
const endsInsideQuotes = (text: string) => text.includes('"') && [...text.matchAll(QUOTED_CELL)].at(-1)?.[1] === '';

/** Whether a line can go on with an open cell: its first lone quote, if it has one, is at a cell's end. */
function continuesCell(text: string): boolean {
  const unescaped = text.replaceAll('""', '');
  return !unescaped.includes('"') || /^[^"]*" *([,;\t|]|$)/.test(unescaped);
}

/**
 * The lines that hold more than separators, without holding the file. Lines within one quoted cell are joined. A quote
 * that is never closed as a cell's quote is, is a stray one and joins nothing.
 */
export function* textLines(bytes: Bytes): Generator<Line> {
  let line = 0;
  let open: Line[] = [];
  let openCharacters = 0;
  for (const batch of lineBatches(bytes)) {
    for (const text of batch) {
      line++;
      if (open.length > 0 && (openCharacters > MAX_LINE_CHARACTERS || !continuesCell(text)))
        yield* open.splice(0).filter((each) => holdsCells(each.text));
      const [first] = open;
      if (first) {
        open.push({ text, line });
        openCharacters += text.length + 1;
        if (endsInsideQuotes(`"${text}`)) continue;
        yield { text: open.map((each) => each.text).join('\n'), line: first.line };
        open = [];
      } else if (endsInsideQuotes(text) && !COMMENT.test(text)) {
        open = [{ text, line }];
        openCharacters = text.length;
      } else if (holdsCells(text)) {
        yield { text, line };
      }
    }
  }
  yield* open.filter((each) => holdsCells(each.text));
}

export function commonest<T>(values: readonly T[]): T | undefined {
  const counts = new Map<T, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  const most = Math.max(...counts.values());
  // Of equals the later wins, since titles come first.
  return values.findLast((value) => counts.get(value) === most);
}

/** The first lines of a file, from which its form is told. */
export function headLines(bytes: Bytes): string[] {
  const head: string[] = [];
  for (const { text } of textLines(bytes)) if (head.push(text) === SAMPLED_LINES) break;
  return head;
}

/** The first of `candidates` that parts most of the lines; undefined where there is one column. */
export function delimiterAmong(lines: readonly string[], candidates: readonly Delimiter[]): Delimiter | undefined {
  // Titles and notes stand above the rows, so the lower half decides.
  const lower = lines.slice(lines.length >> 1).map((text) => text.replace(QUOTED_CELL, 'cell'));
  const partsMost = (delimiter: Delimiter) =>
    lower.filter((text) => splitLine(text, delimiter).length > 1).length * 2 > lower.length;
  return candidates.find(partsMost);
}

export function* rowsOf(bytes: Bytes, delimiter: Delimiter | undefined): Generator<TableRow> {
  for (const { text, line } of textLines(bytes)) {
    // Excel's `sep=;` is no row.
    if (/^"?sep=.?"?$/i.test(text)) continue;
    const comment = COMMENT.test(text);
    yield { cells: splitLine(comment ? text.replace(/^\s*#+/, '') : text, delimiter), line, comment };
  }
}
