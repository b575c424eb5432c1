// Finds the arithmetic that turns each channel's 256 levels into the values that a tensor holds for them.

import { f16round } from '@petamoriken/float16';
import { type Scaling, scalings } from '../../choose/pictures/scalings.js';
import { cheapest, itemAt, range, zip } from '../../lists.js';
import { normalizer } from '../../stages/value/normalize.js';
import { type DType, integerRange } from '../../tensor/dtype.js';
import { clamp, roundings } from '../../tensor/rounding.js';
import { fitLine } from '../regression.js';
import type { Entry } from './candidates.js';

/** The levels that were seen, and the value of each. */
export interface Table {
  levels: number[];
  values: number[];
  /** Errors up to this size count as equal, since the values are known no better. */
  noise?: number;
}

interface Affine {
  slope: number;
  offset: number;
}

/** The line that passes most centrally through an interval at each level. Its margin is convex in the slope. */
function lineThrough(
  levels: readonly number[],
  bounds: readonly (readonly [number, number])[],
  guess: number,
): Affine & { margin: number } {
  const intervals = zip(levels, bounds);
  const at = (slope: number) => {
    let low = Number.NEGATIVE_INFINITY;
    let high = Number.POSITIVE_INFINITY;
    for (const [level, [from, to]] of intervals) {
      low = Math.max(low, from - slope * level);
      high = Math.min(high, to - slope * level);
    }
    return { slope, offset: (low + high) / 2, margin: high - low };
  };
  let low = guess - Math.abs(guess) / 2;
  let high = guess + Math.abs(guess) / 2;
  for (let round = 0; round < 70; round++) {
    const third = (high - low) / 3;
    if (at(low + third).margin < at(high - third).margin) low += third;
    else high -= third;
  }
  return at(low);
}

interface Way {
  divisor: number;
  /** Whether the last step divides by `std` or multiplies by `scale`. */
  last: 'std' | 'scale';
  precision: 'float32' | 'float64';
}

/** People write round numbers, so the fewest digits that give the least error are taken. */
function roundest(
  { levels, values, noise = 0 }: Table,
  { slope, offset }: Affine,
  { divisor, last, precision }: Way,
  store: (value: number) => number,
) {
  const mean = -offset / slope / divisor;
  const factor = last === 'std' ? 1 / (slope * divisor) : slope * divisor;
  const digits = range(0, 10)
    .flatMap((sum) => range(0, sum).map((first) => [first, sum - first] as const))
    .concat(range(6, 12).map((n) => [n, n]));
  const trials = digits.map(([ofMean, ofFactor]) => ({
    mean: Number(mean.toFixed(ofMean)) || 0,
    factor: Number(factor.toPrecision(ofFactor + 1)),
    digits: ofMean + ofFactor,
  }));
  const { item, cost } = cheapest(trials, (trial) => {
    const normalized = normalizer({ divisor, mean: trial.mean, std: 1, scale: 1, [last]: trial.factor }, precision);
    return levels.reduce(
      (worst, level, i) => Math.max(worst, Math.abs(store(normalized(level)) - itemAt(values, i))),
      noise,
    );
  });
  return { ...item, error: cost };
}

/** Halving the divisor and doubling the rest is as exact, and may save a digit, but nobody would recognise it. */
const isWellKnown = (way: Way, channel: { mean: number; factor: number }): boolean =>
  way.last === 'std' &&
  Object.values<Scaling>(scalings).some(
    ({ divisor, mean, std }) => divisor === way.divisor && mean.includes(channel.mean) && std.includes(channel.factor),
  );

function normalizing(
  tables: readonly Table[],
  lines: readonly Affine[],
  ways: readonly Way[],
  store: (value: number) => number,
) {
  const tried = ways.map((way) => {
    const channels = zip(tables, lines).map(([table, line]) => roundest(table, line, way, store));
    return {
      way,
      channels,
      error: Math.max(...channels.map(({ error }) => error)),
      digits: channels.reduce((sum, each) => sum + (isWellKnown(way, each) ? 0 : each.digits), 0),
    };
  });
  const { way, channels, error } = itemAt(
    tried.sort((a, b) => a.error - b.error || a.digits - b.digits),
    0,
  );
  const listed = (key: 'mean' | 'factor') => {
    const values = channels.map((each) => each[key]);
    return new Set(values).size === 1 ? values[0] : values;
  };
  const options = {
    divisor: way.divisor,
    mean: listed('mean'),
    [way.last]: listed('factor'),
    precision: way.precision,
  };
  return {
    error,
    stages: way.divisor === 1 && options.mean === 0 && listed('factor') === 1 ? [] : [{ normalize: options }],
  };
}

const waysOf = (divisors: number[], precisions: Way['precision'][]): Way[] =>
  precisions.flatMap((precision) =>
    divisors.flatMap((divisor) => (['std', 'scale'] as const).map((last) => ({ divisor, last, precision }))),
  );

const DIVISORS = [1, 255, 127.5, 128, 256];
const floatRoundings: Partial<Record<DType, (value: number) => number>> = { float16: f16round, float32: Math.fround };

function floatStages(tables: readonly Table[], dtype: DType) {
  const lines = tables.map(({ levels, values }) => {
    const line = fitLine(levels, values);
    const halfStep = (value: number) => 2 ** (Math.max(Math.floor(Math.log2(Math.abs(value))), -14) - 11);
    return dtype === 'float16'
      ? lineThrough(
          levels,
          values.map((value) => [value - halfStep(value), value + halfStep(value)]),
          line.slope,
        )
      : line;
  });
  const store = floatRoundings[dtype] ?? Number;
  const { stages, error } = normalizing(tables, lines, waysOf(DIVISORS, ['float32', 'float64']), store);
  return { error, stages: [...stages, { cast: { dtype } }] };
}

/** Integers do not show their scale, so it is folded into the normalisation. A zero point shows only in how they round. */
function integerStages(tables: readonly Table[], dtype: DType) {
  const [min, max] = integerRange(dtype);
  const guesses = tables.map(({ levels, values }) => {
    const inside = (_: number, i: number) => itemAt(values, i) > min && itemAt(values, i) < max;
    return fitLine(levels.filter(inside), values.filter(inside)).slope || 1;
  });
  const attempt = (rounding: keyof typeof roundings, zeroPoint: number) => {
    const boundsOf = (value: number): [number, number] => {
      const level = value - zeroPoint;
      const [below, above] = rounding === 'toward-zero' ? [level > 0 ? 0 : 1, level < 0 ? 0 : 1] : [0.5, 0.5];
      return [
        value === min ? Number.NEGATIVE_INFINITY : level - below,
        value === max ? Number.POSITIVE_INFINITY : level + above,
      ];
    };
    const lines: Affine[] = [];
    for (const [channel, { levels, values }] of tables.entries()) {
      const line = lineThrough(levels, values.map(boundsOf), itemAt(guesses, channel));
      const usual = rounding === 'half-even' && zeroPoint === 0;
      if (!(line.margin > -1e-3) && !usual) return { error: Number.POSITIVE_INFINITY, stages: [] };
      lines.push(line);
    }
    const store = (value: number) => clamp(roundings[rounding](Math.fround(value)) + zeroPoint, min, max);
    const { stages, error } = normalizing(tables, lines, waysOf([1, 255], ['float32']), store);
    const plain = stages.length === 0 && dtype === 'uint8' && zeroPoint === 0;
    return { error, stages: plain ? [] : [...stages, { quantize: { dtype, scale: 1, zeroPoint, rounding } }] };
  };
  const trials: [keyof typeof roundings, number][] = [
    ['toward-zero', 0],
    ['half-even', 1],
    ...range(min, max).flatMap((zero): typeof trials => [['toward-zero', zero]]),
    ['half-away', 0],
    ['half-away', min + 128],
  ];
  let best = attempt('half-even', 0);
  for (const trial of trials) {
    if (best.error === 0) break;
    const next = attempt(...trial);
    if (next.error < best.error) best = next;
  }
  return best;
}

export function valueStages(tables: readonly Table[], dtype: DType): Entry[] {
  return (dtype === 'int8' || dtype === 'uint8' ? integerStages : floatStages)(tables, dtype).stages;
}

/** For values that were resized in float, and so are known only by the line on which they lie. */
export function lineStages(lines: readonly Affine[], dtype: DType): Entry[] {
  const levels = [0, 255];
  const noise = Math.max(...lines.map(({ slope }) => Math.abs(255 * slope))) * (dtype === 'float16' ? 1e-4 : 4e-7);
  const tables = lines.map(({ slope, offset }) => ({ levels, values: [offset, offset + 255 * slope], noise }));
  return normalizing(tables, lines, waysOf(DIVISORS, ['float32']), Number).stages;
}
