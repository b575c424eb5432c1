// Each method chooses the range of values to keep. The scale and zero point follow from that.
import { itemAt } from '../lists.js';
import { integerRange } from '../tensor/dtype.js';
import { clamp, roundHalfEven } from '../tensor/rounding.js';
import { type Mass, type Spread, totalOf } from './distribution.js';

export const methods = ['minmax', 'percentile', 'entropy'] as const;
export type Method = (typeof methods)[number];

export interface Scheme {
  dtype: 'int8' | 'uint8';
  symmetric: boolean;
  percentile: number;
}

const HISTOGRAM_BINS = 2048;
const LEVELS = 128;
/** Entropy can favour a range that holds a few spikes and little else. No candidate may clip more than this. */
const MOST_CLIPPED = 0.05;

function quantile(masses: readonly Mass[], share: number): number {
  let left = share * totalOf(masses);
  for (const { value, count } of masses) {
    left -= count;
    if (left <= 0) return value;
  }
  return itemAt(masses, -1).value;
}

/** The Kullback-Leibler divergence between the first `kept` bins, with the rest clipped into the last, and their quantised form. */
function divergence(histogram: Float64Array, kept: number, clipped: number, total: number): number {
  let sum = 0;
  for (let level = 0; level < LEVELS; level++) {
    const bins = [
      ...histogram.subarray(Math.floor((level * kept) / LEVELS), Math.floor(((level + 1) * kept) / LEVELS)),
    ];
    const mass = bins.reduce((a, b) => a + b);
    if (level === LEVELS - 1) bins[bins.length - 1] = itemAt(bins, -1) + clipped;
    const used = bins.filter(Boolean);
    for (const count of used)
      sum += (count / total) * Math.log(count / total / (mass / used.length / (total - clipped)));
  }
  return sum;
}

/** The magnitude at which least information is lost, as in TensorRT's entropy calibration. */
function entropyLimit({ masses, min, max }: Spread): number {
  const largest = Math.max(-min, max);
  const histogram = new Float64Array(HISTOGRAM_BINS);
  // Zeros, such as padding, are exact at any scale, and their spike would decide the matter.
  for (const { value, count } of masses.filter((mass) => mass.value !== 0)) {
    const bin = Math.min(Math.floor((Math.abs(value) / largest) * HISTOGRAM_BINS), HISTOGRAM_BINS - 1);
    histogram[bin] = itemAt(histogram, bin) + count;
  }
  const total = histogram.reduce((a, b) => a + b);
  let best = HISTOGRAM_BINS;
  let least = Number.POSITIVE_INFINITY;
  for (
    let kept = HISTOGRAM_BINS, clipped = 0;
    kept >= LEVELS && clipped <= MOST_CLIPPED * total;
    clipped += itemAt(histogram, --kept)
  ) {
    const loss = divergence(histogram, kept, clipped, total);
    if (loss < least) [best, least] = [kept, loss];
  }
  return (best / HISTOGRAM_BINS) * largest;
}

function rangeOf(spread: Spread, method: Method, { symmetric, percentile }: Scheme): [low: number, high: number] {
  const { masses, min, max } = spread;
  const tail = 1 - percentile / 100;
  if (method === 'minmax') return [min, max];
  if (method === 'percentile' && !symmetric) return [quantile(masses, tail / 2), quantile(masses, 1 - tail / 2)];
  const magnitudes = () =>
    masses.map(({ value, count }) => ({ value: Math.abs(value), count })).sort((a, b) => a.value - b.value);
  const limit = method === 'entropy' ? entropyLimit(spread) : quantile(magnitudes(), 1 - tail);
  return [Math.max(min, -limit), Math.min(max, limit)];
}

export interface Parameters {
  scale: number;
  zeroPoint: number;
}

/** The range always takes in 0, which padding needs to be exact. The scale is a float32, written as briefly as it can be. */
export function parametersOf(spread: Spread, method: Method, scheme: Scheme): Parameters {
  const kept = rangeOf(spread, method, scheme);
  const low = Math.min(kept[0], 0);
  const high = Math.max(kept[1], 0);
  const [least] = integerRange(scheme.dtype);
  const exact = Math.fround(scheme.symmetric ? Math.max(-low, high) / 127 : (high - low) / 255) || 1;
  const brief = [6, 7, 8, 9].map((digits) => Number(exact.toPrecision(digits)));
  const scale = brief.find((value) => Math.fround(value) === exact) ?? exact;
  return { scale, zeroPoint: least + (scheme.symmetric ? 128 : roundHalfEven(-low / exact)) };
}

/** Sums over the values, so that those of channels can be added. */
export function lossOf({ masses }: Spread, { scale, zeroPoint }: Parameters, { dtype }: Scheme) {
  const [least, greatest] = integerRange(dtype);
  const loss = { values: 0, clipped: 0, signal: 0, noise: 0 };
  for (const { value, count } of masses) {
    const level = roundHalfEven(value / scale) + zeroPoint;
    loss.values += count;
    loss.clipped += level < least || level > greatest ? count : 0;
    loss.signal += count * value ** 2;
    loss.noise += count * ((clamp(level, least, greatest) - zeroPoint) * scale - value) ** 2;
  }
  return loss;
}
