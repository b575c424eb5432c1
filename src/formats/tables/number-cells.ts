// Numbers as people and spreadsheets write them.
import { UsageError } from '../../errors.js';
import { mayBeThousands } from './cells.js';
import type { TableRow } from './rows.js';

const MISSING = /^([+-]?nan|n\/?a|#n\/a|null|none|-|[+-]?inf(inity)?)?$/i;
const NUMBER_LIKE = /^[+\-\u2212]?(\d[\d.,'\u00a0\u202f ]*|[.,]\d+)(e[+-]?\d+)?$/i;
const PLAIN = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
/** It has only digits and separators, like a number. */
const DOTTED_DATE = /^\d\d?\.\d\d?\.(\d\d|\d{4})$|^\d{4}\.\d\d\.\d\d$/;

export type Decimal = 'point' | 'comma';

export const isNumber = (cell = ''): boolean => NUMBER_LIKE.test(cell) && !DOTTED_DATE.test(cell);
export const isMissing = (cell = ''): boolean => MISSING.test(cell);
export const isText = (cell = ''): boolean => !isNumber(cell) && !isMissing(cell);

export function decimalOf(rows: readonly TableRow[], columns: readonly number[]): Decimal {
  const cells = rows
    .flatMap(({ cells, line }) => columns.map((column) => ({ cell: cells[column] ?? '', line })))
    .filter(({ cell }) => isNumber(cell));
  const telling = cells.find(({ cell }) => /[.,]/.test(cell) && !mayBeThousands(cell))?.cell;
  if (telling) {
    // The last mark is the decimal one, unless it is repeated and so groups thousands.
    const [last = '', ...earlier] = [...telling.replace(/[^.,]/g, '')].reverse();
    return (last === ',') !== earlier.includes(last) ? 'comma' : 'point';
  }
  const unclear = cells.find(({ cell }) => cell.includes(','));
  if (!unclear) return 'point';
  throw new UsageError(
    `line ${unclear.line}: "${unclear.cell}" could be a decimal or a thousand. Set the reader's decimal to point or comma.`,
  );
}

/** NaN for a missing value, and undefined for text. */
export function parseNumber(cell: string, decimal: Decimal): number | undefined {
  if (decimal === 'point' && PLAIN.test(cell)) return Number(cell);
  if (MISSING.test(cell)) return Number.NaN;
  const swapped = decimal === 'comma' ? cell.replace(/[.,]/g, (mark) => (mark === ',' ? '.' : ',')) : cell;
  const text = swapped.replace('\u2212', '-');
  const plain = /^[+-]?\d{1,3}([,'\u00a0\u202f ]\d{3})+(\.\d*)?$/.test(text) ? text.replace(/[^\d.+-]/g, '') : text;
  return PLAIN.test(plain) ? Number(plain) : undefined;
}
