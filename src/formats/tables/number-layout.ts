// Finds a table's form from its first lines: its delimiter, its header, where its values start, and what each column holds.
import { DataError, UsageError } from '../../errors.js';
import { range } from '../../lists.js';
import type { Bytes } from '../bytes.js';
import { type Decimal, isMissing, isNumber, isText } from './cells.js';
import { isMoment } from './dates.js';
import { couldBeHeader, countsColumns, findHeader, type HeaderClues } from './header.js';
import { commonest, type Delimiter, delimiterAmong, headLines, rowsOf, splitLine, type TableRow } from './rows.js';

const SAMPLED_ROWS = 200;
const SUMMARY =
  /^((grand |sub)?totals?|sums?|mean|average|avg|median|min(imum)?|max(imum)?|std\.?( ?dev\.?)?|stdev|count)\W*$/i;

/** `moments` are dates or times. */
export type Content = 'numbers' | 'moments' | 'text' | 'empty';

export interface Column {
  index: number;
  /** Its index, where there is no header. */
  name: string;
  /** From a row of units below the header. */
  unit: string;
  holds: Content;
}

export interface NumberLayout {
  delimiter?: Delimiter;
  columns: Column[];
  named: boolean;
  /** The first rows of values. */
  head: [TableRow, ...TableRow[]];
}

function delimiterOf(bytes: Bytes, decimal: Decimal | undefined): Delimiter | undefined {
  const head = headLines(bytes);
  const rows = head.filter((text) => /^\s*[+-]?\d/.test(text));
  // In a short file, a footer could outvote the rows.
  const voters = rows.length * 4 > head.length ? rows : head;
  const delimiter = delimiterAmong(voters, decimal === 'comma' ? ['\t', ';', '|', ' '] : ['\t', ';', ',', '|', ' ']);
  const [first] = rows;
  if (delimiter !== ',' || !first || !rows.every((text) => /^\s*[+-]?\d+(,\d+(e[+-]?\d+)?)?\s*$/i.test(text)))
    return delimiter;
  // Lines such as 0,25 are two columns, or one with a decimal comma.
  const header = head[head.indexOf(first) - 1];
  if (header !== undefined ? splitLine(header, ',').length === 1 : rows.some((text) => /,0\d|^\s*-0,/.test(text)))
    return undefined;
  if (header !== undefined || decimal) return delimiter;
  throw new UsageError(
    `has lines such as "${first}", which could be two columns or one with a decimal comma. Add a header, or set the reader's decimal to point or comma.`,
  );
}

const isValue = (cell = '') => isNumber(cell) || isMoment(cell);

/**
 * Whether a row reads like the end of an export, such as "Total,12,13" or "End of data". `first` is what the first
 * column holds. Such rows are a footer only where no row of values follows them.
 */
export function isFooterLike(cells: readonly string[], first: Content): boolean {
  const [cell = ''] = cells;
  if (first === 'numbers' || first === 'moments') return isText(cell) && !isMoment(cell);
  return SUMMARY.test(cell) || (cells.some(isText) && !cells.some(isValue));
}

/** The rows that show what the table's body is like: not its title and header above, nor a footer below. */
function bodyOf(rows: readonly TableRow[]): TableRow[] {
  const plain = rows.filter(({ comment }) => !comment);
  const led = plain.filter(({ cells }) => isValue(cells[0]));
  const first = led.length * 4 > plain.length ? 'numbers' : 'text';
  const end = plain.findLastIndex(({ cells }) => !isFooterLike(cells, first)) + 1;
  const body = plain.slice(0, end);
  return body.slice(body.length >> 1);
}

function contentOf(rows: readonly TableRow[], column: number): Content {
  const cells = rows.map(({ cells }) => cells[column] ?? '').filter((cell) => !isMissing(cell));
  if (cells.length === 0) return 'empty';
  if (cells.filter(isNumber).length * 2 >= cells.length) return 'numbers';
  return cells.filter(isMoment).length * 2 > cells.length ? 'moments' : 'text';
}

/** What the rows of the table's `body` say of the rows above them. */
function cluesOf(rows: readonly TableRow[], body: readonly TableRow[]): HeaderClues {
  const lengths = body.map(({ cells }) => cells.length);
  const contents = range(0, Math.max(0, ...lengths) - 1).map((column) => contentOf(body, column));
  const numeric = [...contents.keys()].filter((column) => contents[column] === 'numbers');
  // A spreadsheet may pad every row with empty cells.
  const width = Math.min(commonest(lengths) ?? 0, contents.findLastIndex((content) => content !== 'empty') + 1);
  const numbersIn = ({ cells, comment }: TableRow) =>
    comment || cells.length <= (numeric.at(-1) ?? 0) ? 0 : numeric.filter((column) => isNumber(cells[column])).length;
  const isValues = (row: TableRow) => numbersIn(row) > 0 && !numeric.some((at) => isText(row.cells[at]));
  if (!rows.some(isValues)) throw new DataError('holds no row of numbers');
  const hasFractions = rows.some(({ cells }) => /[.,]/.test(cells.join(' ')));
  const isLedByValue = ({ cells }: TableRow) => contents[0] !== 'text' && isValue(cells[0]);
  const isFlawed = (row: TableRow) =>
    !row.comment && row.cells.length >= width && (numbersIn(row) * 2 >= numeric.length || isLedByValue(row));
  const mayBeRecord = (row: TableRow, index: number) => {
    if (index === 0 && hasFractions && countsColumns(row.cells)) return false;
    if (isValues(row)) return true;
    // Between a header and the values, rows with bad cells stay, to be refused with their line.
    const firstValues = rows.findIndex((other, at) => at > index && isValues(other));
    const hasHeaderAbove = rows.slice(0, index).some(({ cells }) => couldBeHeader(cells, width));
    return hasHeaderAbove && rows.slice(index, firstValues).every(isFlawed);
  };
  return { width, mainColumns: numeric, mayBeRecord };
}

/** A column that is empty in the first rows may fill later, so the whole file is searched for its first cell. */
function classifyEmptyColumns(bytes: Bytes, { delimiter, columns, head: [first] }: NumberLayout): void {
  let empty = columns.filter(({ holds }) => holds === 'empty');
  if (empty.length === 0) return;
  for (const { cells, line, comment } of rowsOf(bytes, delimiter)) {
    if (comment || line < first.line || !empty.some(({ index }) => cells[index])) continue;
    if (isFooterLike(cells, columns[0]?.holds ?? 'text')) continue;
    for (const column of empty) column.holds = contentOf([{ cells, line }], column.index);
    empty = empty.filter(({ holds }) => holds === 'empty');
    if (empty.length === 0) return;
  }
}

export function layoutOf(bytes: Bytes, decimal: Decimal | undefined): NumberLayout {
  const delimiter = delimiterOf(bytes, decimal);
  const rows: TableRow[] = [];
  for (const row of rowsOf(bytes, delimiter)) if (rows.push(row) === SAMPLED_ROWS) break;
  const body = bodyOf(rows);
  const { start, header, units } = findHeader(rows, cluesOf(rows, body));
  const last = body.at(-1)?.line ?? 0;
  const [first, ...rest] = rows.slice(start).filter(({ comment, line }) => !comment && line <= last);
  if (!first) throw new DataError('holds no row of numbers');
  const head: NumberLayout['head'] = [first, ...rest];

  const filled = (cells: readonly string[] = []) => cells.findLastIndex(Boolean) + 1;
  const usual = commonest(body.map(({ cells }) => cells.length)) ?? 0;
  const width = Math.max(filled(header), Math.min(usual, Math.max(...head.map(({ cells }) => filled(cells)))));
  const columns = range(0, width - 1).map((index) => ({
    index,
    name: header?.[index] ?? String(index),
    unit: units?.[index] ?? '',
    holds: contentOf(head, index),
  }));
  // Values that are all shifted against their headings would get the wrong names.
  if (columns.slice(usual).some(({ holds }) => holds === 'numbers'))
    throw new DataError(`has ${width} headings, and most rows have ${usual} cells`);
  const layout = { delimiter, columns, named: header !== undefined, head };
  classifyEmptyColumns(bytes, layout);
  return layout;
}
