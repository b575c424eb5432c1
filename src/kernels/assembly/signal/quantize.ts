import { nearest } from '../picture/resample';

const LIMIT: f32 = 1024;
/** Stands for NaN among the levels. */
const NOT_A_NUMBER = -32768;

function rounded(value: v128, rounding: i32): v128 {
  if (rounding === 0) return value;
  if (rounding === 3) return f32x4.floor(value);
  const whole = f32x4.trunc(value);
  // Twice the fraction reaches 1 just where the value is half way or more to the next integer.
  return rounding === 2 ? whole : f32x4.add(whole, f32x4.trunc(f32x4.mul(f32x4.sub(value, whole), f32x4.splat(2))));
}

/**
 * round(value / scale) + zero point, from 32-bit floats to 16-bit levels, up to three past the end. The scales and zero
 * points repeat after `period`, a multiple of four. Roundings: half to even, half away, toward zero, floor, and
 * toward zero after the zero point has been added.
 */
export function toLevels(
  values: usize,
  count: usize,
  scales: usize,
  zeroPoints: usize,
  period: usize,
  rounding: i32,
  target: usize,
): void {
  const low = f32x4.splat(-LIMIT);
  const high = f32x4.splat(LIMIT);
  for (let end = values + count * 4, at: usize = 0; values < end; values += 16, target += 8) {
    const steps = f32x4.div(v128.load(values), v128.load(scales + at));
    const bounded = f32x4.pmin(f32x4.pmax(steps, low), high);
    const zeroPoint = v128.load(zeroPoints + at);
    const levels =
      rounding === 4
        ? nearest(f32x4.trunc(f32x4.add(bounded, f32x4.convert_i32x4_s(zeroPoint))))
        : i32x4.add(nearest(rounded(bounded, rounding)), zeroPoint);
    const marked = v128.bitselect(levels, i32x4.splat(NOT_A_NUMBER), f32x4.eq(steps, steps));
    v128.store64_lane(target, i16x8.narrow_i32x4_s(marked, marked), 0);
    at = at + 16 === period * 4 ? 0 : at + 16;
  }
}

/**
 * Clips levels to bytes, and returns how many it changed. It spoils up to 16 levels and bytes past the end. `results`
 * holds eight levels among which is the least so far, then eight with the greatest.
 */
export function clipLevels(levels: usize, count: usize, min: i16, max: i16, target: usize, results: usize): i32 {
  if (count === 0) return 0;
  const low = i16x8.splat(min);
  const high = i16x8.splat(max);
  const lowByte = i16x8.splat(255);
  const end = levels + count * 2;
  let least = v128.load(results);
  let greatest = v128.load(results, 16);
  // The last vector is filled up with the first level. If that level is clipped, the filling is counted, and taken off.
  const first = load<i16>(levels);
  const filling = first < min || first > max ? -(<i32>count) & 15 : 0;
  v128.store(end, i16x8.splat(first));
  v128.store(end, i16x8.splat(first), 16);
  let changed = 0;
  do {
    const a = v128.load(levels);
    const b = v128.load(levels, 16);
    least = i16x8.min_s(least, i16x8.min_s(a, b));
    greatest = i16x8.max_s(greatest, i16x8.max_s(a, b));
    const clippedA = i16x8.min_s(i16x8.max_s(a, low), high);
    const clippedB = i16x8.min_s(i16x8.max_s(b, low), high);
    changed += 16 - popcnt(i8x16.bitmask(i8x16.narrow_i16x8_s(i16x8.eq(a, clippedA), i16x8.eq(b, clippedB))));
    v128.store(target, i8x16.narrow_i16x8_u(v128.and(clippedA, lowByte), v128.and(clippedB, lowByte)));
    levels += 32;
    target += 16;
  } while (levels < end);
  v128.store(results, least);
  v128.store(results, greatest, 16);
  return changed - filling;
}
