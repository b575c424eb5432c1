// MLPerf Tiny's y_labels.csv. It has no header. A row is a file's name, the number of classes and the class, and for
// anomaly detection also a window's length and its step, in bytes.
import type { DType } from '../tensor/dtype.js';

export const TINY_LABELS = 'y_labels.csv';
export const CLASS_COLUMN = 2;

export interface TinyBenchmark {
  name: string;
  /** What one file holds. */
  dtype: DType;
  shape: readonly number[];
  classes: number;
  /** The device is sent the file in overlapping windows. Both are in bytes. */
  window?: { length: number; step: number };
}

export const TINY_BENCHMARKS: readonly TinyBenchmark[] = [
  { name: 'kws01', dtype: 'int8', shape: [49, 10], classes: 12 },
  { name: 'ic01', dtype: 'uint8', shape: [32, 32, 3], classes: 10 },
  { name: 'vww01', dtype: 'uint8', shape: [96, 96, 3], classes: 2 },
  { name: 'ad01', dtype: 'float32', shape: [200, 128], classes: 2, window: { length: 2560, step: 512 } },
];

export interface TinyTable {
  classes: number;
  window?: TinyBenchmark['window'];
}

/** What all rows state, if they have this form. A label is below the number of classes, which is the same in each. */
export function tinyTableOf(rows: readonly (readonly string[])[]): TinyTable | undefined {
  const filled = rows.map((cells) => cells.slice(0, cells.findLastIndex(Boolean) + 1));
  const [, classes, , length, step] = (filled[0] ?? []).map(Number);
  if (!classes) return undefined;
  const fits = ([name = '', ...numbers]: readonly string[]) =>
    /\.bin$/i.test(name) &&
    numbers.length === (step ? 4 : 2) &&
    numbers.every((cell) => /^\d+$/.test(cell)) &&
    Number(numbers[0]) === classes &&
    Number(numbers[1]) < classes;
  if (!filled.every(fits)) return undefined;
  return { classes, window: length && step ? { length, step } : undefined };
}
