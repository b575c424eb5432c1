// Which source pixels make each output pixel, and with what weights, along one axis. The order of the
// floating-point operations is that of OpenCV, Pillow and torch, and changing it changes bytes.
import { clamp, roundHalfAway, roundHalfEven } from '../tensor/rounding.js';

/** A tap that falls outside the picture reads the pixel at the edge. */
export interface Taps {
  first: number;
  weights: number[];
}

/** Gives the taps of output `index`, where `from` pixels become `to`. */
export type TapRule = (index: number, from: number, to: number, vertical: boolean) => Taps;

const { fround, floor, ceil, trunc, min, max, abs } = Math;

const withWeights =
  (rule: TapRule, change: (weight: number) => number): TapRule =>
  (index, from, to, vertical) => {
    const { first, weights } = rule(index, from, to, vertical);
    return { first, weights: weights.map(change) };
  };

/** For 8-bit pixels, OpenCV counts weights in 2048ths. */
export const inOpenCvUnits = (rule: TapRule): TapRule => withWeights(rule, (weight) => roundHalfEven(weight * 2048));

const PILLOW_BITS = 22;

export const inPillowUnits = (rule: TapRule): TapRule =>
  withWeights(rule, (weight) => roundHalfAway(weight * 2 ** PILLOW_BITS));

/**
 * torch rounds the weights to as many bits as let the largest on the whole axis fit in an int16. They are given in
 * Pillow's units, in which the same sums come out.
 */
export function inTorchUnits(rule: TapRule): TapRule {
  let axis = { from: 0, to: 0, bits: 0 };
  return (index, from, to, vertical) => {
    if (axis.from !== from || axis.to !== to) {
      let largest = 0;
      let bits = 0;
      for (let i = 0; i < to; i++)
        for (const weight of rule(i, from, to, vertical).weights) largest = max(largest, weight);
      while (bits < PILLOW_BITS && trunc(0.5 + largest * 2 ** (bits + 1)) < 2 ** 15) bits++;
      axis = { from, to, bits };
    }
    const { first, weights } = rule(index, from, to, vertical);
    return {
      first,
      weights: weights.map((weight) => roundHalfAway(weight * 2 ** axis.bits) << (PILLOW_BITS - axis.bits)),
    };
  };
}

const openCvScale = (from: number, to: number) => 1 / (to / from);
const openCvPosition = (index: number, from: number, to: number) => fround((index + 0.5) * openCvScale(from, to) - 0.5);

/** OpenCV moves a horizontal tap that falls outside onto the edge, but only clamps the rows of a vertical one. */
function linearPair(first: number, fraction: number, from: number, vertical: boolean): Taps {
  if (!vertical && (first < 0 || first >= from - 1)) return { first: clamp(first, 0, from - 1), weights: [1] };
  return { first, weights: [fround(1 - fraction), fraction] };
}

export const openCvLinear: TapRule = (index, from, to, vertical) => {
  const position = openCvPosition(index, from, to);
  return linearPair(floor(position), fround(position - floor(position)), from, vertical);
};

/** Keys' cubic with a = -0.75, each operation in float32. */
export const openCvCubic: TapRule = (index, from, to) => {
  const position = openCvPosition(index, from, to);
  const x = fround(position - floor(position));
  const step = (value: number, factor: number, term: number) => fround(fround(value * factor) + term);
  const near = (at: number) => step(fround(step(1.25, at, -2.25) * at), at, 1);
  const further = fround(x + 1);
  const far = step(step(step(-0.75, further, 3.75), further, -6), further, 3);
  const left = near(x);
  const right = near(fround(1 - x));
  return { first: floor(position) - 1, weights: [far, left, right, fround(fround(fround(1 - far) - left) - right)] };
};

/** What INTER_AREA does on both axes when either grows. */
export const openCvAreaGrowing: TapRule = (index, from, to, vertical) => {
  const first = floor(index * openCvScale(from, to));
  const overlap = fround(index + 1 - (first + 1) * (to / from));
  return linearPair(first, overlap <= 0 ? 0 : overlap - floor(overlap), from, vertical);
};

export const openCvAreaShrinking: TapRule = (index, from, to) => {
  const scale = openCvScale(from, to);
  const start = index * scale;
  const end = start + scale;
  const cell = min(scale, from - start);
  const high = min(floor(end), from - 1);
  const low = min(ceil(start), high);
  const partial = low - start > 0.001;
  const weights = partial ? [(low - start) / cell] : [];
  for (let i = low; i < high; i++) weights.push(1 / cell);
  if (end - high > 0.001) weights.push(min(end - high, 1, cell) / cell);
  return { first: partial ? low - 1 : low, weights };
};

/** OpenCV's own test, in which rounding makes a few whole factors, such as 49, count as fractional. */
export function isWholeFactor(from: number, to: number): boolean {
  const scale = openCvScale(from, to);
  return abs(scale - Math.round(scale)) < Number.EPSILON;
}

export const openCvBlock: TapRule = (index, from, to) => ({
  first: (index * from) / to,
  weights: new Array(from / to).fill(1),
});

type Filter = (offset: number) => number;

/** A filter that is widened where the axis shrinks. `round` is applied to each result: torch's floats are float32. */
function antialiased(radius: number, filter: Filter, round = (value: number) => value): TapRule {
  return (index, from, to) => {
    // Both libraries skip the pass along an axis that keeps its length.
    if (from === to) return { first: index, weights: [1] };
    const scale = round(from / to);
    const stretch = max(scale, 1);
    const centre = round((index + 0.5) * scale);
    const first = max(trunc(round(centre - radius * stretch) + 0.5), 0);
    const end = min(trunc(round(centre + radius * stretch) + 0.5), from);
    const weights: number[] = [];
    let sum = 0;
    for (let tap = first; tap < end; tap++) {
      const weight = round(filter(round((round(tap - centre) + 0.5) * round(1 / stretch))));
      weights.push(weight);
      sum = round(sum + weight);
    }
    return { first, weights: weights.map((weight) => round(weight / sum)) };
  };
}

const triangle: Filter = (offset) => max(1 - abs(offset), 0);

/** Keys' cubic with a = -0.5. */
const cubic: Filter = (offset) => {
  const x = abs(offset);
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
};

/** The same, with the fused multiply-adds of torch's x86 builds. */
const cubicInFloat32: Filter = (offset) => {
  const x = abs(offset);
  if (x < 1) return fround(fround(1.5 * x - 2.5) * x) * x + 1;
  return x < 2 ? fround(fround(-0.5 * x + 2.5) * x - 4) * x + 2 : 0;
};

const sinc = (x: number) => (x === 0 ? 1 : Math.sin(x * Math.PI) / (x * Math.PI));

export const bilinear = antialiased(1, triangle);
export const bicubic = antialiased(2, cubic);
export const lanczos = antialiased(3, (offset) => (offset >= -3 && offset < 3 ? sinc(offset) * sinc(offset / 3) : 0));
export const bilinearInFloat32 = antialiased(1, triangle, fround);
export const bicubicInFloat32 = antialiased(2, cubicInFloat32, fround);

export const openCvNearest: TapRule = (index, from, to) => ({
  first: min(floor(index * openCvScale(from, to)), from - 1),
  weights: [1],
});

/** Pillow adds the step for each pixel, and the roundings add up. Indices are asked for in order, so the walk is kept. */
let walk = { from: 0, to: 0, index: 0, position: 0 };

export const pillowNearest: TapRule = (index, from, to) => {
  if (walk.from !== from || walk.to !== to || walk.index > index)
    walk = { from, to, index: 0, position: (from / to) * 0.5 };
  for (; walk.index < index; walk.index++) walk.position += from / to;
  return { first: min(trunc(walk.position), from - 1), weights: [1] };
};
