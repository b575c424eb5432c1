// A table of numbers: finds where its values start, what its columns are called, and how it writes decimals.
import { DataError, suggest, UsageError } from '../errors.js';
import { bytesOf, viewAs } from '../tensor/dtype.js';
import type { Bytes } from './bytes.js';
import type { Spool } from './spool.js';
import { type StoredArray, storedArray } from './stored-array.js';
import { commonest, type Delimiter, findDelimiter, type Row, rowsOf, splitLine } from './table.js';

const SAMPLED_ROWS = 200;
const VALUES_A_CHUNK = 1 << 16;

const MISSING = /^([+-]?nan|n\/?a|#n\/a|null|none|-|[+-]?inf(inity)?)?$/i;
const NUMBER_LIKE = /^[+\-\u2212]?(\d[\d.,'\u00a0\u202f ]*|[.,]\d+)(e[+-]?\d+)?$/i;
const PLAIN = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
/** 1,234 and 1.234 could each be a decimal or a thousand. */
const EITHER = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;
const UNIT = /^([[(].*[\])]|[munµk]?[vas]|g|m\/s.*|hz|counts?|sec(onds?)?|hh?:mm.*|pa|%|-|)$/i;
/** A lone T may be the transverse component, so it is a clock only in the first column. */
const CLOCK =
  /^(|unnamed: 0|#|t|ts|elapsed|idx|index|samples?|seconds?|secs?|ms|date.*|(elapsed |unix |utc )?time(stamp|s)?)([ _]*[[(#].*|[ _](m?s|sec(onds)?|[uµn]s|utc|no|number|index|id|interval))?$/i;

export type Decimal = 'point' | 'comma';

export interface NumberTable {
  /** Each column's name; its index where there is no header. */
  names: string[];
  named: boolean;
  /** The columns to take where none is asked for. A clock or a row counter is not among them. */
  valueColumns(): number[];
  columnOf(nameOrIndex: string | number): number;
  /** [row, column]. An empty cell is NaN. */
  read(columns: readonly number[], spool: Spool): Promise<StoredArray>;
}

const isNumber = (cell = '') => NUMBER_LIKE.test(cell);

function delimiterOf(bytes: Bytes, decimal: Decimal | undefined): Delimiter | undefined {
  const { delimiter, head } = findDelimiter(
    bytes,
    decimal === 'comma' ? ['\t', ';', '|', ' '] : ['\t', ';', ',', '|', ' '],
  );
  if (delimiter !== ',') return delimiter;
  const rows = head.filter((text) => /^\s*[+-]?\d/.test(text));
  if (rows.length === 0 || !rows.every((text) => /^\s*[+-]?\d+(,\d+(e[+-]?\d+)?)?\s*$/i.test(text))) return delimiter;
  // Lines such as 0,25 are two columns, or one with a decimal comma.
  const header = head[head.indexOf(rows[0]!) - 1];
  if (header !== undefined ? splitLine(header, ',').length === 1 : rows.some((text) => /,0\d|^\s*-0,/.test(text)))
    return undefined;
  if (header !== undefined || decimal) return delimiter;
  throw new UsageError(
    `has lines such as "${rows[0]}", which could be two columns or one with a decimal comma. Add a header, or set the reader's decimal to point or comma.`,
  );
}

function decimalOf(rows: readonly Row[], columns: readonly number[]): Decimal {
  const cells = rows
    .flatMap(({ cells, line }) => columns.map((column) => ({ cell: cells[column] ?? '', line })))
    .filter(({ cell }) => isNumber(cell));
  const telling = cells.find(({ cell }) => /[.,]/.test(cell) && !EITHER.test(cell))?.cell;
  if (telling) {
    const [last, ...earlier] = telling.match(/[.,]/g)!.reverse();
    return (last === ',') !== earlier.includes(last!) ? 'comma' : 'point';
  }
  const unclear = cells.find(({ cell }) => cell.includes(','));
  if (!unclear) return 'point';
  throw new UsageError(
    `line ${unclear.line}: "${unclear.cell}" could be a decimal or a thousand. Set the reader's decimal to point or comma.`,
  );
}

function parseNumber(cell: string, decimal: Decimal): number | undefined {
  if (decimal === 'point' && PLAIN.test(cell)) return Number(cell);
  if (MISSING.test(cell)) return Number.NaN;
  const swapped = decimal === 'comma' ? cell.replace(/[.,]/g, (mark) => (mark === ',' ? '.' : ',')) : cell;
  const text = swapped.replace('\u2212', '-');
  const plain = /^[+-]?\d{1,3}([,'\u00a0\u202f ]\d{3})+(\.\d*)?$/.test(text) ? text.replace(/[^\d.+-]/g, '') : text;
  return PLAIN.test(plain) ? Number(plain) : undefined;
}

/** How many rows come before the values, and which of them is the header. */
function findHeader(
  rows: ReturnType<typeof headOf>,
  width: number,
  numeric: readonly number[],
): { start: number; header?: string[] } {
  const full = ({ cells }: Row) => cells.length >= width;
  const numbers = ({ cells }: Row) => numeric.filter((column) => isNumber(cells[column])).length;
  const isValues = (row: (typeof rows)[number]) =>
    !row.comment &&
    full(row) &&
    numbers(row) > 0 &&
    numeric.every((column) => isNumber(row.cells[column]) || MISSING.test(row.cells[column]!));
  let start = rows.findIndex(isValues);
  if (start < 0) throw new DataError('holds no row of numbers');
  // pandas heads unnamed columns 0, 1, 2.
  const { cells: first } = rows[start]!;
  const counts = first.slice(first[0] === '' ? 1 : 0).every((cell, i) => cell === String(i));
  if (start === 0 && counts && (first[0] === '' || rows.slice(1).some(({ cells }) => /[.,]/.test(cells.join(' ')))))
    return { start: 1, header: first };

  const isHeader = (row: Row) =>
    full(row) && row.cells.filter(Boolean).length >= Math.max(width - 1, Math.min(width, 2));
  // A row of values with a bad cell is no header: it stays, to be refused with its line.
  const above = rows[start - 1];
  if (
    above &&
    !above.comment &&
    numbers(above) * 2 >= numeric.length &&
    numbers(above) > 0 &&
    full(above) &&
    rows.slice(0, start - 1).some(isHeader)
  )
    start--;
  const headers = rows
    .slice(0, start)
    .filter(isHeader)
    .map(({ cells }) => cells.map((cell) => cell.replace(/^'(.*)'$/, '$1')));
  const [last, before] = [headers.at(-1), headers.at(-2)];
  return { start, header: before && isUnits(last!, before) ? before : last };
}

/** Units cannot all be listed, but a clock's heading above one that is none also gives them away. */
function isUnits(row: readonly string[], above: readonly string[]): boolean {
  const hasClock = (cells: readonly string[]) => cells.some((cell) => CLOCK.test(cell) && !UNIT.test(cell));
  return (
    row.filter((cell) => UNIT.test(cell)).length * 2 > row.length ||
    (hasClock(above) && !hasClock(row) && UNIT.test(row[0]!))
  );
}

/** Follows a clock from row to row, and tells where it first steps back, or much further than it usually does. */
function jumpFinder(head: readonly number[]): (time: number) => boolean {
  const steps = head.map((time, i) => time - head[i - 1]!).filter((step) => step > 0);
  let usual = steps.sort((a, b) => a - b)[steps.length >> 1] ?? Number.NaN;
  let last = Number.NaN;
  return (time) => {
    const jumps = time - last > 1.75 * usual || last - time > usual;
    if (jumps) usual = Number.NaN;
    last = time;
    return jumps;
  };
}

function headOf(bytes: Bytes, delimiter: Delimiter | undefined) {
  const rows: (Row & { comment: boolean })[] = [];
  for (const row of rowsOf(bytes, delimiter)) if (rows.push(row) === SAMPLED_ROWS) break;
  return rows;
}

export function openNumberTable(bytes: Bytes, statedDecimal?: Decimal, warn?: (message: string) => void): NumberTable {
  const delimiter = delimiterOf(bytes, statedDecimal);
  const rows = headOf(bytes, delimiter);
  const lower = rows.slice(rows.length >> 1).filter(({ comment }) => !comment);
  const cellCount = commonest(lower.map(({ cells }) => cells.length)) ?? 0;
  // A spreadsheet may pad every row with empty cells.
  const width = Math.min(cellCount, Math.max(0, ...rows.map(({ cells }) => cells.findLastIndex(Boolean) + 1)));
  const all = Array.from({ length: width }, (_, column) => column);
  const isText = (cell = '') => !isNumber(cell) && !MISSING.test(cell);
  const numeric = all.filter((column) => lower.filter(({ cells }) => isText(cells[column])).length * 2 < lower.length);
  const { start, header } = findHeader(rows, width, numeric);
  const names = all.map((column) => header?.[column] ?? String(column));

  const isClock = (column: number) => CLOCK.test(names[column]!) && !(column > 0 && names[column] === 'T');

  function* values(columns: readonly number[]): Generator<Uint8Array> {
    const decimal = statedDecimal ?? decimalOf(rows.slice(start), columns);
    const capacity = Math.ceil(VALUES_A_CHUNK / columns.length) * columns.length;
    const clock = warn && header ? numeric.find((column) => isClock(column) && !columns.includes(column)) : undefined;
    const timeOf = (cells: string[]) => parseNumber(cells[clock!] ?? '', decimal) ?? Number.NaN;
    const jumps = clock === undefined ? undefined : jumpFinder(rows.slice(start).map(({ cells }) => timeOf(cells)));
    let [chunk, filled, previous] = [new Float64Array(capacity), 0, 0];
    for (const { cells, line, comment } of rowsOf(bytes, delimiter)) {
      const skipped = line - previous - 1;
      previous = line;
      if (comment || line < rows[start]!.line) continue;
      if (width === 1 && skipped > 0 && line > rows[start]!.line)
        warn?.('has blank lines among its values, which are passed over; where a value is missing, write NaN');
      if (cells.length < width || cells.findLastIndex(Boolean) >= width)
        throw new DataError(`line ${line} has ${cells.length} cells where the others have ${width}`);
      if (jumps?.(timeOf(cells)))
        warn!(
          `its column "${names[clock!]}" jumps at line ${line}, and the rows are taken as evenly spaced; mark missing rows with NaN`,
        );
      for (const column of columns) {
        const value = parseNumber(cells[column]!, decimal);
        if (value === undefined)
          throw new DataError(
            `line ${line}: "${cells[column]!.slice(0, 40)}" in the column ${names[column]} is not a number with a decimal ${decimal}`,
          );
        chunk[filled++] = value;
      }
      if (filled < capacity) continue;
      yield bytesOf(chunk);
      [chunk, filled] = [new Float64Array(capacity), 0];
    }
    yield bytesOf(chunk.subarray(0, filled));
  }

  return {
    names,
    named: header !== undefined,
    valueColumns() {
      const clockless = all.filter((column) => !header || !isClock(column));
      const firsts = rows.slice(start).map(({ cells }) => parseNumber(cells[0]!, 'point') ?? Number.NaN);
      const step = firsts[1]! - firsts[0]!;
      if (
        width > 1 &&
        clockless[0] === 0 &&
        firsts.length > 8 &&
        step > 0 &&
        firsts.every((value, i) => Math.abs(value - firsts[0]! - i * step) < step / 2)
      ) {
        warn?.(
          "has a first column that rises evenly, like a clock, and is taken as values; the reader's columns option chooses",
        );
      }
      return clockless.length > 0 ? clockless : all;
    },
    columnOf(wanted) {
      const index = names.findIndex((name) => name.toLowerCase() === String(wanted).trim().toLowerCase());
      const column = index >= 0 ? index : /^-?\d+$/.test(String(wanted)) ? all.at(Number(wanted)) : undefined;
      if (column === undefined)
        throw new DataError(`has no column "${wanted}". ${suggest(String(wanted), names.slice(0, 50))}`);
      return column;
    },
    async read(columns, spool) {
      const text = columns.find((column) => !numeric.includes(column));
      if (text !== undefined) {
        throw new DataError(
          `has text in the column ${names[text]}, such as "${lower.at(-1)!.cells[text]}". Choose among ${numeric
            .slice(0, 20)
            .map((column) => names[column])
            .join(', ')} with the reader's columns option. Labels in a column must be numbers.`,
        );
      }
      const spooled = await spool(() => values(columns));
      return storedArray('float64', [spooled.size / 8 / columns.length, columns.length], (first, count) =>
        viewAs('float64', spooled.read(first * 8, count * 8)),
      );
    },
  };
}
