// OpenCV's separable resampling, one pixel to a vector. Rows are filtered horizontally as they are needed, four at a time
// so that they share their weights, into a ring, and combined vertically. The arithmetics differ only in how they
// multiply and round; ../../taps.ts makes the weights.

// An arithmetic is a type, so that each gets loops of its own with the choice compiled away.
class Area {}
class Linear {}
class Block {}
class Cubic {}
class WholeCubic {}

/** Adding 1.5 * 2^23 leaves the nearest integer, ties to even, in the low bits of the float. */
export function nearest(value: v128): v128 {
  const magic = f32x4.splat(12582912);
  return i32x4.sub(f32x4.add(value, magic), magic);
}

/** Two neighbouring pixels as 16-bit values, channel by channel, for a dot product with two weights. */
export function pairAt(address: usize): v128 {
  const first = v128.load32_zero(address);
  const second = v128.load32_zero(address, 4);
  return i16x8.extend_low_i8x16_u(i8x16.shuffle(first, second, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23));
}

/** In the linear arithmetic one word holds both weights, so a single step does both taps. */
function tapAt<A>(address: usize, weight: v128): v128 {
  if (idof<A>() === idof<Linear>()) return i32x4.shr_s(i32x4.dot_i16x8_s(pairAt(address), weight), 4);
  const pixel = i32x4.extend_low_i16x8_u(v128.load8x8_u(address));
  return idof<A>() === idof<Area>() ? f32x4.mul(f32x4.convert_i32x4_s(pixel), weight) : i32x4.mul(pixel, weight);
}

function plus<A>(a: v128, b: v128): v128 {
  return idof<A>() === idof<Area>() ? f32x4.add(a, b) : i32x4.add(a, b);
}

/** Filters the four rows whose addresses are at `rows`. Every output takes all `words`: a branch costs more than a 0. */
function filterRows<A>(rows: usize, table: usize, words: usize, to: usize, width: usize, rowBytes: usize): void {
  const rowA = load<usize>(rows, 0);
  const rowB = load<usize>(rows, 4);
  const rowC = load<usize>(rows, 8);
  const rowD = load<usize>(rows, 12);
  for (const end = to + width * 16; to < end; to += 16, table += words * 4 + 8) {
    let x = load<usize>(table) * 4;
    let weight = v128.load32_splat(table, 8);
    let a = tapAt<A>(rowA + x, weight);
    let b = tapAt<A>(rowB + x, weight);
    let c = tapAt<A>(rowC + x, weight);
    let d = tapAt<A>(rowD + x, weight);
    if (idof<A>() !== idof<Linear>()) {
      for (let tap = table + 4, last = table + words * 4; tap < last; tap += 4) {
        x += 4;
        weight = v128.load32_splat(tap, 8);
        a = plus<A>(a, tapAt<A>(rowA + x, weight));
        b = plus<A>(b, tapAt<A>(rowB + x, weight));
        c = plus<A>(c, tapAt<A>(rowC + x, weight));
        d = plus<A>(d, tapAt<A>(rowD + x, weight));
      }
    }
    v128.store(to, a);
    v128.store(to + rowBytes, b);
    v128.store(to + rowBytes * 2, c);
    v128.store(to + rowBytes * 3, d);
  }
}

/** OpenCV drops the low 16 bits of each product before it adds them. Adding in 16-bit lanes keeps their carry out. */
function blended(upper: usize, lower: usize, above: v128, below: v128): v128 {
  const sum = i16x8.add(i32x4.dot_i16x8_s(v128.load(upper), above), i32x4.dot_i16x8_s(v128.load(lower), below));
  return i32x4.shr_s(sum, 16);
}

function blendRows(upper: usize, lower: usize, weights: usize, to: usize, width: usize): void {
  const above = i32x4.splat(load<u16>(weights));
  const below = i32x4.splat(load<u16>(weights, 2));
  const zero = i32x4.splat(0);
  for (const end = to + width * 4; to < end; to += 16, upper += 64, lower += 64) {
    const low = i16x8.narrow_i32x4_s(
      blended(upper, lower, above, below),
      blended(upper + 16, lower + 16, above, below),
    );
    const high = i16x8.narrow_i32x4_s(
      blended(upper + 32, lower + 32, above, below),
      blended(upper + 48, lower + 48, above, below),
    );
    // (sum + 2) >> 2
    v128.store(
      to,
      i8x16.narrow_i16x8_u(i16x8.avgr_u(i16x8.shr_u(low, 1), zero), i16x8.avgr_u(i16x8.shr_u(high, 1), zero)),
    );
  }
}

function weightAt<A>(address: usize): v128 {
  const weight = v128.load32_splat(address);
  return idof<A>() === idof<Cubic>() ? f32x4.mul(f32x4.convert_i32x4_s(weight), f32x4.splat(<f32>1 / 4194304)) : weight;
}

function weighed<A>(pixel: v128, weight: v128): v128 {
  if (idof<A>() === idof<Cubic>()) return f32x4.mul(f32x4.convert_i32x4_s(pixel), weight);
  return idof<A>() === idof<Area>() ? f32x4.mul(pixel, weight) : i32x4.mul(pixel, weight);
}

function added<A>(sum: v128, pixel: v128, weight: v128): v128 {
  const term = weighed<A>(pixel, weight);
  return idof<A>() === idof<Cubic>() ? f32x4.add(sum, term) : plus<A>(sum, term);
}

function finished<A>(sum: v128, factor: v128, magic: v128): v128 {
  if (idof<A>() === idof<WholeCubic>()) return i32x4.shr_s(i32x4.add(sum, i32x4.splat(1 << 21)), 22);
  const value = idof<A>() === idof<Block>() ? f32x4.mul(f32x4.convert_i32x4_s(sum), factor) : sum;
  return i32x4.sub(f32x4.add(value, magic), magic);
}

/** `rows` lists the addresses of the filtered rows that `weights` apply to. The cubic adds them from the last up. */
function combineRows<A>(rows: usize, weights: usize, taps: usize, to: usize, width: usize, factor: v128): void {
  const first: usize = idof<A>() === idof<Cubic>() ? (taps - 1) * 4 : 0;
  const step: usize = idof<A>() === idof<Cubic>() ? -4 : 4;
  const last = first + taps * step;
  const magic = f32x4.splat(12582912);
  for (let x: usize = 0, end = width * 16; x < end; x += 64, to += 16) {
    let from = load<usize>(rows + first) + x;
    let weight = weightAt<A>(weights + first);
    let a = weighed<A>(v128.load(from, 0), weight);
    let b = weighed<A>(v128.load(from, 16), weight);
    let c = weighed<A>(v128.load(from, 32), weight);
    let d = weighed<A>(v128.load(from, 48), weight);
    for (let tap = first + step; tap !== last; tap += step) {
      from = load<usize>(rows + tap) + x;
      weight = weightAt<A>(weights + tap);
      a = added<A>(a, v128.load(from, 0), weight);
      b = added<A>(b, v128.load(from, 16), weight);
      c = added<A>(c, v128.load(from, 32), weight);
      d = added<A>(d, v128.load(from, 48), weight);
    }
    const low = i16x8.narrow_i32x4_s(finished<A>(a, factor, magic), finished<A>(b, factor, magic));
    const high = i16x8.narrow_i32x4_s(finished<A>(c, factor, magic), finished<A>(d, factor, magic));
    v128.store(to, i8x16.narrow_i16x8_u(low, high));
  }
}

function rowOf(index: i32, height: i32): i32 {
  return min(max(index, 0), height - 1);
}

/**
 * A table has an entry for each output position: first source index, tap count, then the weights.
 * Target rows are padded to a multiple of four pixels. With `padded` that width, `scratch` holds
 * `(yTaps + 6) * (padded * 16 + 4) + sourceHeight * 8` bytes.
 */
function resampleAs<A>(job: usize): void {
  const source = load<usize>(job, 0);
  const sourceStride = load<usize>(job, 4);
  const sourceHeight = load<i32>(job, 8);
  const xTable = load<usize>(job, 12);
  const xWords = load<usize>(job, 16);
  let yTable = load<usize>(job, 20);
  const entryBytes = load<usize>(job, 24) * 4 + 8;
  const yTaps = load<usize>(job, 28);
  let target = load<usize>(job, 32);
  const width = load<usize>(job, 36);
  const height = load<usize>(job, 40);
  const scratch = load<usize>(job, 44);
  const blockFactor = <f32>1 / <f32>load<i32>(job, 48);

  const padded = (width + 3) & ~3;
  const slots = (yTaps + 6) & ~3;
  const rows = scratch + slots * padded * 16;
  const places = rows + yTaps * 4;
  const needed = places + sourceHeight * 4;

  // Lists the rows that some tap reads, since a filter with few taps passes over many.
  let count: usize = 0;
  for (let y: usize = 0, entry = yTable, next = 0; y < height; y++, entry += entryBytes) {
    const last = rowOf(load<i32>(entry) + load<i32>(entry, 4) - 1, sourceHeight);
    for (next = max(next, rowOf(load<i32>(entry), sourceHeight)); next <= last; next++, count++) {
      store<usize>(places + next * 4, count);
      store<usize>(needed + count * 4, source + <usize>next * sourceStride);
    }
  }
  v128.store(needed + count * 4, i32x4.splat(<i32>source));

  for (let y: usize = 0, done: usize = 0; y < height; y++, yTable += entryBytes, target += padded * 4) {
    const taps = load<i32>(yTable, 4);
    for (let tap = 0; tap < taps; tap++) {
      const place = load<usize>(places + rowOf(load<i32>(yTable) + tap, sourceHeight) * 4);
      for (; done <= place; done += 4) {
        filterRows<A>(needed + done * 4, xTable, xWords, scratch + (done % slots) * padded * 16, width, padded * 16);
      }
      store<usize>(rows + tap * 4, scratch + (place % slots) * padded * 16);
    }
    if (idof<A>() === idof<Linear>()) blendRows(load<usize>(rows), load<usize>(rows, 4), yTable + 8, target, width);
    else combineRows<A>(rows, yTable + 8, taps, target, width, f32x4.splat(blockFactor));
  }
}

/** `job` is the address of the arguments that `resampleAs` reads. */
export function resample(arithmetic: i32, job: usize): void {
  if (arithmetic === 0) resampleAs<Area>(job);
  else if (arithmetic === 1) resampleAs<Linear>(job);
  else if (arithmetic === 2) resampleAs<Block>(job);
  else if (arithmetic === 3) resampleAs<Cubic>(job);
  else resampleAs<WholeCubic>(job);
}
