// Separable resampling, one pixel to a vector. Rows are filtered horizontally as they are needed, into a ring,
// and combined vertically. The arithmetics differ only in how they multiply and round; ../taps.ts makes the weights.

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

function widened<A>(pixel: v128): v128 {
  return idof<A>() === idof<OpenCvFloat>() ? f32x4.convert_i32x4_s(pixel) : pixel;
}

/** Adding 1.5 * 2^23 leaves the nearest integer, ties to even, in the low bits of the float. */
export function nearest(value: v128): v128 {
  const magic = f32x4.splat(12582912);
  return i32x4.sub(f32x4.add(value, magic), magic);
}

function pillowRounded(sum: v128): v128 {
  return i32x4.shr_s(i32x4.add(sum, i32x4.splat(1 << 21)), 22);
}

function widenRow<A>(from: usize, width: usize, to: usize): void {
  for (const end = from + width * 4; from < end; from += 16, to += 64) {
    const low = v128.load8x8_u(from, 0);
    const high = v128.load8x8_u(from, 8);
    v128.store(to, widened<A>(i32x4.extend_low_i16x8_u(low)), 0);
    v128.store(to, widened<A>(i32x4.extend_high_i16x8_u(low)), 16);
    v128.store(to, widened<A>(i32x4.extend_low_i16x8_u(high)), 32);
    v128.store(to, widened<A>(i32x4.extend_high_i16x8_u(high)), 48);
  }
}

function filterRow<A>(row: usize, table: usize, taps: usize, to: usize, width: usize): void {
  const entrySize: usize = taps * 4 + 8;
  for (const end = to + width * 16; to < end; to += 16, table += entrySize) {
    const from = row + <usize>load<i32>(table) * 16;
    let sum = times<A>(v128.load(from), v128.load32_splat(table, 8));
    sum = plus<A>(sum, times<A>(v128.load(from, 16), v128.load32_splat(table, 12)));
    if (taps > 2) {
      sum = plus<A>(sum, times<A>(v128.load(from, 32), v128.load32_splat(table, 16)));
      for (let tap: usize = 3; tap < taps; tap++) {
        sum = plus<A>(sum, times<A>(v128.load(from + tap * 16), v128.load32_splat(table + tap * 4, 8)));
      }
    }
    if (idof<A>() === idof<OpenCvFixed>()) sum = i32x4.shr_s(sum, 4);
    if (idof<A>() === idof<Pillow>())
      sum = i32x4.min_s(i32x4.max_s(pillowRounded(sum), i32x4.splat(0)), i32x4.splat(255));
    v128.store(to, sum);
  }
}

function weighed<A>(pixel: v128, weight: v128): v128 {
  const product = times<A>(pixel, weight);
  return idof<A>() === idof<OpenCvFixed>() ? i32x4.shr_s(product, 16) : product;
}

function finished<A>(sum: v128, factor: v128): v128 {
  if (idof<A>() === idof<OpenCvFloat>()) return nearest(sum);
  if (idof<A>() === idof<OpenCvBlock>()) return nearest(f32x4.mul(f32x4.convert_i32x4_s(sum), factor));
  if (idof<A>() === idof<Pillow>()) return pillowRounded(sum);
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

/**
 * A table has an entry for each output position: first source index, tap count, then `taps` weights (at least 2).
 * Target rows are padded to a multiple of four pixels. With `padded` that width, `scratch` holds
 * `(sourceWidth + xTaps + 4) * 16 + yTaps * (padded * 16 + 8)` bytes.
 */
function resampleAs<A>(job: usize): void {
  const source = load<usize>(job, 0);
  const sourceStride = load<usize>(job, 4);
  const sourceWidth = load<usize>(job, 8);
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
  const ring = scratch + (sourceWidth + xTaps + 4) * 16;
  const held = ring + yTaps * padded * 16;
  const rows = held + yTaps * 4;
  // Taps of weight zero reach past the row, and stale bytes there could be NaN.
  memory.fill(scratch + sourceWidth * 16, 0, (xTaps + 4) * 16);
  memory.fill(held, 0xff, yTaps * 4);

  for (let y: usize = 0; y < height; y++, yTable += 8 + yTaps * 4, target += padded * 4) {
    const first = load<i32>(yTable);
    const taps = load<i32>(yTable, 4);
    for (let tap = 0; tap < taps; tap++) {
      const row = <usize>min(max(first + tap, 0), sourceHeight - 1);
      const slot = row % yTaps;
      const filtered = ring + slot * padded * 16;
      if (load<usize>(held + slot * 4) !== row) {
        widenRow<A>(source + row * sourceStride, sourceWidth, scratch);
        filterRow<A>(scratch, xTable, xTaps, filtered, width);
        store<usize>(held + slot * 4, row);
      }
      store<usize>(rows + tap * 4, filtered);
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
