// Finds the arithmetic that turns each channel's 256 levels into the values that a tensor holds for them.
import { f16round } from '@petamoriken/float16';
import { cheapest, range } from '../../lists.js';
import { normalizer } from '../../stages/value/normalize.js';
import { type DType, integerRange } from '../../tensor/dtype.js';
import { clamp, roundings } from '../../tensor/rounding.js';
import { fitLine } from '../regression.js';

/** The levels that were seen, and the value of each. */
export interface Table {
  levels: number[];
  values: number[];
}

export type Entry = Record<string, object>;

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
  const at = (slope: number) => {
    let [low, high] = [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
    for (const [i, [from, to]] of bounds.entries())
      [low, high] = [Math.max(low, from - slope * levels[i]!), Math.min(high, to - slope * levels[i]!)];
    return { slope, offset: (low + high) / 2, margin: high - low };
  };
  let [low, high] = [guess - Math.abs(guess) / 2, guess + Math.abs(guess) / 2];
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
  { levels, values }: Table,
  { slope, offset }: Affine,
  { divisor, last, precision }: Way,
  store: (value: number) => number,
) {
  const [mean, factor] = [-offset / slope / divisor, last === 'std' ? 1 / (slope * divisor) : slope * divisor];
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
    return levels.reduce((worst, level, i) => Math.max(worst, Math.abs(store(normalized(level)) - values[i]!)), 0);
  });
  return { ...item, error: cost };
}

function normalizing(
  tables: readonly Table[],
  lines: readonly Affine[],
  ways: readonly Way[],
  store: (value: number) => number,
) {
  const tried = ways.map((way) => {
    const channels = tables.map((table, channel) => roundest(table, lines[channel]!, way, store));
    return {
      way,
      channels,
      error: Math.max(...channels.map(({ error }) => error)),
      digits: channels.reduce((sum, { digits }) => sum + digits, 0),
    };
  });
  const { way, channels, error } = tried.sort((a, b) => a.error - b.error || a.digits - b.digits)[0]!;
  const listed = (key: 'mean' | 'factor') =>
    channels.every((each) => each[key] === channels[0]![key]) ? channels[0]![key] : channels.map((each) => each[key]);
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
  const store = dtype === 'float16' ? f16round : dtype === 'float32' ? Math.fround : (value: number) => value;
  const { stages, error } = normalizing(
    tables,
    lines,
    waysOf([1, 255, 127.5, 128, 256], ['float32', 'float64']),
    store,
  );
  return { error, stages: [...stages, { cast: { dtype } }] };
}

/** Integers do not show their scale, so it is folded into the normalisation. A zero point shows only in how they round. */
function integerStages(tables: readonly Table[], dtype: DType) {
  const [min, max] = integerRange(dtype);
  const guesses = tables.map(({ levels, values }) => {
    const inside = (_: number, i: number) => values[i]! > min && values[i]! < max;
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
      const line = lineThrough(levels, values.map(boundsOf), guesses[channel]!);
      if (!(line.margin > -1e-3) && (rounding !== 'half-even' || zeroPoint !== 0)) return undefined;
      lines.push(line);
    }
    const store = (value: number) => clamp(roundings[rounding](Math.fround(value)) + zeroPoint, min, max);
    const { stages, error } = normalizing(tables, lines, waysOf([1, 255], ['float32']), store);
    const plain = stages.length === 0 && dtype === 'uint8' && zeroPoint === 0;
    return { error, stages: plain ? [] : [...stages, { quantize: { dtype, scale: 1, zeroPoint, rounding } }] };
  };
  const trials: [keyof typeof roundings, number][] = [
    ['half-even', 0],
    ['toward-zero', 0],
    ['half-even', 1],
    ...range(min, max).flatMap((zero): typeof trials => [['toward-zero', zero]]),
    ['half-away', 0],
    ['half-away', min + 128],
  ];
  let best = attempt(...trials[0]!)!;
  for (const trial of trials.slice(1)) {
    if (best.error === 0) break;
    const next = attempt(...trial);
    if (next && next.error < best.error) best = next;
  }
  return best;
}

export function valueStages(tables: readonly Table[], dtype: DType): Entry[] {
  return (dtype === 'int8' || dtype === 'uint8' ? integerStages : floatStages)(tables, dtype).stages;
}
