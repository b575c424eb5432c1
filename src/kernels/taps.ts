// Which source pixels make each output pixel, and with what weights, along one axis. The order of the
// floating-point operations is that of OpenCV and Pillow, and changing it changes bytes.
import { clamp, roundHalfAway, roundHalfEven } from '../tensor/rounding.js';

export interface Taps {
  first: number;
  weights: number[];
}

/** Gives the taps of output `index`, where `from` pixels become `to`. */
export type TapRule = (index: number, from: number, to: number, vertical: boolean) => Taps;

const { fround, floor, ceil, trunc, min, max, abs } = Math;
const openCvScale = (from: number, to: number) => 1 / (to / from);

/** OpenCV moves a horizontal tap that falls outside onto the edge, but only clamps the rows of a vertical one. */
function linearPair(first: number, fraction: number, from: number, vertical: boolean): Taps {
  if (!vertical && (first < 0 || first >= from - 1)) return { first: clamp(first, 0, from - 1), weights: [2048] };
  return { first, weights: [roundHalfEven(fround(1 - fraction) * 2048), roundHalfEven(fraction * 2048)] };
}

export const openCvLinear: TapRule = (index, from, to, vertical) => {
  const position = fround((index + 0.5) * openCvScale(from, to) - 0.5);
  return linearPair(floor(position), fround(position - floor(position)), from, vertical);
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

const PILLOW_ONE = 2 ** 22;

function pillowRule(radius: number, filter: (offset: number) => number): TapRule {
  return (index, from, to) => {
    // Pillow skips the pass along an axis that keeps its length.
    if (from === to) return { first: index, weights: [PILLOW_ONE] };
    const stretch = max(from / to, 1);
    const centre = (index + 0.5) * (from / to);
    const first = max(trunc(centre - radius * stretch + 0.5), 0);
    const end = min(trunc(centre + radius * stretch + 0.5), from);
    const weights: number[] = [];
    let sum = 0;
    for (let tap = first; tap < end; tap++) {
      const weight = filter((tap - centre + 0.5) * (1 / stretch));
      weights.push(weight);
      sum += weight;
    }
    return { first, weights: weights.map((weight) => roundHalfAway((weight / sum) * PILLOW_ONE)) };
  };
}

export const pillowBilinear = pillowRule(1, (offset) => max(1 - abs(offset), 0));

export const pillowBicubic = pillowRule(2, (offset) => {
  const x = abs(offset);
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
});

const sinc = (x: number) => (x === 0 ? 1 : Math.sin(x * Math.PI) / (x * Math.PI));

export const pillowLanczos = pillowRule(3, (offset) =>
  offset >= -3 && offset < 3 ? sinc(offset) * sinc(offset / 3) : 0,
);

export const openCvNearest: TapRule = (index, from, to) => ({
  first: min(floor(index * openCvScale(from, to)), from - 1),
  weights: [PILLOW_ONE],
});

/** Pillow adds the step for each pixel, and the roundings add up. Indices are asked for in order, so the walk is kept. */
let walk = { from: 0, to: 0, index: 0, position: 0 };

export const pillowNearest: TapRule = (index, from, to) => {
  if (walk.from !== from || walk.to !== to || walk.index > index)
    walk = { from, to, index: 0, position: (from / to) * 0.5 };
  for (; walk.index < index; walk.index++) walk.position += from / to;
  return { first: min(trunc(walk.position), from - 1), weights: [PILLOW_ONE] };
};
