// Finds a table's header and its first record, below any titles and notes.
import { isClockName } from './clock.js';
import type { TableRow } from './rows.js';

const UNIT = /^([[(].*[\])]|[munµk]?[vas]|g|m\/s.*|hz|counts?|sec(onds?)?|hh?:mm.*|pa|%|-|)$/i;

/** What a reader knows of its own kind of table. */
export interface HeaderClues {
  /** How many columns the records have. */
  width: number;
  /** Whether a row has headings that the reader knows. */
  isKnownHeader?(cells: readonly string[]): boolean;
  /** Whether a row is certainly a record. The header is above it. */
  isRecord?(row: TableRow): boolean;
  /** The weaker test that finds the first record where no header is known. */
  mayBeRecord(row: TableRow, index: number): boolean;
  /** A row that heads these columns is a header, though others have no heading. */
  mainColumns?: readonly number[];
}

const filledCount = (cells: readonly string[]) => cells.filter(Boolean).length;

/** pandas heads unnamed columns 0, 1, 2. */
export const countsColumns = (cells: readonly string[]): boolean => cells.every((cell, i) => cell === String(i));

/** A spreadsheet pads a title with empty cells, and pandas leaves the heading of its row numbers empty. */
export function couldBeHeader(cells: readonly string[], width: number, mainColumns: readonly number[] = []): boolean {
  if (mainColumns.length > 1 && mainColumns.every((column) => column === 0 || cells[column])) return true;
  return cells.length >= width && filledCount(cells) >= width - 1 && (width === 1 || cells.slice(1).some(Boolean));
}

/** Units cannot all be listed, but a clock's heading above one that is none also gives them away. */
function isUnits(row: readonly string[], above: readonly string[]): boolean {
  const hasClock = (cells: readonly string[]) => cells.some((cell) => isClockName(cell) && !UNIT.test(cell));
  const mostly = row.filter((cell) => UNIT.test(cell)).length * 2 > row.length;
  return mostly || (hasClock(above) && !hasClock(row) && UNIT.test(row[0] ?? ''));
}

/** `rows` are the table's first. `start` is how many of them come before the records. */
export function findHeader(
  rows: readonly TableRow[],
  { width, isKnownHeader, isRecord, mayBeRecord, mainColumns }: HeaderClues,
): { start: number; header?: string[]; units?: string[] } {
  const [corner, ...numbers] = rows[0]?.cells ?? [];
  if (corner === '' && numbers.length > 0 && countsColumns(numbers)) return { start: 1, header: [corner, ...numbers] };

  let known: string[] | undefined;
  let belowKnown = 0;
  for (const [index, row] of rows.entries()) {
    if (isRecord?.(row)) break;
    // A title such as "Labels" may be a known heading too, but the header is fuller.
    if (!isKnownHeader?.(row.cells) || filledCount(row.cells) <= filledCount(known ?? [])) continue;
    known = row.cells;
    belowKnown = index + 1;
  }
  if (known && width > 1) return { start: belowKnown, header: known };

  const firstRecord = rows.findIndex((row, index) => index >= belowKnown && mayBeRecord(row, index));
  const start = Math.max(firstRecord, belowKnown);
  if (known) return { start, header: known };
  const [last, before] = rows
    .slice(0, start)
    .filter(({ cells }) => couldBeHeader(cells, width, mainColumns))
    .map(({ cells }) => cells.map((cell) => cell.replace(/^'(.*)'$/, '$1')))
    .reverse();
  return last && before && isUnits(last, before) ? { start, header: before, units: last } : { start, header: last };
}
