// Finds the header and the rows of a table of names, below any titles and notes.
import { DataError, within } from '../../errors.js';
import { itemAt, range } from '../../lists.js';
import { memoryBytes } from '../bytes.js';
import { readText } from '../text.js';
import { hasExtension, isInteger, isNumber, isWordNetId, LABEL_HEADING, NAME_HEADING } from './cells.js';
import { findHeader, type HeaderClues } from './header.js';
import { commonest, delimiterAmong, headLines, rowsOf, type TableRow } from './rows.js';

const MAX_CELL_CHARACTERS = 4096;
const SAMPLED_ROWS = 200;
export const HEADER_WITHIN_ROWS = 20;

export interface NameLayout {
  header?: string[];
  rows: TableRow[];
  /** The columns that are not empty. */
  columns: number[];
}

/** Without a delimiter a name may hold spaces, so it ends at its extension, or before a last word that is a label. */
function splitAtSpace(text: string, isKnown: (name: string) => boolean): string[] {
  const words = text.split(/\s+/);
  // The usual line comes first, because a search for an unknown name builds large indices.
  const [first = '', second = ''] = words;
  if (words.length === 2 && isInteger(second) && hasExtension(first) && isKnown(first)) return words;
  if (words.length === 1 || isKnown(text)) return [text];
  if (words.every(isNumber)) return words;
  // A label may also stand before a path.
  const [, number, path = ''] = /^(\S+)\s+(.+)$/.exec(text) ?? [];
  if (hasExtension(text)) return number && isNumber(number) && isKnown(path) ? [number, path] : [text];
  const [, name, label] =
    /^(.*?\S\.[a-z]\w{1,7})\s+(.+)$/i.exec(text) ??
    /^(.*\S)\s+(-?\d+|n\d{8})$/i.exec(text) ??
    /^(\S+)\s+(\S+)$/.exec(text) ??
    [];
  if (!name || !label) return words.slice(1).every(isNumber) ? words : [text];
  const parts = label.split(/\s+/);
  return parts.every(isNumber) ? [name, ...parts] : [name, label];
}

/** The rows of a table whose cells may be names of files, or only the first `most`. */
export function readRows(path: string, what: string, isKnown: (name: string) => boolean, most = Infinity): TableRow[] {
  const bytes = memoryBytes(Buffer.from(readText(path, what)));
  return within(path, () => {
    const head = headLines(bytes);
    const found = delimiterAmong(head, ['\t', ';', ',', '|']);
    // Names may hold a comma themselves.
    const lastName = (head.at(-1) ?? '').trim().replace(/ +\d+$/, '');
    const isOneName = found !== '\t' && !/[,;|].*[\\/]/.test(lastName) && isKnown(lastName);
    const delimiter = isOneName ? undefined : found;
    const rows = [];
    for (const row of rowsOf(bytes, delimiter)) {
      if ((!row.comment || isKnown(`#${row.cells[0]}`)) && rows.push(row) >= most) break;
    }
    return rows.map(({ cells, line, comment }) => {
      if (cells.some((cell) => cell.length > MAX_CELL_CHARACTERS))
        throw new DataError(`line ${line} has a cell of over ${MAX_CELL_CHARACTERS} characters, which is the limit`);
      if (comment) cells[0] = `#${cells[0]}`;
      return { line, cells: cells.length > 1 ? cells : splitAtSpace(cells.join().replace('\t', ' '), isKnown) };
    });
  });
}

/** Names of one series, such as img_001 and img_002, have the same pattern. */
const patternOf = ({ cells: [name = ''] }: TableRow) => name.replace(/\d+/g, '0').toLowerCase();

/** What the table's `last` rows say of those at its `top`. */
function cluesOf(top: TableRow[], last: TableRow[], isName: (cell: string) => boolean): HeaderClues {
  const width = commonest(last.map(({ cells }) => cells.length)) ?? 1;
  const pattern = patternOf(itemAt(last, -1));
  const fitsPattern = (row: TableRow) => patternOf(row) === pattern || row.cells.some(isNumber);
  const isRecord = ({ cells }: TableRow) => cells.some(isName) && !cells.some((cell) => NAME_HEADING.test(cell));
  // A column of words has no pattern that would tell it from a title.
  const isWordList = width === 1 && !top.some(isRecord) && !last.every(fitsPattern);
  const isNameOrClass = (cell: string) => isName(cell) || (width > 1 && isWordNetId(cell));
  return {
    width,
    isRecord,
    isKnownHeader: (cells) =>
      (cells.length > 1 || width === 1) && cells.some((cell) => NAME_HEADING.test(cell) || LABEL_HEADING.test(cell)),
    mayBeRecord: (row) =>
      row.cells.length >= width && (isWordList || fitsPattern(row) || row.cells.some(isNameOrClass)),
  };
}

export function readNameLayout(path: string, what: string, isKnown: (name: string) => boolean): NameLayout {
  const all = readRows(path, what, isKnown);
  const last = all.at(-1);
  if (!last) throw new DataError(`${what} ${path} is empty.`);
  const isName = (cell: string) => hasExtension(cell) || (cell !== '' && isKnown(cell));
  if (all.length === 1 && last.cells.every((cell) => isName(cell) && !isInteger(cell)))
    return { rows: last.cells.map((name) => ({ cells: [name], line: last.line })), columns: [0] };

  const top = all.slice(0, HEADER_WITHIN_ROWS);
  const clues = cluesOf(top, all.slice(-SAMPLED_ROWS), isName);
  const { start, header } = findHeader(top, clues);
  const rows = all.slice(start);
  if (rows.length === 0) throw new DataError(`${what} ${path} has a header and no rows.`);
  const columns = range(0, clues.width - 1).filter((column) => rows.some(({ cells }) => cells[column]));
  return { header: header && header.length >= clues.width ? header : undefined, rows, columns };
}
