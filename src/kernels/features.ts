// The arithmetic that follows a spectrum, on 32-bit floats in kernel memory.
import { scratchSingles } from './floats.js';
import { copyIn, kernel } from './memory.js';

/** A matrix whose rows are each zero outside one run of columns, as a bank of filters is. */
export interface Bank {
  columns: number;
  runs: { first: number; count: number }[];
  /** The runs' weights, one run after another. */
  weights: Float64Array;
}

export function bankOf(rows: number, columns: number, rowOf: (row: number) => (column: number) => number): Bank {
  const kept = Array.from({ length: rows }, (_, row) => {
    const weightAt = rowOf(row);
    const all = new Float64Array(columns);
    for (let column = 0; column < columns; column++) all[column] = weightAt(column);
    const first = Math.max(all.findIndex(Boolean), 0);
    return { first, own: [...all.subarray(first, all.findLastIndex(Boolean) + 1)] };
  });
  return {
    columns,
    runs: kept.map(({ first, own }) => ({ first, count: own.length })),
    weights: Float64Array.from(kept.flatMap(({ own }) => own)),
  };
}

/** Multiplies each block of `columns` rows, of `length` values each, by the bank. */
export function applyBank({ columns, runs, weights }: Bank, values: Float32Array, length: number): Float32Array {
  const result = scratchSingles((values.length / columns) * runs.length);
  const table = copyIn(weights);
  const mixRows = kernel('mixRows');
  let target = result.byteOffset;
  for (let block = 0; block < values.length; block += columns * length) {
    let own = table;
    for (const { first, count } of runs) {
      mixRows(values.byteOffset + (block + first * length) * 4, count, length, own, target);
      own += count * 8;
      target += length * 4;
    }
  }
  return result;
}

/** NaN where a value is NaN. */
export const greatestOf = (values: Float32Array): number => kernel('greatest')(values.byteOffset, values.length);

/** factor * ln(max(value + offset, floor) / reference). */
export function logsOf(
  values: Float32Array,
  { offset, floor, reference, factor }: Record<'offset' | 'floor' | 'reference' | 'factor', number>,
): Float32Array {
  const result = scratchSingles(values.length);
  kernel('logs')(values.byteOffset, values.length, offset, floor, reference, factor, result.byteOffset);
  return result;
}
