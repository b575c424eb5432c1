import { DataError } from '../errors.js';
import { itemAt } from '../lists.js';

/** A bin is a float32's sign, exponent and first ten bits: a thousandth of a value wide, whatever the range. */
const DROPPED_BITS = 13;
const BINS = 2 ** (32 - DROPPED_BITS);

/** Values that lie close together, as their mean and their number. */
export interface Mass {
  value: number;
  count: number;
}

export interface Spread {
  /** In ascending order. */
  masses: Mass[];
  min: number;
  max: number;
}

/** A histogram of one channel's values, in constant memory. Pixels have few levels, so it keeps theirs exactly. */
export class Distribution {
  /** A count and a sum for each bin. Pages that no value touches take no memory. */
  readonly #bins = new Float64Array(2 * BINS);
  #min = Number.POSITIVE_INFINITY;
  #max = Number.NEGATIVE_INFINITY;

  add(values: Float32Array): void {
    const bits = new Uint32Array(values.buffer, values.byteOffset, values.length);
    const bins = this.#bins;
    let min = this.#min;
    let max = this.#max;
    // biome-ignore-start lint/style/noNonNullAssertion: this loop runs for every value
    for (let i = 0; i < values.length; i++) {
      const value = values[i]!;
      const at = (bits[i]! >>> DROPPED_BITS) * 2;
      bins[at]!++;
      bins[at + 1]! += value;
      if (value < min) min = value;
      if (value > max) max = value;
    }
    // biome-ignore-end lint/style/noNonNullAssertion: the loop ends here
    [this.#min, this.#max] = [min, max];
  }

  get spread(): Spread {
    const masses: Mass[] = [];
    for (let at = 0; at < 2 * BINS; at += 2) {
      const count = this.#bins[at];
      if (count) masses.push({ value: itemAt(this.#bins, at + 1) / count, count });
    }
    if (masses.some(({ value }) => !Number.isFinite(value)))
      throw new DataError('the samples hold NaN or infinity, for which there is no scale.');
    return { masses: masses.sort((a, b) => a.value - b.value), min: this.#min, max: this.#max };
  }
}

export const merged = (spreads: readonly Spread[]): Spread => ({
  masses: spreads.flatMap(({ masses }) => masses).sort((a, b) => a.value - b.value),
  min: Math.min(...spreads.map(({ min }) => min)),
  max: Math.max(...spreads.map(({ max }) => max)),
});

export const totalOf = (masses: readonly Mass[]): number => masses.reduce((sum, { count }) => sum + count, 0);
