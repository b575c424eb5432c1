// A table of numbers, with its clock and its labels.
import { DataError, suggest, UsageError } from '../../errors.js';
import { some } from '../../wording.js';
import type { Bytes } from '../bytes.js';
import type { Spool } from '../spool.js';
import { arrayLabels, columnsOf, flatArray, type StoredArray } from '../stored-array.js';
import type { StoredLabels } from '../written-labels.js';
import { columnCalled, type Decimal, decimalAmong, isDecoratedNumber, isNumber, parseNumber } from './cells.js';
import {
  type ClockRate,
  type ClockSteps,
  isClockName,
  isCounterName,
  rateOfClock,
  risesEvenly,
  unitOf,
  usualStep,
} from './clock.js';
import { momentReader } from './dates.js';
import type { ClockGap } from './gaps.js';
import { type Column, layoutOf, type NumberLayout } from './number-layout.js';
import { splitFindings, type ValueRequest, valueChunks, valueRows } from './number-values.js';
import type { TableRow } from './rows.js';

/** The rate comes from this many rows, so that a look at a long table stays short. */
const CLOCK_ROWS = 10_000;

type Warn = (message: string) => void;
type TimeReader = (cells: readonly string[]) => number;

export interface TableClock {
  column: Column;
  /** Undefined for a row counter, and for a clock whose unit is not known. */
  rate?: ClockRate;
  steps: ClockSteps;
  /** Gives a function that reads each row's time, in order. */
  reader(): TimeReader;
}

const quoted = (columns: readonly Column[]) =>
  some(
    columns.map(({ name, index }) => `"${name || index}"`),
    8,
  );

export class NumberTable {
  readonly #layout: NumberLayout;

  constructor(
    private readonly bytes: Bytes,
    private readonly decimal?: Decimal,
  ) {
    this.#layout = layoutOf(bytes, decimal);
  }

  get columns(): readonly Column[] {
    return this.#layout.columns;
  }

  get named(): boolean {
    return this.#layout.named;
  }

  #isClock({ name, index, holds }: Column): boolean {
    if (holds === 'moments') return true;
    return this.named && holds === 'numbers' && isClockName(name) && !(index > 0 && name === 'T');
  }

  clockColumns(): Column[] {
    return this.columns.filter((column) => this.#isClock(column));
  }

  /** A column by its name, or by its index from 0 or from the end. */
  columnOf(wanted: string): Column {
    const byName = columnCalled(this.columns, wanted, ({ name }) => name);
    const column = byName ?? (/^-?\d+$/.test(wanted) ? this.columns.at(Number(wanted)) : undefined);
    if (column) return column;
    throw new DataError(
      `has no column "${wanted}". ${suggest(
        wanted,
        this.columns.slice(0, 50).map(({ name }) => name),
      )}`,
    );
  }

  /** The columns to take where none is asked for: all of numbers but a clock or row counter, and the `labels`. */
  valueColumns(labels: readonly Column[], warn: Warn): Column[] {
    const rest = this.columns.filter((column) => !labels.includes(column));
    const holding = (content: string) => rest.filter(({ holds }) => holds === content);
    const leftOut = (columns: Column[], why: string) => {
      if (columns.length > 0)
        warn(
          `the column ${quoted(columns)} ${why} and is left out. To choose columns, set read-signal.columns or read-array.columns`,
        );
    };
    const clockless = holding('numbers').filter((column) => !this.#isClock(column));
    const chosen = clockless.length > 0 ? clockless : holding('numbers');
    if (chosen.length === 0) throw new DataError('has no column of numbers beside its labels');
    for (const column of holding('text')) this.#checkIsNoChannel(column);
    leftOut(holding('text'), 'holds text');
    leftOut(holding('empty'), 'is empty');
    return chosen;
  }

  /** A column of text is left out, which must not befall numbers that are only written oddly. */
  #checkIsNoChannel({ index, name }: Column): void {
    const filled = this.#layout.head.filter(({ cells }) => cells[index]);
    const odd = filled.find(({ cells }) => isDecoratedNumber(cells[index]));
    const numeric = filled.filter(({ cells }) => isDecoratedNumber(cells[index]) || isNumber(cells[index]));
    if (odd && numeric.length * 2 > filled.length)
      throw new DataError([
        `line ${odd.line}: "${odd.cells[index]}" in the column ${name} is not a plain number.`,
        'Write the numbers plainly, or name the other columns with --set read-signal.columns=... or read-array.columns=...',
      ]);
  }

  #firstRows(clock: Column): string[][] {
    const rows: string[][] = [];
    for (const { cells } of valueRows(this.bytes, this.#layout, clock)) if (rows.push(cells) === CLOCK_ROWS) break;
    return rows;
  }

  #numberReader({ index }: Column): TimeReader {
    const head = this.#layout.head.map(({ cells }) => cells[index] ?? '');
    const decimal = this.decimal ?? decimalAmong(head) ?? (head.some((cell) => cell.includes(',')) ? 'comma' : 'point');
    return (cells) => parseNumber(cells[index] ?? '', decimal) ?? Number.NaN;
  }

  /** The first column, where it alone among `columns` rises as a clock does. */
  unnamedClock(columns: readonly Column[]): Column | undefined {
    const [first, ...others] = columns;
    if (first?.index !== 0 || others.length === 0) return undefined;
    const head = this.#layout.head.map(({ cells }) => cells);
    const rises = (column: Column, rows = head) => risesEvenly(rows.map(this.#numberReader(column)));
    const isAlone = rises(first) && !others.every((column) => rises(column));
    // A slow signal may rise through the first few rows.
    return isAlone && rises(first, this.#firstRows(first)) ? first : undefined;
  }

  /** The clock that some of these columns make. A time is preferred to a row counter. */
  clock(clocks: readonly Column[]): TableClock | undefined {
    const numeric = clocks.filter(({ holds }) => holds === 'numbers');
    const moments = clocks.filter(({ holds }) => holds === 'moments');
    const firstCell = ({ index }: Column) => this.#layout.head[0].cells[index] ?? '';
    const time = moments.find((column) => firstCell(column).includes(':'));
    const date = moments.find((column) => !firstCell(column).includes(':'));
    const column = numeric.find(({ name }) => !isCounterName(name)) ?? time ?? date ?? numeric[0];
    if (!column) return undefined;
    // A date and a time of day may stand in columns of their own.
    const parts = date && time && /^[\d:.,]+( ?[ap]m)?$/i.test(firstCell(time)) ? [date, time] : [column];
    const reader = (): TimeReader => {
      if (column.holds === 'numbers') return this.#numberReader(column);
      const read = momentReader();
      return (cells) => read(parts.map(({ index }) => cells[index]).join(' '));
    };

    const times = this.#firstRows(column).map(reader());
    const usual = usualStep(times);
    const unit = column.holds === 'moments' ? 1 : unitOf(`${column.name} ${column.unit}`, Number(times[0]), usual);
    const counts = column.holds === 'numbers' && isCounterName(column.name) && !(usual < 1);
    const rate = unit && !counts && this.#isClock(column) ? rateOfClock(times, unit) : undefined;
    const rowsPerUnit = rate && unit ? rate.rate * unit : rateOfClock(times, 1)?.rate;
    return { column, rate, reader, steps: { usual, mean: rowsPerUnit ? 1 / rowsPerUnit : usual } };
  }

  /** The values as [row, column], where an empty cell is NaN, and the labels of the rows. */
  async read(
    { columns, labels, clock }: { columns: readonly Column[]; labels: readonly Column[]; clock?: TableClock },
    spool: Spool,
    warn: Warn,
  ): Promise<{ array: StoredArray; labels?: StoredLabels; gaps: ClockGap[] }> {
    // One column of labels may hold text. Several give a row of numbers for each sample.
    const [label] = labels.length === 1 ? labels : [];
    const numbers = label ? columns : [...columns, ...labels];
    this.#checkNumeric(numbers);
    const pass: ValueRequest = { columns: numbers, label, decimal: this.#decimalOf([...numbers, ...labels]) };
    if (clock) pass.clock = { ...clock, timeOf: clock.reader() };
    const { values, findings } = splitFindings(await spool(() => valueChunks(this.bytes, this.#layout, pass)));
    findings?.warnings.forEach(warn);
    const gaps = findings?.gaps ?? [];

    const width = numbers.length + (label ? 2 : 0);
    const table = flatArray(values, 0, 'float64', [findings?.rows ?? values.size / 8 / width, width]);
    if (labels.length === 0) return { array: table, gaps };
    const indices = Array.from({ length: width }, (_, column) => column);
    const array = columnsOf(table, indices.slice(0, columns.length));
    const rows = columnsOf(table, indices.slice(columns.length));
    if (!label) return { array, labels: arrayLabels(rows), gaps };
    const read: StoredLabels['read'] = (from, to) => {
      const pairs = rows.slab(0, from, to);
      return Array.from(
        { length: to - from },
        (_, row) => findings?.texts[Number(pairs[row * 2 + 1])] ?? Number(pairs[row * 2]),
      );
    };
    return { array, labels: { count: table.shape[0] ?? 0, read }, gaps };
  }

  #decimalOf(columns: readonly Column[]): Decimal {
    const { head } = this.#layout;
    const cellsOf = ({ cells }: TableRow) => columns.map(({ index }) => cells[index] ?? '');
    const decimal = this.decimal ?? decimalAmong(head.flatMap(cellsOf));
    for (const row of decimal ? [] : head) {
      const unclear = cellsOf(row).find((cell) => isNumber(cell) && cell.includes(','));
      if (unclear)
        throw new UsageError(
          `line ${row.line}: "${unclear}" could be a decimal or a thousand. Set the reader's decimal to point or comma.`,
        );
    }
    return decimal ?? 'point';
  }

  #checkNumeric(columns: readonly Column[]): void {
    const other = columns.find(({ holds }) => holds !== 'numbers');
    if (!other) return;
    const example = this.#layout.head.findLast(({ cells }) => cells[other.index])?.cells[other.index];
    const fault =
      other.holds === 'empty'
        ? `has no value in the column ${other.name}`
        : `has text in the column ${other.name}${example ? `, such as "${example}"` : ''}`;
    const numeric = this.columns.filter(({ holds }) => holds === 'numbers').map(({ name }) => name);
    throw new DataError(
      `${fault}. Choose among ${some(numeric, 20)} with --set read-signal.columns=... or read-array.columns=...`,
    );
  }
}
