// What a table's cell may hold: a name, or a number as people and spreadsheets write it.

export const NAME_HEADING =
  /^(((image|img|file|picture|photo|sample|record)s?[ _-]?(names?|ids?|paths?|files?)?)|f?names?|(file)?paths?|id)$/i;
export const LABEL_HEADING =
  /^((labels?|class(es)?|targets?|category|synset|wnid|species|y)([ _-]?(id|index|idx|name))?|predictionstring)$/i;
export const TRANSCRIPT_HEADING = /^(text|sentence|transcript(ion)?s?)$/i;

const MISSING = /^([+-]?nan|n\/?a|#n\/a|null|none|-|[+-]?inf(inity)?)?$/i;
const NUMBER_LIKE = /^[+\-\u2212]?(\d[\d.,'\u00a0\u202f ]*|[.,]\d+)(e[+-]?\d+)?$/i;
const PLAIN = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const IN_THOUSANDS = /^[+-]?\d{1,3}([,'\u00a0\u202f ]\d{3})+(\.\d*)?$/;
/** It has only digits and separators, like a number. */
const DOTTED_DATE = /^\d\d?\.\d\d?\.(\d\d|\d{4})$|^\d{4}\.\d\d\.\d\d$/;

export type Decimal = 'point' | 'comma';

export const isWordNetId = (text: string): boolean => /^n\d{8}$/i.test(text);

export const hasExtension = (text: string): boolean =>
  /\S\.[a-z]\w{1,7}(_\d{6,})?$/i.test(text) && !/^[+-]?\d+\.e\d+$/i.test(text);

/** Whether a cell is meant as a number, with any decimal mark or separator of thousands. */
export const isNumber = (cell = ''): boolean => NUMBER_LIKE.test(cell) && !DOTTED_DATE.test(cell);
export const isMissing = (cell = ''): boolean => MISSING.test(cell);
export const isText = (cell = ''): boolean => !isNumber(cell) && !isMissing(cell);

/** A number with a unit, a currency, brackets or a trailing minus, none of which is read. */
export const isDecoratedNumber = (cell = ''): boolean =>
  /^([($€£] ?[+-]?\d[\d.,]*\)?|[+-]?\d[\d.,]*( ?[%$€£°-]| [\p{L}°/²]{1,5})|[+-]?\d+[.,]\d+\p{L}{1,3})$/u.test(cell);

/** 1,234 and 1.234 could each be a decimal or a thousand. */
export const mayBeThousands = (text: string): boolean => /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/.test(text);

/** The value of a number with no separator of thousands, and with either decimal mark. */
export function numberIn(text: string): number | undefined {
  const plain = text.replace(',', '.').replace('\u2212', '-');
  return PLAIN.test(plain) ? Number(plain) : undefined;
}

/** A spreadsheet may write 3 as 3.0 or 3,00, and numpy.savetxt as 3.000000000000000000e+00. 3,000 may be thousands. */
export const isInteger = (text: string): boolean => Number.isInteger(numberIn(text)) && !mayBeThousands(text);

/** The value of any number whose decimal mark is known. NaN for a missing value, and undefined for text. */
export function parseNumber(cell: string, decimal: Decimal): number | undefined {
  if (decimal === 'point' && PLAIN.test(cell)) return Number(cell);
  if (MISSING.test(cell)) return Number.NaN;
  const swapped = decimal === 'comma' ? cell.replace(/[.,]/g, (mark) => (mark === ',' ? '.' : ',')) : cell;
  const text = swapped.replace('\u2212', '-');
  const plain = IN_THOUSANDS.test(text) ? text.replace(/[^\d.+-]/g, '') : text;
  return PLAIN.test(plain) ? Number(plain) : undefined;
}

/** The decimal mark that the first telling number among the cells proves. */
export function decimalAmong(cells: readonly string[]): Decimal | undefined {
  const telling = cells.find((cell) => isNumber(cell) && /[.,]/.test(cell) && !mayBeThousands(cell));
  const marks: string[] = telling?.match(/[.,]/g) ?? [];
  const last = marks.at(-1);
  if (!last) return undefined;
  // The last mark is the decimal one, unless it is repeated and so groups thousands.
  if (marks.indexOf(last) < marks.length - 1) return last === ',' ? 'point' : 'comma';
  return last === ',' ? 'comma' : 'point';
}

/** skl2onnx names a model's input after a column, with underscores for its spaces and signs. */
export function columnCalled<Column>(
  columns: readonly Column[],
  wanted: string,
  nameOf: (column: Column) => string,
): Column | undefined {
  const name = wanted.trim().toLowerCase();
  const called = (spelling: (heading: string) => string) =>
    columns.filter((column) => spelling(nameOf(column).toLowerCase()) === name);
  const [similar, other] = called((heading) => heading.replace(/\W/g, '_'));
  return called(String)[0] ?? (other ? undefined : similar);
}
