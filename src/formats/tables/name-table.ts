// A list of names, perhaps with labels: a val_map, Kaggle's CSV, or a table from a spreadsheet.
import { DataError, suggest, UsageError } from '../../errors.js';
import { tinyTableOf } from '../tiny-labels.js';
import type { WrittenLabel } from '../written-labels.js';
import {
  hasExtension,
  isInteger,
  isNumber,
  isWordNetId,
  LABEL_HEADING,
  mayBeThousands,
  NAME_HEADING,
  numberIn,
} from './cells.js';
import { type NameLayout, readNameLayout } from './name-layout.js';

const SAMPLED_ROWS = 200;

export interface NameRow {
  /** Empty in a table that has labels alone. */
  name: string;
  label?: WrittenLabel;
  line: number;
}

export interface TableOptions {
  /** Tells the name of a source, which helps to tell the rows from titles and headers. */
  isKnown(name: string): boolean;
  /** The label's column, or several separated by commas. */
  column?: string;
  /** The labels are values to predict, so several columns of numbers are one label. */
  values?: boolean;
}

const cellsOf = ({ rows }: NameLayout, column: number) => rows.map(({ cells }) => cells[column] ?? '');
const allAre = (table: NameLayout, column: number, test: (cell: string) => boolean) =>
  table.rows.every(({ cells }) => !cells[column] || test(cells[column]));
const isCounter = (table: NameLayout, column: number) =>
  table.rows.length > 1 && cellsOf(table, column).every((cell, index) => cell === String(index));

function nameColumn(table: NameLayout, columns: number[], isKnown: (name: string) => boolean): number | undefined {
  const sampled = { ...table, rows: table.rows.slice(0, SAMPLED_ROWS) };
  const heading = (column: number) => table.header?.[column] ?? '';
  // A number may be a label and also some picture's name, as 1 is of 1.png. Names do not repeat.
  const couldBeNames = (column: number) =>
    !allAre(sampled, column, isNumber) ||
    (!LABEL_HEADING.test(heading(column)) &&
      allAre(sampled, column, isInteger) &&
      new Set(cellsOf(sampled, column)).size * 2 > sampled.rows.length);
  const candidates = columns.filter(couldBeNames);
  return (
    columns.find((column) => cellsOf(sampled, column).some(hasExtension)) ??
    columns.find((column) => NAME_HEADING.test(heading(column))) ??
    candidates.find((column) => cellsOf(sampled, column).some((cell) => cell && isKnown(cell)))
  );
}

function namedColumns(path: string, { header, columns }: NameLayout, given: string): number[] {
  const headings = (header ?? []).map((heading) => heading.toLowerCase());
  const names = headings.includes(given.toLowerCase()) ? [given] : given.split(',').map((name) => name.trim());
  return names.map((name) => {
    const headed = headings.indexOf(name.toLowerCase());
    const index = /^-?\d+$/.test(name) ? Number(name) : Number.NaN;
    const column = headed >= 0 ? headed : index < 0 ? columns.at(index) : index;
    if (column !== undefined && columns.includes(column)) return column;
    const valid = header
      ? suggest(name, header.filter(Boolean))
      : `It has no header; its columns are ${columns.join(', ')}.`;
    throw new UsageError(`--label-column: ${path} has no column "${name}" that holds anything. ${valid}`);
  });
}

/** pandas writes one-hot columns as True and False. */
const valueIn = (cell = '') => (/^(true|false)$/i.test(cell) ? Number(/^t/i.test(cell)) : numberIn(cell));

const isBit = (cell: string) => valueIn(cell) === 0 || valueIn(cell) === 1;
const areBits = (table: NameLayout, columns: number[]) =>
  columns.length > 1 && columns.every((at) => allAre(table, at, isBit));

/** A stray cell in a table of tags is then reported with its line. */
const areMostlyBits = (table: NameLayout, columns: number[]) =>
  columns.length > 1 && columns.every((at) => cellsOf(table, at).filter(isBit).length * 4 >= table.rows.length * 3);

function isOneHot(table: NameLayout, columns: number[]): boolean {
  const hot = table.rows.filter(({ cells }) => columns.filter((at) => valueIn(cells[at]) === 1).length === 1);
  return areBits(table, columns) && hot.length * 2 > table.rows.length;
}

/** Whether a column of words sorts the rows into other classes than the column of numbers does. */
function hasOtherClasses(table: NameLayout, column: number, numbers: number): boolean {
  if (allAre(table, column, isNumber)) return false;
  const words = new Set(cellsOf(table, column));
  const indices = new Set(cellsOf(table, numbers));
  const pairs = new Set(table.rows.map(({ cells }) => `${cells[numbers]} ${cells[column]}`));
  const areClasses = words.size > 1 && words.size < table.rows.length;
  return areClasses && (pairs.size > words.size || pairs.size > indices.size);
}

function labelColumns(path: string, table: NameLayout, others: number[], values = false): number[] {
  const { header } = table;
  const filled = others.filter((column) => header?.[column] !== '');
  if (isOneHot(table, filled)) return filled;
  const headed = others.filter((column) => LABEL_HEADING.test(header?.[column] ?? ''));
  if (headed.length === 0 && areMostlyBits(table, filled)) return filled;
  const numbers = filled.filter((column) => allAre(table, column, isNumber));
  const wholes = numbers.filter((column) => allAre(table, column, isInteger));
  // In "x,y" the y is one of two values, not the label.
  const onlyY = headed.every((column) => /^y$/i.test(header?.[column] ?? ''));
  const areValues = numbers.length > 1 && numbers.length === filled.length && (values || wholes.length === 0);
  if (areValues && onlyY) return numbers;

  const likely = headed.length > 0 ? headed : filled;
  if (likely.length <= 1) return likely;
  const fitting = likely.filter((column) => (values ? numbers : wholes).includes(column));
  const wordNet = likely.filter((column) => allAre(table, column, isWordNetId));
  const [only] = fitting;
  if (only !== undefined && fitting.length === 1 && (headed.length > 0 || !header)) {
    if (values || !likely.some((column) => hasOtherClasses(table, column, only))) return fitting;
  }
  if (wordNet.length === 1) return wordNet;
  const names = likely.map((column) => (header ? `"${header[column]}"` : `column ${column}`));
  throw new DataError([
    `${path}: the labels could be in ${names.join(' or ')}. Name the right one with --label-column.`,
    numbers.length > 1 ? 'For several values or tags, name them all, separated by commas.' : '',
  ]);
}

/** The decimal mark is a comma only if some label proves it. A number such as 1,234 with the other mark is refused. */
function checkDecimalMarks(path: string, { rows }: NameLayout, columns: number[]): void {
  const firstWith = (test: (cell: string) => boolean) =>
    rows.find(({ cells }) => columns.some((at) => test(cells[at] ?? '')));
  const other = firstWith((cell) => cell.includes(',') && numberIn(cell) !== undefined && !mayBeThousands(cell))
    ? '.'
    : ',';
  const isUnclear = (cell = '') => cell.includes(other) && mayBeThousands(cell);
  const row = firstWith(isUnclear);
  if (!row) return;
  const cell = columns.map((at) => row.cells[at]).find(isUnclear);
  throw new DataError(
    `${path}: line ${row.line}: "${cell}" could be a decimal or a thousand. Write the labels with a decimal point, and with no separator of thousands.`,
  );
}

function labelIn(
  path: string,
  { cells, line }: NameLayout['rows'][number],
  columns: number[],
): WrittenLabel | undefined {
  const texts = columns.map((column) => cells[column] ?? '');
  if (!texts.some(Boolean)) return undefined;
  // Kaggle's label is the first word, before the boxes.
  if (texts.length === 1) return texts.join().replace(/^(n\d{8})\s.*/is, '$1');
  const numbers = texts.flatMap((text) => valueIn(text) ?? []);
  if (numbers.length === texts.length) return numbers;
  throw new DataError(
    `${path}: line ${line} has "${texts.find((text) => valueIn(text) === undefined)}" where a number is needed.`,
  );
}

/** With no sources to go by, a first column holds names unless it could be part of a row of numbers. */
function couldLeadAsNames(table: NameLayout, free: number[], values: boolean): boolean {
  const [first = 0] = free;
  if (isOneHot(table, free)) return false;
  if (!allAre(table, first, isNumber)) return true;
  return !values && allAre(table, first, isInteger) && new Set(cellsOf(table, first)).size === table.rows.length;
}

/** The column of names, if any, and those that are left for the labels. `free` are the columns that the user did not name. */
function partColumns(table: NameLayout, free: number[], { isKnown, values = false }: TableOptions) {
  const [first = 0] = free;
  const isAlone = table.columns.length === 1;
  if (isAlone && allAre(table, first, isNumber)) return { nameAt: undefined, others: free };
  const leads = !isAlone && free.length > 0 && couldLeadAsNames(table, free, values);
  const found = nameColumn(table, free, isKnown) ?? (leads ? first : undefined);
  // pandas puts each row's number before its label.
  const startsWithCounter = !isAlone && isCounter(table, first) && !cellsOf(table, first).some(isKnown);
  const nameAt = startsWithCounter && found === first ? undefined : found;
  const skipped = startsWithCounter && !isOneHot(table, free) ? first : undefined;
  return { nameAt, others: free.filter((at) => at !== nameAt && at !== skipped) };
}

/** `headings` are those of the label's columns, where it has several. */
export function readLabelTable(path: string, options: TableOptions): { rows: NameRow[]; headings?: string[] } {
  const { isKnown, column, values } = options;
  const table = readNameLayout(path, 'the label file', isKnown);
  const tiny = column === undefined ? tinyTableOf(path, table) : undefined;
  const given = column === undefined ? tiny && [tiny.labelColumn] : namedColumns(path, table, column);
  const free = table.columns.filter((at) => !given?.includes(at));
  const { nameAt, others } = partColumns(table, free, options);
  const labelAt = given ?? labelColumns(path, table, others, values);
  if (labelAt.length === 0)
    throw new DataError(`${path} holds names and no labels. It needs a name and a label on each line.`);
  checkDecimalMarks(path, table, labelAt);
  const rows = table.rows.flatMap((row) => {
    const name = nameAt === undefined ? '' : row.cells[nameAt];
    return nameAt === undefined || name ? { name: name ?? '', label: labelIn(path, row, labelAt), line: row.line } : [];
  });
  const { header } = table;
  return { rows, headings: header && labelAt.length > 1 ? labelAt.map((at) => header[at] ?? '') : undefined };
}

/** The names of a list. `labelled` says whether it is a val_map, which gives each a whole number. */
export function readNameList(
  path: string,
  what: string,
  isKnown: (name: string) => boolean,
): { rows: NameRow[]; labelled: boolean } {
  const table = readNameLayout(path, what, isKnown);
  const nameAt = nameColumn(table, table.columns, isKnown) ?? table.columns[0] ?? 0;
  const listed = table.rows.filter(({ cells }) => cells[nameAt]);
  const [labelAt, further] = table.columns.filter((at) => at !== nameAt && table.header?.[at] !== '');
  // Under another heading, whole numbers may be folds or sizes.
  const isLabel = labelAt !== undefined && !further && LABEL_HEADING.test(table.header?.[labelAt] ?? 'label');
  return {
    rows: listed.map(({ cells, line }) => ({ name: cells[nameAt] ?? '', line })),
    labelled: isLabel && listed.every(({ cells }) => isInteger(cells[labelAt] ?? '')),
  };
}
