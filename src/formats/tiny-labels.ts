// MLPerf Tiny's y_labels.csv. It has no header. A row is a file's name, the number of classes and the class, and for
// anomaly detection also a window's length and its step, in bytes.
import { DataError } from '../errors.js';
import type { DType } from '../tensor/dtype.js';
import { numberIn } from './tables/cells.js';
import type { NameLayout } from './tables/name-layout.js';

export const TINY_LABELS = 'y_labels.csv';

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
  labelColumn: number;
  classes: number;
  window?: TinyBenchmark['window'];
}

/** What the rows state, if most have this form: the number of classes is the same in each, and the label is below it. */
export function tinyTableOf(path: string, { header, rows, columns }: NameLayout): TinyTable | undefined {
  const [nameColumn = 0, , labelColumn] = columns;
  if (header || labelColumn === undefined || ![3, 5].includes(columns.length)) return undefined;
  const numbersOf = ({ cells }: NameLayout['rows'][number]) => columns.slice(1).map((at) => numberIn(cells[at] ?? ''));
  const [classes = 0, , length, step] = rows.map(numbersOf).find((numbers) => numbers.every(Number.isInteger)) ?? [];
  const odd = rows.filter((row) => {
    const numbers = numbersOf(row);
    const [count, label = classes] = numbers;
    return (
      !/\.bin$/i.test(row.cells[nameColumn] ?? '') ||
      !numbers.every(Number.isInteger) ||
      count !== classes ||
      label >= classes
    );
  });
  if (odd.length * 2 >= rows.length) return undefined;
  if (odd[0])
    throw new DataError(
      `${path}: line ${odd[0].line} is "${odd[0].cells.join()}", where MLPerf Tiny's table has a file, ${classes} classes, and a class below that.`,
    );
  return { labelColumn, classes, window: length && step ? { length, step } : undefined };
}
