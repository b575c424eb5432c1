// How far a tensor is from its float original, over many samples, and what the likely cause is.
import { itemAt, sum } from '../../lists.js';
import type { NumberArray } from '../../tensor/dtype.js';
import { clamp } from '../../tensor/rounding.js';
import { elementCount } from '../../tensor/tensor.js';

/** JSON has no infinity, and float32 has about this many decibels. */
const MOST_DECIBELS = 150;
/** Eight bits leave a tensor 30 to 50 dB. */
export const HEALTHY_DECIBELS = 30;
/** Values that span fewer steps than this leave three quarters of an 8-bit range unused. */
const FEWEST_STEPS = 64;
/** The widest channel is this many times as wide as the median one, which so loses two bits. */
const UNEVEN = 4;

/** `rounding` is what any quantised tensor has. */
export type ErrorCause = 'clipping' | 'coarse step' | 'uneven channels' | 'rounding';

const decibels = (signal: number, noise: number) =>
  noise === 0 ? MOST_DECIBELS : clamp(10 * Math.log10(signal / noise), -MOST_DECIBELS, MOST_DECIBELS);

const median = (values: number[]) => values.sort((a, b) => a - b)[values.length >> 1];

/** The signal and the noise in each channel along one axis. */
class ChannelNoise {
  readonly signal: Float64Array;
  readonly noise: Float64Array;
  readonly largest: Float64Array;
  lowest = 0;
  highest = 0;
  /** The part of the noise that rounding cannot explain. */
  clipped = 0;

  constructor(readonly count: number) {
    this.signal = new Float64Array(count);
    this.noise = new Float64Array(count);
    this.largest = new Float64Array(count);
  }

  /** `run` values in a row belong to one channel. */
  add(exact: NumberArray, rounded: NumberArray, run: number, step: number): void {
    let { lowest, highest, clipped } = this;
    for (let start = 0, channel = 0; start < exact.length; start += run) {
      let signal = 0;
      let noise = 0;
      let largest = this.largest[channel] as number;
      for (let i = start; i < start + run; i++) {
        const value = exact[i] as number;
        // A mask's infinities have no error that could be measured.
        if (!Number.isFinite(value)) continue;
        const error = value - (rounded[i] as number);
        signal += value * value;
        noise += error * error;
        largest = Math.max(largest, Math.abs(value));
        if (Math.abs(error) > step) clipped += error * error;
        if (value < lowest) lowest = value;
        if (value > highest) highest = value;
      }
      (this.signal[channel] as number) += signal;
      (this.noise[channel] as number) += Number.isNaN(noise) ? Number.POSITIVE_INFINITY : noise;
      this.largest[channel] = largest;
      if (++channel === this.count) channel = 0;
    }
    Object.assign(this, { lowest, highest, clipped });
  }

  get medianRatio(): number {
    const ratios = [...this.signal].flatMap((signal, i) => (signal > 0 ? decibels(signal, itemAt(this.noise, i)) : []));
    return median(ratios) ?? MOST_DECIBELS;
  }

  get spread(): number {
    const widths = [...this.largest].filter((width) => width > 0);
    return (median(widths) && itemAt(widths, -1) / (median(widths) as number)) ?? 1;
  }
}

export class Noise {
  readonly #tallies = new Map<number, ChannelNoise>();
  /** The axes whose length has changed between samples, and which so hold no channels. */
  readonly #varying = new Set<number>();
  #step = Number.POSITIVE_INFINITY;

  /** `axes` are those along which the channels may lie. */
  constructor(private readonly axes: readonly number[] = []) {}

  add(exact: NumberArray, rounded: NumberArray, shape: readonly number[], step = this.#step): void {
    this.#step = step;
    const axes = shape.length > 1 ? this.axes.map((axis) => (axis + shape.length) % shape.length) : [];
    for (const axis of new Set(axes.length > 0 ? axes : [shape.length])) {
      const tally = this.#tallies.get(axis) ?? new ChannelNoise(shape[axis] || 1);
      this.#tallies.set(axis, tally);
      if (tally.count !== (shape[axis] || 1)) this.#varying.add(axis);
      tally.add(exact, rounded, axis < shape.length ? elementCount(shape.slice(axis + 1)) : exact.length, step);
    }
  }

  get #whole(): ChannelNoise {
    return itemAt([...this.#tallies.values()], 0);
  }

  get #byChannel(): ChannelNoise[] {
    return [...this.#tallies].flatMap(([axis, tally]) => (this.#varying.has(axis) ? [] : tally));
  }

  /** The signal-to-noise ratio in decibels. */
  get ratio(): number {
    return decibels(sum([...this.#whole.signal]), sum([...this.#whole.noise]));
  }

  /** That of the median channel, where it is lower. A few wide channels, such as boxes beside scores, hide the rest. */
  get channelRatio(): number {
    return Math.min(this.ratio, ...this.#byChannel.map(({ medianRatio }) => medianRatio));
  }

  causeGiven(hasOneScale: boolean): ErrorCause {
    const { clipped, noise, lowest, highest } = this.#whole;
    if (this.channelRatio >= HEALTHY_DECIBELS) return 'rounding';
    if (2 * clipped > sum([...noise])) return 'clipping';
    const isUneven = hasOneScale && this.#byChannel.some(({ spread }) => spread >= UNEVEN);
    return isUneven && highest - lowest >= FEWEST_STEPS * this.#step ? 'uneven channels' : 'coarse step';
  }
}
