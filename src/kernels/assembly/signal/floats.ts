// Loops over 64-bit floats, four at a time and then one at a time. The order of each sum is fixed: it decides the bytes.

function total(a: v128, b: v128): f64 {
  const sum = f64x2.add(a, b);
  return f64x2.extract_lane(sum, 0) + f64x2.extract_lane(sum, 1);
}

/** Stores the sum, the least and the greatest at `results`. */
export function extent(values: usize, count: usize, results: usize): void {
  let sumA = f64x2.splat(0);
  let sumB = sumA;
  let lows = v128.load64_splat(values);
  let highs = lows;
  const end = values + count * 8;
  for (; values + 32 <= end; values += 32) {
    const a = v128.load(values);
    const b = v128.load(values, 16);
    sumA = f64x2.add(sumA, a);
    sumB = f64x2.add(sumB, b);
    lows = f64x2.pmin(lows, f64x2.pmin(a, b));
    highs = f64x2.pmax(highs, f64x2.pmax(a, b));
  }
  let sum = total(sumA, sumB);
  let low = min(f64x2.extract_lane(lows, 0), f64x2.extract_lane(lows, 1));
  let high = max(f64x2.extract_lane(highs, 0), f64x2.extract_lane(highs, 1));
  for (; values < end; values += 8) {
    sum += load<f64>(values);
    low = min(low, load<f64>(values));
    high = max(high, load<f64>(values));
  }
  store<f64>(results, sum, 0);
  store<f64>(results, low, 8);
  store<f64>(results, high, 16);
}

export function squaresAbout(values: usize, count: usize, centre: f64): f64 {
  const centres = f64x2.splat(centre);
  let sumA = f64x2.splat(0);
  let sumB = sumA;
  const end = values + count * 8;
  for (; values + 32 <= end; values += 32) {
    const a = f64x2.sub(v128.load(values), centres);
    const b = f64x2.sub(v128.load(values, 16), centres);
    sumA = f64x2.add(sumA, f64x2.mul(a, a));
    sumB = f64x2.add(sumB, f64x2.mul(b, b));
  }
  let sum = total(sumA, sumB);
  for (; values < end; values += 8) sum += (load<f64>(values) - centre) * (load<f64>(values) - centre);
  return sum;
}

/** (value - centre) / divisor. The target may be the source. */
export function rescale(values: usize, count: usize, centre: f64, divisor: f64, target: usize): void {
  const centres = f64x2.splat(centre);
  const divisors = f64x2.splat(divisor);
  const end = values + count * 8;
  // A loop of its own, or the compiler divides and then discards the result.
  for (; divisor === 1 && values + 32 <= end; values += 32, target += 32) {
    v128.store(target, f64x2.sub(v128.load(values), centres));
    v128.store(target, f64x2.sub(v128.load(values, 16), centres), 16);
  }
  for (; values + 32 <= end; values += 32, target += 32) {
    v128.store(target, f64x2.div(f64x2.sub(v128.load(values), centres), divisors));
    v128.store(target, f64x2.div(f64x2.sub(v128.load(values, 16), centres), divisors), 16);
  }
  for (; values < end; values += 8, target += 8) store<f64>(target, (load<f64>(values) - centre) / divisor);
}

export function toFloats(low: v128, high: v128): v128 {
  return i64x2.shuffle(f32x4.demote_f64x2_zero(low), f32x4.demote_f64x2_zero(high), 0, 2);
}

/** To 32-bit floats, reading and writing up to three past the end. Returns whether any, those included, is infinite. */
export function narrow(values: usize, count: usize, target: usize): bool {
  let infinite = i32x4.splat(0);
  const end = target + count * 4;
  do {
    const floats = toFloats(v128.load(values), v128.load(values, 16));
    infinite = v128.or(infinite, f32x4.eq(f32x4.abs(floats), f32x4.splat(f32.POSITIVE_INFINITY)));
    v128.store(target, floats);
    values += 32;
    target += 16;
  } while (target < end);
  return v128.any_true(infinite);
}

/** Subtracts the line level + slope * (origin + i), in place. */
export function subtractLine(values: usize, count: usize, level: f64, slope: f64, origin: f64): void {
  for (let i: usize = 0; i < count; i++, values += 8) {
    store<f64>(values, load<f64>(values) - (level + slope * (origin + <f64>(<i32>i))));
  }
}

/** Stores the sums for a least-squares line at `results`: of 1, x, t, t * t and t * x. Skips values that are not finite. */
export function lineSums(values: usize, count: i32, origin: f64, results: usize): void {
  let finite = 0;
  let sumX: f64 = 0;
  let sumT: f64 = 0;
  let sumTT: f64 = 0;
  let sumTX: f64 = 0;
  for (let i = 0; i < count; i++, values += 8) {
    const value = load<f64>(values);
    if (value - value !== 0) continue;
    const time = origin + <f64>i;
    finite++;
    sumX += value;
    sumT += time;
    sumTT += time * time;
    sumTX += time * value;
  }
  store<f64>(results, <f64>finite, 0);
  store<f64>(results, sumX, 8);
  store<f64>(results, sumT, 16);
  store<f64>(results, sumTT, 24);
  store<f64>(results, sumTX, 32);
}

/** target += values * factor. */
export function addScaled(values: usize, count: usize, factor: f64, target: usize): void {
  for (const end = values + count * 8; values < end; values += 8, target += 8) {
    store<f64>(target, load<f64>(target) + load<f64>(values) * factor);
  }
}
