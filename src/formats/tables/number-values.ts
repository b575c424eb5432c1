// The one pass over a table that turns its cells into numbers.
import { DataError } from '../../errors.js';
import { bytesOf } from '../../tensor/dtype.js';
import { counted } from '../../wording.js';
import { type Bytes, bufferOf, slice } from '../bytes.js';
import { type Decimal, isText, parseNumber } from './cells.js';
import type { ClockSteps } from './clock.js';
import { type ClockGap, GapFinder } from './gaps.js';
import { type Column, isFooterLike, type NumberLayout } from './number-layout.js';
import { rowsOf, type TableRow } from './rows.js';

const VALUES_PER_CHUNK = 1 << 16;
const MAX_FOOTER_LINES = 100;
const MAX_TEXT_LABELS = 1 << 20;
/** Ends a finished pass. As a float it is a NaN that parsing never gives. */
const END_MARK = Buffer.from('table\0\xff\xff', 'latin1');

export interface ValueRequest {
  columns: readonly Column[];
  /** Takes two further values in each row: its number, and an index into the findings' `texts`. */
  label?: Column;
  decimal: Decimal;
  clock?: { column: Column; steps: ClockSteps; timeOf(cells: readonly string[]): number };
}

/** What the pass met on its way. It follows the values, so that every thread that reads them knows it too. */
export interface TableFindings {
  rows: number;
  texts: string[];
  gaps: ClockGap[];
  warnings: string[];
}

/** The rows of values, without the title and header above them or a footer below. */
export function* valueRows(
  bytes: Bytes,
  layout: NumberLayout,
  clock?: Column,
  warn?: (message: string) => void,
): Generator<TableRow> {
  const { delimiter, columns, head } = layout;
  const first = columns[0]?.holds ?? 'text';
  let held: TableRow[] = [];
  let previous = 0;
  let spacing: number | undefined;
  for (const row of rowsOf(bytes, delimiter)) {
    const blankLines = row.line - previous - 1;
    previous = row.line;
    if (row.comment || row.line < head[0].line) continue;
    // A row of sums has no time.
    const mayBeFooter = isFooterLike(row.cells, first) || (clock && !row.cells[clock.index]);
    if ((mayBeFooter || (held.length > 0 && row.cells.length < columns.length)) && held.length < MAX_FOOTER_LINES) {
      held.push(row);
      continue;
    }
    if (columns.length === 1 && row.line > head[0].line) {
      // Some programs leave a blank line after every row. Any other may be a missing value, which shifts the rest.
      spacing ??= blankLines;
      if (blankLines !== spacing)
        throw new DataError(
          `has a blank line among its values, near line ${row.line - 1}. Write NaN where a value is missing, or delete the line.`,
        );
    }
    yield* held;
    held = [];
    yield row;
  }
  const [footer] = held;
  if (!footer) return;
  const lines = held.length > 1 ? `${held.length} lines` : 'line';
  const start = footer.cells.join(' ').trim().slice(0, 30);
  const verb = held.length > 1 ? 'are' : 'is';
  warn?.(`its last ${lines}, from "${start}" at line ${footer.line}, ${verb} taken for a footer and left out`);
}

function widthChecker({ columns }: NumberLayout): (row: TableRow) => void {
  const needed = columns.findLastIndex(({ holds }) => holds === 'numbers') + 1;
  const last = columns.length - 1;
  const endsInRemarks = columns.at(-1)?.holds === 'text';
  return ({ cells, line }) => {
    // A remark may hold the delimiter without quotes.
    const isTooLong = cells.findLastIndex(Boolean) > last && !(endsInRemarks && isText(cells[last]));
    if (cells.length < needed || isTooLong)
      throw new DataError(`line ${line} has ${cells.length} cells where the others have ${columns.length}`);
  };
}

/** Rows of 64-bit floats, then the findings. */
export function* valueChunks(
  bytes: Bytes,
  layout: NumberLayout,
  { columns, label, decimal, clock }: ValueRequest,
): Generator<Uint8Array> {
  const width = Math.max(columns.length + (label ? 2 : 0), 1);
  const capacity = Math.ceil(VALUES_PER_CHUNK / width) * width;
  const warnings: string[] = [];
  const texts = new Map<string, number>();
  const checkWidth = widthChecker(layout);
  const gapFinder = clock && new GapFinder(clock.column.name, clock.steps);
  let chunk = new Float64Array(capacity);
  let filled = 0;
  let rows = 0;
  for (const row of valueRows(bytes, layout, clock?.column, (warning) => warnings.push(warning))) {
    const { cells, line } = row;
    checkWidth(row);
    if (clock) gapFinder?.add(clock.timeOf(cells), line);
    for (const { index, name } of columns) {
      const cell = cells[index] ?? '';
      const value = parseNumber(cell, decimal);
      if (value === undefined)
        throw new DataError(
          `line ${line}: "${cell.slice(0, 40)}" in the column ${name} is not a number with a decimal ${decimal}`,
        );
      chunk[filled++] = value;
    }
    if (label) {
      const cell = cells[label.index] ?? '';
      // Other text may be in any encoding, but classes that differ in one such letter would become one.
      if (cell.includes('\ufffd'))
        throw new DataError(
          `line ${line}: the label "${cell.slice(0, 40)}" is not UTF-8. Save the table as CSV in UTF-8.`,
        );
      // A leading zero makes a code of it, and "none" or "NA" may well be a class.
      const value = /^0\d+$/.test(cell) ? undefined : parseNumber(cell, decimal);
      const isWord = value === undefined || (Number.isNaN(value) && cell !== '' && label.holds !== 'numbers');
      if (isWord && !texts.has(cell) && texts.set(cell, texts.size).size > MAX_TEXT_LABELS)
        throw new DataError(
          `has over ${counted(MAX_TEXT_LABELS, 'different label')} in the column ${label.name}, which is the limit`,
        );
      chunk[filled++] = value ?? Number.NaN;
      chunk[filled++] = texts.get(cell) ?? Number.NaN;
    }
    rows++;
    if (filled < capacity) continue;
    yield bytesOf(chunk);
    chunk = new Float64Array(capacity);
    filled = 0;
  }
  const gaps = gapFinder?.finish() ?? [];
  const findings = Buffer.from(
    JSON.stringify({ rows, texts: [...texts.keys()], gaps, warnings } satisfies TableFindings),
  );
  const size = bytesOf(Float64Array.of(findings.length));
  yield Buffer.concat([bytesOf(chunk.subarray(0, filled)), findings, size, END_MARK]);
}

/** Splits what `valueChunks` gave. If only the start of a long table was read, there are no findings. */
export function splitFindings(spooled: Bytes): { values: Bytes; findings?: TableFindings } {
  const end = bufferOf(spooled.read(spooled.size - 16, 16));
  if (!end.subarray(8).equals(END_MARK)) return { values: spooled };
  const length = end.readDoubleLE();
  const start = spooled.size - 16 - length;
  return { values: slice(spooled, 0, start), findings: JSON.parse(bufferOf(spooled.read(start, length)).toString()) };
}
