// Finds the header and the rows of a table of names, below any titles and notes.
import { DataError, within } from '../../errors.js';
import { memoryBytes } from '../bytes.js';
import { readText } from '../text.js';
import { hasExtension, isInteger, isNumber, isWordNetId, LABEL_HEADING, NAME_HEADING } from './cells.js';
import { commonest, delimiterAmong, headLines, rowsOf, type TableRow } from './rows.js';

const MAX_CELL_CHARACTERS = 4096;
const HEADER_WITHIN_ROWS = 20;

export interface Layout {
  header?: string[];
  rows: TableRow[];
  /** The columns that are not empty. */
  columns: number[];
}

/** Without a delimiter a name may hold spaces, so it ends at its extension, or before a last word that is a label. */
function splitAtSpace(text: string, isKnown: (name: string) => boolean): string[] {
  const words = text.split(/\s+/);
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
    const delimiter =
      found !== '\t' && !/[\\/]/.test(lastName.replace(/^[^,;|]*/, '')) && isKnown(lastName) ? undefined : found;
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

export function readLayout(path: string, what: string, isKnown: (name: string) => boolean): Layout {
  const all = readRows(path, what, isKnown);
  const last = all.at(-1);
  if (!last) throw new DataError(`${what} ${path} is empty.`);
  const isName = (cell: string) => hasExtension(cell) || (cell !== '' && isKnown(cell));
  if (all.length === 1 && last.cells.every((cell) => isName(cell) && !isInteger(cell)))
    return { rows: last.cells.map((name) => ({ cells: [name], line: last.line })), columns: [0] };

  const top = all.slice(0, HEADER_WITHIN_ROWS);
  const width = commonest(all.slice(-200).map(({ cells }) => cells.length)) ?? last.cells.length;
  const firstNamed = top.findIndex(({ cells }) => cells.some(isName) && !cells.some((cell) => NAME_HEADING.test(cell)));
  const isHeader = ({ cells }: TableRow) =>
    cells.some((cell) => NAME_HEADING.test(cell) || LABEL_HEADING.test(cell)) && (cells.length > 1 || width === 1);
  // pandas numbers columns that have no names, and leaves the heading of its row numbers empty.
  const numbered = width > 1 && top[0]?.cells.every((cell, column) => cell === (column ? String(column - 1) : ''));
  const headerAt = numbered ? 0 : top.slice(0, firstNamed < 0 ? undefined : firstNamed).findLastIndex(isHeader);
  const shape = ([text = '']: string[]) => text.replace(/\d+/g, '0').toLowerCase();
  // A column of words has no shape that would tell it from a title.
  const wordsAlone =
    width === 1 &&
    firstNamed < 0 &&
    !all.slice(-200).every(({ cells }) => shape(cells) === shape(last.cells) || cells.some(isNumber));
  const isData = ({ cells }: TableRow) =>
    cells.length >= width &&
    (wordsAlone ||
      cells.some((cell) => isName(cell) || isNumber(cell)) ||
      shape(cells) === shape(last.cells) ||
      (width > 1 && cells.some(isWordNetId)));
  const start = Math.max(
    top.findIndex((row, i) => i > headerAt && isData(row)),
    headerAt + 1,
  );
  const rows = all.slice(headerAt >= 0 && width > 1 ? headerAt + 1 : start);
  if (rows.length === 0) throw new DataError(`${what} ${path} has a header and no rows.`);
  const above = all[headerAt >= 0 ? headerAt : start - 1]?.cells;
  // A spreadsheet pads a title with empty cells.
  const isTitle = headerAt < 0 && width > 1 && !above?.slice(1).some(Boolean);
  const columns = [...Array(width).keys()].filter((column) => rows.some(({ cells }) => cells[column]));
  return { header: above && above.length >= width && !isTitle ? above : undefined, rows, columns };
}
