export interface Summary {
  /** These cover only the finite values, and are null if there are none. */
  min: number | null;
  max: number | null;
  mean: number | null;
  /** How many values are NaN or infinite. */
  notFinite: number;
}

/** The range and mean of values that come in parts. */
export class Statistics {
  min = Number.POSITIVE_INFINITY;
  max = Number.NEGATIVE_INFINITY;
  sum = 0;
  count = 0;
  notFinite = 0;

  add(values: ArrayLike<number>): this {
    let { min, max, sum } = this;
    let finite = 0;
    for (let i = 0; i < values.length; i++) {
      // biome-ignore lint/style/noNonNullAssertion: a hot loop
      const value = values[i]!;
      if (!Number.isFinite(value)) continue;
      if (value < min) min = value;
      if (value > max) max = value;
      sum += value;
      finite++;
    }
    return Object.assign(this, {
      min,
      max,
      sum,
      count: this.count + finite,
      notFinite: this.notFinite + values.length - finite,
    });
  }

  get summary(): Summary {
    const { min, max, sum, count, notFinite } = this;
    return count > 0 ? { min, max, mean: sum / count, notFinite } : { min: null, max: null, mean: null, notFinite };
  }
}
