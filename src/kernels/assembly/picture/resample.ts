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

/** One of four pixels, with a channel in each 32-bit lane. */
function pixelOf(pixels: v128, index: i32): v128 {
  const first = i32x4(0x80808000, 0x80808001, 0x80808002, 0x80808003);
  return i8x16.swizzle(pixels, i32x4.add(first, i32x4.splat(index * 4)));
}

function plus<A>(a: v128, b: v128): v128 {
  return idof<A>() === idof<Area>() ? f32x4.add(a, b) : i32x4.add(a, b);
}

export function tapOf<A>(pixels: v128, index: i32, weight: v128): v128 {
  const pixel = inline.always(pixelOf(pixels, index));
  return idof<A>() === idof<Area>() ? f32x4.mul(f32x4.convert_i32x4_s(pixel), weight) : i32x4.mul(pixel, weight);
}

/** Adds three taps to a sum, or starts one with them. */
export function threeTaps<A>(sum: v128, starts: bool, address: usize, first: v128, second: v128, third: v128): v128 {
  const pixels = v128.load(address);
  const tap = inline.always(tapOf<A>(pixels, 0, first));
  sum = plus<A>(starts ? tap : plus<A>(sum, tap), inline.always(tapOf<A>(pixels, 1, second)));
  return plus<A>(sum, inline.always(tapOf<A>(pixels, 2, third)));
}

/** Filters the four rows whose addresses are at `rows`. Every output takes all `words`: a branch costs more than a 0. */
function filterRows<A>(rows: usize, table: usize, words: usize, to: usize, width: usize, rowBytes: usize): void {
  const rowA = load<usize>(rows, 0);
  const rowB = load<usize>(rows, 4);
  const rowC = load<usize>(rows, 8);
  const rowD = load<usize>(rows, 12);
  const end = to + width * 16;
  do {
    let x = load<usize>(table) * 4;
    let first = v128.load32_splat(table, 8);
    let second = v128.load32_splat(table, 12);
    let third = v128.load32_splat(table, 16);
    let a = inline.always(threeTaps<A>(first, true, rowA + x, first, second, third));
    let b = inline.always(threeTaps<A>(first, true, rowB + x, first, second, third));
    let c = inline.always(threeTaps<A>(first, true, rowC + x, first, second, third));
    let d = inline.always(threeTaps<A>(first, true, rowD + x, first, second, third));
    table += 20;
    for (let left = words; left > 3; left -= 3, table += 12) {
      x += 12;
      first = v128.load32_splat(table);
      second = v128.load32_splat(table, 4);
      third = v128.load32_splat(table, 8);
      a = inline.always(threeTaps<A>(a, false, rowA + x, first, second, third));
      b = inline.always(threeTaps<A>(b, false, rowB + x, first, second, third));
      c = inline.always(threeTaps<A>(c, false, rowC + x, first, second, third));
      d = inline.always(threeTaps<A>(d, false, rowD + x, first, second, third));
    }
    v128.store(to, a);
    v128.store(to + rowBytes, b);
    v128.store(to + rowBytes * 2, c);
    v128.store(to + rowBytes * 3, d);
    to += 16;
  } while (to < end);
}

/** In the linear arithmetic one word holds both weights, so a dot product does both taps. */
function twoTaps(address: usize, weights: v128): v128 {
  const pair = i8x16.swizzle(v128.load(address), i8x16(0, -1, 4, -1, 1, -1, 5, -1, 2, -1, 6, -1, 3, -1, 7, -1));
  return i32x4.shr_s(i32x4.dot_i16x8_s(pair, weights), 4);
}

function filterRowsLinear(rows: usize, table: usize, to: usize, width: usize, rowBytes: usize): void {
  const rowA = load<usize>(rows, 0);
  const rowB = load<usize>(rows, 4);
  const rowC = load<usize>(rows, 8);
  const rowD = load<usize>(rows, 12);
  const end = to + width * 16;
  do {
    const x = load<usize>(table) * 4;
    const weights = v128.load32_splat(table, 8);
    v128.store(to, inline.always(twoTaps(rowA + x, weights)));
    v128.store(to + rowBytes, inline.always(twoTaps(rowB + x, weights)));
    v128.store(to + rowBytes * 2, inline.always(twoTaps(rowC + x, weights)));
    v128.store(to + rowBytes * 3, inline.always(twoTaps(rowD + x, weights)));
    table += 12;
    to += 16;
  } while (to < end);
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
  const end = to + width * 4;
  do {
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
    to += 16;
    upper += 64;
    lower += 64;
  } while (to < end);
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
  // Most filters have two or three taps, so two are kept in registers. A lone tap gets a second that weighs nothing.
  const upper = load<usize>(rows + first);
  const lower = taps > 1 ? load<usize>(rows + first + step) : upper;
  const above = weightAt<A>(weights + first);
  const below = taps > 1 ? weightAt<A>(weights + first + step) : i32x4.splat(0);
  const third = taps > 1 ? first + 2 * step : last;
  let x: usize = 0;
  do {
    let a = added<A>(weighed<A>(v128.load(upper + x, 0), above), v128.load(lower + x, 0), below);
    let b = added<A>(weighed<A>(v128.load(upper + x, 16), above), v128.load(lower + x, 16), below);
    let c = added<A>(weighed<A>(v128.load(upper + x, 32), above), v128.load(lower + x, 32), below);
    let d = added<A>(weighed<A>(v128.load(upper + x, 48), above), v128.load(lower + x, 48), below);
    for (let tap = third; tap !== last; tap += step) {
      const from = load<usize>(rows + tap) + x;
      const weight = weightAt<A>(weights + tap);
      a = added<A>(a, v128.load(from, 0), weight);
      b = added<A>(b, v128.load(from, 16), weight);
      c = added<A>(c, v128.load(from, 32), weight);
      d = added<A>(d, v128.load(from, 48), weight);
    }
    const low = i16x8.narrow_i32x4_s(finished<A>(a, factor, magic), finished<A>(b, factor, magic));
    const high = i16x8.narrow_i32x4_s(finished<A>(c, factor, magic), finished<A>(d, factor, magic));
    v128.store(to, i8x16.narrow_i16x8_u(low, high));
    x += 64;
    to += 16;
  } while (x < width * 16);
}

function rowOf(index: i32, height: i32): i32 {
  return min(max(index, 0), height - 1);
}

/**
 * A table has an entry for each output position: first source index, tap count, then the weights.
 * It writes rows of a multiple of four pixels. With `padded` that width, `scratch` holds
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
  const stride = load<usize>(job, 52);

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

  for (let y: usize = 0, done: usize = 0; y < height; y++, yTable += entryBytes, target += stride) {
    const taps = load<i32>(yTable, 4);
    for (let tap = 0; tap < taps; tap++) {
      const place = load<usize>(places + rowOf(load<i32>(yTable) + tap, sourceHeight) * 4);
      for (; done <= place; done += 4) {
        const to = scratch + (done % slots) * padded * 16;
        if (idof<A>() === idof<Linear>()) filterRowsLinear(needed + done * 4, xTable, to, width, padded * 16);
        else filterRows<A>(needed + done * 4, xTable, xWords, to, width, padded * 16);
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
