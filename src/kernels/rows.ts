// A window is one row of 64-bit floats per channel, in kernel memory.
import { scratchSingles } from './floats.js';
import { kernel, reserve } from './memory.js';

/** As numbered in `assembly/signal/rows.ts`. */
const METHODS = { none: 0, mean: 0, deviation: 1, peak: 2, max: 3 };

export interface Measuring {
  method: keyof typeof METHODS;
  center: boolean;
  joint: boolean;
  ddof: number;
  varianceEpsilon: number;
  epsilon: number;
}

/** Fills each row of `into` from the same row of `values`, starting at its value `first`. */
export function copyRows(values: Float64Array, rows: number, first: number, into: Float64Array): void {
  const length = into.length / rows;
  kernel('copyRows')(values.byteOffset + first * 8, values.length / rows, rows, length, into.byteOffset);
}

/**
 * Finds a centre and a divisor for each row from its first `count` values. `terms` is their address, and `flat` the
 * number of rows whose values are all equal. Gives undefined where a value is not finite.
 */
export function measureRows(values: Float64Array, rows: number, count: number, how: Measuring) {
  const terms = reserve(rows * 16);
  const flat = kernel('measureRows')(
    values.byteOffset,
    rows,
    values.length / rows,
    count,
    METHODS[how.method],
    Number(how.center),
    Number(how.joint),
    how.ddof,
    how.varianceEpsilon,
    how.epsilon,
    terms,
  );
  return flat < 0 ? undefined : { terms, flat };
}

/** (value - centre) / divisor, with each row's own terms. */
export function scaleRows(values: Float64Array, rows: number, terms: number, into: Float64Array): void {
  kernel('scaleRows')(values.byteOffset, rows, values.length / rows, terms, into.byteOffset);
}

/** The same, rounded to 32-bit floats in the same pass. Gives undefined where a value overflowed. */
export function scaledSingles(values: Float64Array, rows: number, terms: number): Float32Array | undefined {
  const target = scratchSingles(values.length);
  const overflowed = kernel('scaleToSingles')(values.byteOffset, rows, values.length / rows, terms, target.byteOffset);
  return overflowed ? undefined : target;
}
