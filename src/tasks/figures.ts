// Arithmetic and wording that several tasks share.

/** A share that is 0, and not NaN, where there is nothing to count. */
export const share = (part: number, whole: number): number => (whole > 0 ? part / whole : 0);

export function precisionAndRecall(right: number, predicted: number, actual: number) {
  return { precision: share(right, predicted), recall: share(right, actual), f1: share(2 * right, predicted + actual) };
}

/** Counts by key. */
export class Counts<Key = number> extends Map<Key, number> {
  of(key: Key): number {
    return this.get(key) ?? 0;
  }

  add(key: Key, amount = 1): void {
    this.set(key, this.of(key) + amount);
  }
}

export const sigmoid = (logit: number): number => 1 / (1 + Math.exp(-logit));

/** Seven digits, which is what a float32 holds. */
export const short = (value: number): number => Number(value.toPrecision(7));

function csvCell(cell: string | number | undefined): string {
  if (typeof cell !== 'string') return cell === undefined ? '' : String(cell);
  // A spreadsheet would run a name that starts like a formula.
  const text = /^[=+\-@\t\r]/.test(cell) && Number.isNaN(Number(cell)) ? `'${cell}` : cell;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export const csvRow = (...cells: (string | number | undefined)[]): string => `${cells.map(csvCell).join(',')}\n`;

/** Indented rows whose first column is aligned left and the others right. */
export function columns(rows: readonly (readonly string[])[]): string[] {
  const width = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) =>
    `  ${row.map((cell, i) => (i === 0 ? cell.padEnd(width(i)) : cell.padStart(width(i)))).join('  ')}`.trimEnd(),
  );
}

export const said = (lines: readonly (string | false | undefined)[]): string[] => [
  ...new Set(lines.filter((line) => typeof line === 'string')),
];

/** At most the probability that guessing gets so many standard deviations above its mean. */
export const luckAt = (deviations: number): number => (deviations > 0 ? Math.exp(-(deviations ** 2) / 2) / 2 : 1);
