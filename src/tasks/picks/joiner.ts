import type { Finder, Peak } from './finders.js';

/** Averages the overlapping windows of one phase of one recording, and passes on what no later window can change. */
export class Joiner {
  #sums = new Float64Array(0);
  #counts = new Uint32Array(0);
  /** The position of the first sum, and how many sums are in use. */
  #start = 0;
  #held = 0;

  constructor(private readonly finder: Finder) {}

  #release(count: number): void {
    const sums = this.#sums;
    const counts = this.#counts;
    const { floor } = this.finder;
    let wasLow = false;
    for (let i = 0; i < count; i++) {
      const mean = (sums[i] as number) / (counts[i] as number);
      const isLow = mean < floor;
      if (!(isLow && wasLow)) this.finder.push(this.#start + i, mean);
      wasLow = isLow;
    }
    for (const list of [sums, counts]) list.copyWithin(0, count, this.#held).fill(0, this.#held - count, this.#held);
    this.#held -= count;
  }

  /** Windows must come in the order of their starts. */
  add(start: number, length: number, curve: ArrayLike<number>): void {
    const gap = start > this.#start + this.#held;
    this.#release(Math.min(Math.max(start - this.#start, 0), this.#held));
    if (gap) this.finder.cut();
    this.#start = start;
    if (length > this.#sums.length) {
      const sums = new Float64Array(length);
      const counts = new Uint32Array(length);
      sums.set(this.#sums);
      counts.set(this.#counts);
      this.#sums = sums;
      this.#counts = counts;
    }
    const sums = this.#sums;
    const counts = this.#counts;
    for (let time = 0; time < length; time++) {
      sums[time] = (sums[time] as number) + (curve[time] as number);
      counts[time] = (counts[time] as number) + 1;
    }
    this.#held = Math.max(this.#held, length);
  }

  finish(): Peak[] {
    this.#release(this.#held);
    return this.finder.finish();
  }
}
