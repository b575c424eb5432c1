/** Thousands are grouped by hand: the first use of Intl costs tens of milliseconds. */
export const grouped = (value: number): string => String(value).replace(/\B(?=(\d{3})+$)/g, ',');

export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${grouped(count)} ${count === 1 ? noun : plural}`;

export const percent = (fraction: number, decimals = 2): string => `${(fraction * 100).toFixed(decimals)}%`;

export const figure = (value: number | null | undefined): string =>
  typeof value === 'number' ? String(Number(value.toPrecision(7))) : '-';

export function byteSize(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${(bytes / 1000 ** power).toFixed(power ? 1 : 0)} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}

/** The first few names, and how many more there are. */
export function some(names: readonly string[], shown = 3): string {
  const rest = names.length - shown;
  return names.slice(0, shown).join(', ') + (rest > 0 ? ` and ${grouped(rest)} more` : '');
}

/** One word of a POSIX command line. */
export const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/** A table that the terminal and the report each lay out in their own way. */
export interface TitledTable {
  title: string;
  heads: string[];
  rows: string[][];
}
