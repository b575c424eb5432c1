// Bilinear stretching of a plane of 32-bit floats, in torch's order of operations. A table has two source indices for
// each output position, and after all of those, two weights for each.
import { clipLevels } from '../signal/quantize';
import { nearest } from './resample';

/** The products of a position's two neighbouring values, then those of the next position. */
function products(row: usize, first: usize, next: usize, weights: v128): v128 {
  return f32x4.mul(v128.load64_lane(row + next * 4, v128.load64_zero(row + first * 4), 1), weights);
}

function stretchRow(row: usize, table: usize, width: usize, to: usize): void {
  const end = to + width * 4;
  let weights = table + width * 8;
  // Only the last positions read one value twice, where the rest read two neighbours.
  let plain = width;
  while (plain > 0 && load<usize>(table + plain * 8 - 8) === load<usize>(table + plain * 8 - 4)) plain--;
  for (const last = to + (plain & ~3) * 4; to < last; to += 16, table += 32, weights += 32) {
    const first = products(row, load<usize>(table), load<usize>(table, 8), v128.load(weights));
    const second = products(row, load<usize>(table, 16), load<usize>(table, 24), v128.load(weights, 16));
    v128.store(to, f32x4.add(f32x4.shuffle(first, second, 0, 2, 4, 6), f32x4.shuffle(first, second, 1, 3, 5, 7)));
  }
  for (; to < end; to += 4, table += 8, weights += 8) {
    const first = load<f32>(row + load<usize>(table) * 4) * load<f32>(weights);
    store<f32>(to, first + load<f32>(row + load<usize>(table, 4) * 4) * load<f32>(weights, 4));
  }
}

/** The bytes of a row in the scratch, which holds three. Neighbouring source rows take the first two in turn. */
function rowBytes(width: usize): usize {
  return (width + 16) * 4;
}

/** Stretches the source rows that an entry of the vertical table reads, from `next` on. Returns the next to do. */
function stretchRows(
  source: usize,
  sourceWidth: usize,
  xTable: usize,
  width: usize,
  entry: usize,
  next: usize,
  scratch: usize,
): usize {
  for (next = max(next, load<usize>(entry)); next <= load<usize>(entry, 4); next++) {
    stretchRow(source + next * sourceWidth * 4, xTable, width, scratch + (next & 1) * rowBytes(width));
  }
  return next;
}

function blended(above: usize, below: usize, aboveWeight: v128, belowWeight: v128): v128 {
  return f32x4.add(f32x4.mul(v128.load(above), aboveWeight), f32x4.mul(v128.load(below), belowWeight));
}

/** Writes up to three floats past the end. */
export function stretchPlane(
  source: usize,
  sourceWidth: usize,
  xTable: usize,
  width: usize,
  yTable: usize,
  height: usize,
  scratch: usize,
  target: usize,
): void {
  for (let y: usize = 0, next: usize = 0; y < height; y++, yTable += 8, target += width * 4) {
    next = stretchRows(source, sourceWidth, xTable, width, yTable, next, scratch);
    const above = scratch + (load<usize>(yTable) & 1) * rowBytes(width);
    const below = scratch + (load<usize>(yTable, 4) & 1) * rowBytes(width);
    const aboveWeight = v128.load32_splat(yTable + height * 8);
    const belowWeight = v128.load32_splat(yTable + height * 8, 4);
    for (let x: usize = 0; x < width * 4; x += 16) {
      v128.store(target + x, blended(above + x, below + x, aboveWeight, belowWeight));
    }
  }
}

/** The greatest magnitude among the values, or NaN. The bits of magnitudes are ordered as integers are. */
export function greatestMagnitude(values: usize, count: usize): f32 {
  const end = values + count * 4;
  let most = i32x4.splat(0);
  for (; values + 32 <= end; values += 32) {
    most = i32x4.max_s(most, i32x4.max_s(f32x4.abs(v128.load(values)), f32x4.abs(v128.load(values, 16))));
  }
  for (; values < end; values += 4) most = i32x4.max_s(most, f32x4.abs(v128.load32_splat(values)));
  const low = max(i32x4.extract_lane(most, 0), i32x4.extract_lane(most, 1));
  return reinterpret<f32>(max(low, max(i32x4.extract_lane(most, 2), i32x4.extract_lane(most, 3))));
}

/** Blends two rows and quantises them. `weights` is the address of the rows' two weights. */
function rowToLevels(
  above: usize,
  below: usize,
  weights: usize,
  to: usize,
  width: usize,
  step: v128,
  zero: v128,
  truncates: bool,
): void {
  const aboveWeight = v128.load32_splat(weights);
  const belowWeight = v128.load32_splat(weights, 4);
  const end = to + width * 2;
  do {
    const first = f32x4.div(blended(above, below, aboveWeight, belowWeight), step);
    const second = f32x4.div(blended(above + 16, below + 16, aboveWeight, belowWeight), step);
    const levels = i16x8.narrow_i32x4_s(
      inline.always(nearest(truncates ? f32x4.trunc(first) : first)),
      inline.always(nearest(truncates ? f32x4.trunc(second) : second)),
    );
    v128.store(to, i16x8.add(levels, zero));
    to += 16;
    above += 32;
    below += 32;
  } while (to < end);
}

/**
 * Stretches a plane and quantises it to bytes, a row at a time. Every value over `scale` must fit in 16 bits. Returns how
 * many it clipped, and widens the extremes at `results`, which are as `clipLevels` has them. Spoils up to 16 bytes more.
 */
export function stretchToLevels(
  source: usize,
  sourceWidth: usize,
  xTable: usize,
  width: usize,
  yTable: usize,
  height: usize,
  scratch: usize,
  target: usize,
  scale: f32,
  zeroPoint: i16,
  truncates: bool,
  low: i16,
  high: i16,
  results: usize,
): i32 {
  const levels = scratch + 2 * rowBytes(width);
  let clipped = 0;
  const step = f32x4.splat(scale);
  const zero = i16x8.splat(zeroPoint);
  for (let y: usize = 0, next: usize = 0; y < height; y++, yTable += 8, target += width) {
    next = stretchRows(source, sourceWidth, xTable, width, yTable, next, scratch);
    const above = scratch + (load<usize>(yTable) & 1) * rowBytes(width);
    const below = scratch + (load<usize>(yTable, 4) & 1) * rowBytes(width);
    const weights = yTable + height * 8;
    if (truncates) inline.always(rowToLevels(above, below, weights, levels, width, step, zero, true));
    else inline.always(rowToLevels(above, below, weights, levels, width, step, zero, false));
    clipped += clipLevels(levels, width, low, high, target, results);
  }
  return clipped;
}
