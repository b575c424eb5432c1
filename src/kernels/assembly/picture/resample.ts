// Separable resampling, one pixel to a vector. Rows are filtered horizontally as they are needed, four at a time so
// that they share their weights, into a ring, and combined vertically. The arithmetics differ only in how they
// multiply and round; ../taps.ts makes the weights.

// An arithmetic is a type, so that each gets loops of its own with the choice compiled away.
class OpenCvFloat {}
class OpenCvFixed {}
class OpenCvBlock {}
class Pillow {}

function times<A>(pixel: v128, weight: v128): v128 {
  return idof<A>() === idof<OpenCvFloat>() ? f32x4.mul(pixel, weight) : i32x4.mul(pixel, weight);
}

function plus<A>(a: v128, b: v128): v128 {
  return idof<A>() === idof<OpenCvFloat>() ? f32x4.add(a, b) : i32x4.add(a, b);
}

/** Adding 1.5 * 2^23 leaves the nearest integer, ties to even, in the low bits of the float. */
export function nearest(value: v128): v128 {
  const magic = f32x4.splat(12582912);
  return i32x4.sub(f32x4.add(value, magic), magic);
}

/** Pillow's sums start at a half, so that shifting rounds them. */
function startOfSum<A>(): v128 {
  return i32x4.splat(idof<A>() === idof<Pillow>() ? 1 << 21 : 0);
}

function withTap<A>(sum: v128, pixel: v128, weight: v128): v128 {
  const wide = i8x16.swizzle(pixel, i32x4(0xffffff00, 0xffffff01, 0xffffff02, 0xffffff03));
  return plus<A>(sum, times<A>(idof<A>() === idof<OpenCvFloat>() ? f32x4.convert_i32x4_s(wide) : wide, weight));
}

function filtered<A>(sum: v128): v128 {
  if (idof<A>() === idof<OpenCvFixed>()) return i32x4.shr_s(sum, 4);
  if (idof<A>() !== idof<Pillow>()) return sum;
  return i32x4.min_s(i32x4.max_s(i32x4.shr_s(sum, 22), i32x4.splat(0)), i32x4.splat(255));
}

/** Filters the four rows whose addresses are at `rows`. */
function filterRows<A>(rows: usize, table: usize, taps: usize, to: usize, width: usize, rowBytes: usize): void {
  const rowA = load<usize>(rows, 0);
  const rowB = load<usize>(rows, 4);
  const rowC = load<usize>(rows, 8);
  const rowD = load<usize>(rows, 12);
  for (const end = to + width * 16; to < end; to += 16, table += taps * 4 + 8) {
    let x = load<usize>(table) * 4;
    let a = startOfSum<A>();
    let b = a;
    let c = a;
    let d = a;
    let tap = table;
    const last = tap + load<usize>(table, 4) * 4;
    do {
      const weight = v128.load32_splat(tap, 8);
      a = withTap<A>(a, v128.load32_zero(rowA + x), weight);
      b = withTap<A>(b, v128.load32_zero(rowB + x), weight);
      c = withTap<A>(c, v128.load32_zero(rowC + x), weight);
      d = withTap<A>(d, v128.load32_zero(rowD + x), weight);
      x += 4;
      tap += 4;
    } while (tap < last);
    v128.store(to, filtered<A>(a));
    v128.store(to + rowBytes, filtered<A>(b));
    v128.store(to + rowBytes * 2, filtered<A>(c));
    v128.store(to + rowBytes * 3, filtered<A>(d));
  }
}

function weighed<A>(pixel: v128, weight: v128): v128 {
  const product = times<A>(pixel, weight);
  return idof<A>() === idof<OpenCvFixed>() ? i32x4.shr_s(product, 16) : product;
}

function finished<A>(sum: v128, factor: v128): v128 {
  if (idof<A>() === idof<OpenCvFloat>()) return nearest(sum);
  if (idof<A>() === idof<OpenCvBlock>()) return nearest(f32x4.mul(f32x4.convert_i32x4_s(sum), factor));
  if (idof<A>() === idof<Pillow>()) return i32x4.shr_s(i32x4.add(sum, startOfSum<A>()), 22);
  return i32x4.shr_s(i32x4.add(sum, i32x4.splat(2)), 2);
}

/** `rows` lists the addresses of the filtered rows that `weights` apply to. */
function combineRows<A>(rows: usize, weights: usize, taps: usize, to: usize, width: usize, factor: v128): void {
  for (let x: usize = 0, end = width * 16; x < end; x += 64, to += 16) {
    let from = load<usize>(rows) + x;
    let weight = v128.load32_splat(weights);
    let a = weighed<A>(v128.load(from, 0), weight);
    let b = weighed<A>(v128.load(from, 16), weight);
    let c = weighed<A>(v128.load(from, 32), weight);
    let d = weighed<A>(v128.load(from, 48), weight);
    for (let tap: usize = 4, last = taps * 4; tap < last; tap += 4) {
      from = load<usize>(rows + tap) + x;
      weight = v128.load32_splat(weights + tap);
      a = plus<A>(a, weighed<A>(v128.load(from, 0), weight));
      b = plus<A>(b, weighed<A>(v128.load(from, 16), weight));
      c = plus<A>(c, weighed<A>(v128.load(from, 32), weight));
      d = plus<A>(d, weighed<A>(v128.load(from, 48), weight));
    }
    const low = i16x8.narrow_i32x4_s(finished<A>(a, factor), finished<A>(b, factor));
    const high = i16x8.narrow_i32x4_s(finished<A>(c, factor), finished<A>(d, factor));
    v128.store(to, i8x16.narrow_i16x8_u(low, high));
  }
}

function rowOf(index: i32, height: i32): i32 {
  return min(max(index, 0), height - 1);
}

/**
 * A table has an entry for each output position: first source index, tap count, then `taps` weights.
 * Target rows are padded to a multiple of four pixels. With `padded` that width, `scratch` holds
 * `(yTaps + 6) * (padded * 16 + 4) + sourceHeight * 8` bytes.
 */
function resampleAs<A>(job: usize): void {
  const source = load<usize>(job, 0);
  const sourceStride = load<usize>(job, 4);
  const sourceHeight = load<i32>(job, 12);
  const xTable = load<usize>(job, 16);
  const xTaps = load<usize>(job, 20);
  let yTable = load<usize>(job, 24);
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
  for (let y: usize = 0, entry = yTable, next = 0; y < height; y++, entry += 8 + yTaps * 4) {
    const last = rowOf(load<i32>(entry) + load<i32>(entry, 4) - 1, sourceHeight);
    for (next = max(next, rowOf(load<i32>(entry), sourceHeight)); next <= last; next++, count++) {
      store<usize>(places + next * 4, count);
      store<usize>(needed + count * 4, source + <usize>next * sourceStride);
    }
  }
  v128.store(needed + count * 4, i32x4.splat(<i32>source));

  for (let y: usize = 0, done: usize = 0; y < height; y++, yTable += 8 + yTaps * 4, target += padded * 4) {
    const taps = load<i32>(yTable, 4);
    for (let tap = 0; tap < taps; tap++) {
      const place = load<usize>(places + rowOf(load<i32>(yTable) + tap, sourceHeight) * 4);
      for (; done <= place; done += 4) {
        filterRows<A>(needed + done * 4, xTable, xTaps, scratch + (done % slots) * padded * 16, width, padded * 16);
      }
      store<usize>(rows + tap * 4, scratch + (place % slots) * padded * 16);
    }
    combineRows<A>(rows, yTable + 8, taps, target, width, f32x4.splat(blockFactor));
  }
}

/** `job` is the address of the arguments that `resampleAs` reads. */
export function resample(arithmetic: i32, job: usize): void {
  if (arithmetic === 0) resampleAs<OpenCvFloat>(job);
  else if (arithmetic === 1) resampleAs<OpenCvFixed>(job);
  else if (arithmetic === 2) resampleAs<OpenCvBlock>(job);
  else resampleAs<Pillow>(job);
}
