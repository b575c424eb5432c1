// Why two tensors of the same sample differ. Each step looks for one change that brings them much closer, and keeps it.

import { cheapest, itemAt, range, sum, zip } from '../lists.js';
import { integerRange, isFloat } from '../tensor/dtype.js';
import { formatShape } from '../tensor/tensor.js';
import { fitLine } from './regression.js';
import { gridFor, type Loaded, type Planes, planesOf } from './tensor-files.js';

export interface Cause {
  kind:
    | 'layout'
    | 'size'
    | 'type'
    | 'channel-order'
    | 'rotation'
    | 'shift'
    | 'scale'
    | 'rounding'
    | 'resampler'
    | 'noise'
    | 'not-finite'
    | 'unknown';
  message: string;
}

const messages = {
  size: 'a different resize or crop ratio: one shows more of the picture',
  rotation:
    'rotated or mirrored: one side applies EXIF orientation, as OpenCV does, and the other ignores it, as Pillow does',
  rounding:
    'rounding: the values are at most one step apart, as between truncating and rounding, or two orders of arithmetic',
  resampler: 'a different resampler (or decoder): the same picture in the same place, with other fine detail',
  noise:
    "small differences throughout. In a model's outputs they come from another runtime or precision, or from inputs that differ: diff those first",
  unknown: 'no single cause: the two hardly resemble each other',
};
const CLOSE_RESAMPLER: Cause = {
  kind: 'resampler',
  message:
    'a slightly different resampler (or decoder), which moves some pixels by one level. Pillow 12 and 13 differ like this on tall pictures, and torchvision differs from both. "tensorprep identify" tells which was used',
};
const cause = (kind: keyof typeof messages): Cause => ({ kind, message: messages[kind] });

const fraction = (value: number) => value - Math.floor(value);

const POINTS = 1200;
const MAX_SHIFT = 32;

/** Where in the first tensor to find what the second has at a place. */
type Warp = (x: number, y: number) => readonly [x: number, y: number];

type Values = [first: Float64Array, second: Float64Array];

/** For each channel, the values of both at places spread over the second. */
function sampled(a: Planes, b: Planes, warp: Warp, order: readonly number[], count = POINTS): Values[] {
  const from = new Int32Array(count);
  const to = new Int32Array(count);
  let found = 0;
  for (let i = 0; i < count; i++) {
    const x = Math.floor(fraction(i * 0.7548776662) * b.width);
    const y = Math.floor(fraction(i * 0.569840291) * b.height);
    const [fromX, fromY] = warp(x, y);
    if (fromX < 0 || fromY < 0 || fromX >= a.width || fromY >= a.height) continue;
    from[found] = fromY * a.width + fromX;
    to[found++] = y * b.width + x;
  }
  function pick(plane: Float64Array, places: Int32Array): Float64Array {
    const values = new Float64Array(found);
    // biome-ignore lint/style/noNonNullAssertion: this runs for thousands of shifts
    for (let i = 0; i < found; i++) values[i] = plane[places[i]!]!;
    return values;
  }
  return order.map((source, channel) => [pick(itemAt(a.planes, source), from), pick(itemAt(b.planes, channel), to)]);
}

function mismatch(...given: Parameters<typeof sampled>): number {
  const pairs = sampled(...given);
  const lines = pairs.map(([xs, ys]) => (xs.length < 20 ? undefined : fitLine(xs, ys)));
  return lines.reduce((sum, line) => sum + (line && line.slope >= 0 ? line.unexplained : 1), 0) / pairs.length;
}

const same: Warp = (x, y) => [x, y];

function orders(channels: number): number[][] {
  const identity = range(0, channels - 1);
  const of3 = [
    [2, 1, 0],
    [1, 0, 2],
    [0, 2, 1],
    [1, 2, 0],
    [2, 0, 1],
  ];
  return [
    identity,
    ...(channels === 3 || channels === 4
      ? of3.map((order) => [...order, ...identity.slice(3)])
      : [identity.toReversed()]),
  ];
}

function turns({ width, height }: Planes): Warp[] {
  const flips: Warp[] = [
    (x, y) => [width - 1 - x, y],
    (x, y) => [x, height - 1 - y],
    (x, y) => [width - 1 - x, height - 1 - y],
  ];
  return width === height
    ? [
        ...flips,
        ...[same, ...flips].map(
          (flip): Warp =>
            (x, y) =>
              flip(y, x),
        ),
      ]
    : flips;
}

function geometryOf(a: Planes, b: Planes, order: number[], picture: boolean): { warp: Warp; cause?: Cause } {
  const still = mismatch(a, b, same, order);
  if (still < 1e-4 || (!picture && a.height > 1)) return { warp: same };
  const reach = (length: number) => range(-Math.min(MAX_SHIFT, length >> 2), Math.min(MAX_SHIFT, length >> 2));
  const shifts = reach(a.height).flatMap((down) =>
    reach(a.width).map((across) => ({ across, down, warp: ((x, y) => [x + across, y + down]) as Warp })),
  );
  const shift = cheapest(shifts, ({ warp }) => mismatch(a, b, warp, order.slice(0, 1), 250)).item;
  const moved = picture
    ? `a shifted crop: the second lies ${shift.across} pixel(s) to the right and ${shift.down} down`
    : `a shifted window: the second starts ${shift.across} samples later`;
  // A change counts only if it leaves less than its `share` of the mismatch.
  const changes: { warp: Warp; cause: Cause; share: number }[] = [
    { warp: shift.warp, share: 0.2, cause: { kind: 'shift', message: moved } },
  ];
  if (picture) {
    const zoomed =
      (percent: number): Warp =>
      (x, y) => [
        Math.round((x - (b.width - 1) / 2) * (percent / 100) + (a.width - 1) / 2),
        Math.round((y - (b.height - 1) / 2) * (percent / 100) + (a.height - 1) / 2),
      ];
    const zoom = cheapest(range(70, 143), (percent) => mismatch(a, b, zoomed(percent), order)).item;
    if (Math.abs(zoom - 100) > 1) changes.push({ warp: zoomed(zoom), share: 0.5, cause: cause('size') });
    for (const warp of turns(a)) changes.push({ warp, share: 0.5, cause: cause('rotation') });
  }
  const { item, cost } = cheapest(changes, ({ warp }) => mismatch(a, b, warp, order));
  return cost < item.share * still ? item : { warp: same };
}

/** A model's outputs are often tables, and may have any shape. A grey picture differs from them in that neighbours are alike. */
function isPicture(planes: Planes): boolean {
  const { width, height } = planes;
  if (Math.max(width, height) > 8 * Math.min(width, height)) return false;
  const neighbours: Warp[] = [(x, y) => [x + 1, y], (x, y) => [x, y + 1]];
  return planes.planes.length >= 3 || neighbours.every((warp) => mismatch(planes, planes, warp, [0]) < 0.7);
}

/** Rounding moves a level one way only; a different resampler moves it both ways. */
function isRounding(pairs: Values[], a: Loaded, b: Loaded): boolean {
  const differences = pairs.flatMap(([xs, ys], channel) =>
    zip([...xs], ys).map(([x, y]) => ({ level: `${channel} ${x}`, x, by: y - x })),
  );
  if (isFloat(a.dtype) && isFloat(b.dtype)) {
    const largest = differences.reduce((most, { x }) => Math.max(most, Math.abs(x)), 0);
    return differences.every(
      ({ by }) => Math.abs(by) <= largest * ([a.dtype, b.dtype].includes('float16') ? 1e-3 : 2e-6),
    );
  }
  const raised = new Set(differences.filter(({ by }) => by > 0).map(({ level }) => level));
  return differences.every(({ by, level, x }) => Math.abs(by) <= 1 && (by >= 0 || x === 0 || !raised.has(level)));
}

/** Most values are equal, and nearly all the others are apart by the same smallest step. */
function isOneLevelApart([xs, ys]: Values): boolean {
  const gaps = xs.map((x, i) => Math.abs(x - itemAt(ys, i))).filter((gap) => gap > 0);
  const level = Math.min(...gaps);
  return gaps.length < xs.length / 2 && gaps.filter((gap) => gap > 1.5 * level).length <= gaps.length / 20;
}

function valueCauses(pairs: Values[], a: Loaded, b: Loaded, picture: boolean): Cause[] {
  if (pairs.every(([xs, ys]) => xs.every((x, i) => x === ys[i]))) return [];
  if (isRounding(pairs, a, b)) return [cause('rounding')];
  // Clipped values lie on no line.
  const inside = (value: number, { dtype }: Loaded) => !dtype.endsWith('int8') || !integerRange(dtype).includes(value);
  const lines = pairs.flatMap(([allXs, allYs]) => {
    const points = zip([...allXs], allYs).filter(([x, y]) => inside(x, a) && inside(y, b));
    const xs = points.map(([x]) => x);
    const ys = points.map(([, y]) => y);
    const apart = Math.sqrt(sum(points.map(([x, y]) => (y - x) ** 2)) / points.length);
    return xs.some((x) => x !== xs[0]) ? [{ ...fitLine(xs, ys), apart }] : [];
  });
  if (lines.length === 0 || lines.some(({ unexplained }) => unexplained > 0.6)) return [cause('unknown')];

  const causes: Cause[] = [];
  const scaled = lines.some(({ apart, residual }) => apart > 2 * residual);
  if (scaled) {
    const brief = (key: 'slope' | 'offset') =>
      [...new Set(lines.map((line) => Number(Number(line[key].toPrecision(4)).toFixed(5))))].join(', ');
    const message = `a different scale or mean: the second is the first times ${brief('slope')}, plus ${brief('offset')}`;
    causes.push({ kind: 'scale', message });
  }
  const noise = (slope: number) => 0.35 * Math.hypot(isFloat(a.dtype) ? 0 : slope, isFloat(b.dtype) ? 0 : 1);
  if (!scaled || lines.some(({ unexplained, residual, slope }) => unexplained > 1e-5 && residual > 1.5 * noise(slope)))
    causes.push(picture && pairs.every(isOneLevelApart) ? CLOSE_RESAMPLER : cause(picture ? 'resampler' : 'noise'));
  return causes;
}

export function causesOf(first: Loaded, second: Loaded): Cause[] {
  const causes: Cause[] =
    first.dtype === second.dtype ? [] : [{ kind: 'type', message: `the type: ${first.dtype} against ${second.dtype}` }];
  if (![first, second].every(({ values }) => values.every(Number.isFinite)))
    return [...causes, { kind: 'not-finite', message: 'NaN or infinity' }];
  const gridA = gridFor(first.shape);
  const gridB = gridFor(second.shape);
  const shapes = `${formatShape(first.shape)} against ${formatShape(second.shape)}`;
  const channels = Math.min(gridA.channels, gridB.channels);
  if (
    gridA.height !== gridB.height ||
    gridA.width !== gridB.width ||
    (gridA.channels !== gridB.channels && channels < 3)
  )
    return [...causes, { kind: 'size', message: `the size: ${shapes}` }];
  if (gridA.planar !== gridB.planar || gridA.channels !== gridB.channels)
    causes.push({ kind: 'layout', message: `the layout (CHW against HWC): ${shapes}` });

  let a = planesOf(first.values, gridA);
  let b = planesOf(second.values, gridB);
  const [identity, ...otherOrders] = orders(channels) as [number[], ...number[][]];
  const flippedA = planesOf(first.values, { ...gridA, planar: !gridA.planar });
  const flippedB = planesOf(second.values, { ...gridB, planar: !gridB.planar });
  const reread = cheapest(
    [
      [a, flippedB],
      [flippedA, b],
    ] as [Planes, Planes][],
    ([x, y]) => mismatch(x, y, same, identity),
  );
  if (channels > 1 && reread.cost < Math.min(0.5 * mismatch(a, b, same, identity), 0.3)) {
    [a, b] = reread.item;
    causes.push({
      kind: 'layout',
      message:
        'the layout: the values of one lie as CHW and those of the other as HWC, as after a reshape in place of a transpose',
    });
  }
  const bestOrder = (warp: Warp) => {
    const { item, cost } = cheapest(otherOrders, (order) => mismatch(a, b, warp, order));
    return cost < 0.5 * mismatch(a, b, warp, identity) - 1e-9 ? item : identity;
  };
  const picture = isPicture(a);
  const { warp, cause: moved } = geometryOf(a, b, bestOrder(same), picture);
  const order = bestOrder(warp);
  if (moved) causes.push(moved);
  if (order !== identity)
    causes.push({
      kind: 'channel-order',
      message: `the channel order: ${order[0] === 2 && order[1] === 1 ? 'RGB against BGR' : `the second has channels ${order.join(', ')} of the first`}`,
    });
  // After a turn or a zoom the pixels only roughly coincide.
  if (moved && moved.kind !== 'shift') return causes;
  causes.push(...valueCauses(sampled(a, b, warp, order, 5 * POINTS), first, second, picture));
  return causes.length > 0 ? causes : [{ kind: 'unknown', message: 'a few scattered values' }];
}
