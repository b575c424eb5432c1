// A window is one row of 64-bit floats per channel. Each kernel here handles all of its rows in one call.
import { extent, rescale, squaresAbout, toFloats } from './floats';

/** As numbered in `kernels/rows.ts`. Method 0 only centres. */
const DEVIATION = 1;
const PEAK = 2;

/** Copies `count` values from each row, where rows start `stride` values apart. */
export function copyRows(values: usize, stride: usize, rows: usize, count: usize, target: usize): void {
  for (let row: usize = 0; row < rows; row++) {
    let from = values + row * stride * 8;
    let to = target + row * count * 8;
    const end = from + count * 8;
    for (; from + 32 <= end; from += 32, to += 32) {
      v128.store(to, v128.load(from));
      v128.store(to, v128.load(from, 16), 16);
    }
    for (; from < end; from += 8, to += 8) store<f64>(to, load<f64>(from));
  }
}

/**
 * Stores a centre and a divisor for each row at `terms`, from the row's first `count` values. Returns the number of
 * flat rows, or -1 where a value is not finite.
 */
export function measureRows(
  values: usize,
  rows: i32,
  length: usize,
  count: usize,
  method: i32,
  center: bool,
  joint: bool,
  ddof: f64,
  varianceEpsilon: f64,
  epsilon: f64,
  terms: usize,
): i32 {
  let flat = 0;
  let first = 0;
  let spread: f64 = method > PEAK ? -Infinity : 0;
  for (let row = 0; row < rows; row++, values += length * 8) {
    const own = terms + row * 16;
    extent(values, count, own);
    const sum = load<f64>(own);
    const low = load<f64>(own, 8);
    const high = load<f64>(own, 16);
    if (sum - sum !== 0) return -1;
    // The mean of equal values can be off by a rounding error, which dividing would blow up to 1.
    let centre: f64 = low === high ? low : sum / <f64>count;
    if (!center) centre = 0;
    if (low === high) flat++;
    store<f64>(own, centre);
    if (method === DEVIATION) spread += squaresAbout(values, count, centre);
    else spread = max(spread, method === PEAK ? max(high - centre, centre - low) : high - centre);
    if (joint && row < rows - 1) continue;

    if (method === DEVIATION) spread = sqrt(spread / (<f64>(row + 1 - first) * <f64>count - ddof) + varianceEpsilon);
    let divisor = spread + epsilon;
    if (method === 0 || !(abs(divisor) > 0)) divisor = 1;
    for (; first <= row; first++) store<f64>(terms + first * 16, divisor, 8);
    spread = method > PEAK ? -Infinity : 0;
  }
  return flat;
}

/** Writes (value - centre) / divisor, with each row's own terms. */
export function scaleRows(values: usize, rows: usize, length: usize, terms: usize, target: usize): void {
  for (let row: usize = 0; row < rows; row++, terms += 16) {
    rescale(values + row * length * 8, length, load<f64>(terms), load<f64>(terms, 8), target + row * length * 8);
  }
}

/** The same, as 32-bit floats. Returns whether any overflowed. */
export function scaleToSingles(values: usize, rows: usize, length: usize, terms: usize, target: usize): bool {
  let largest = f32x4.splat(0);
  for (const last = terms + rows * 16; terms < last; terms += 16) {
    const centre = v128.load64_splat(terms);
    const divisor = v128.load64_splat(terms, 8);
    const end = values + length * 8;
    for (; values + 32 <= end; values += 32, target += 16) {
      const low = f64x2.div(f64x2.sub(v128.load(values), centre), divisor);
      const floats = toFloats(low, f64x2.div(f64x2.sub(v128.load(values, 16), centre), divisor));
      largest = f32x4.pmax(largest, f32x4.abs(floats));
      v128.store(target, floats);
    }
    for (; values < end; values += 8, target += 4) {
      const value = <f32>((load<f64>(values) - load<f64>(terms)) / load<f64>(terms, 8));
      largest = f32x4.pmax(largest, f32x4.splat(abs(value)));
      store<f32>(target, value);
    }
  }
  return v128.any_true(f32x4.eq(largest, f32x4.splat(f32.POSITIVE_INFINITY)));
}
