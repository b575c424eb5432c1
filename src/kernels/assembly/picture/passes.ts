// Pillow's two passes, from 8-bit pixels to 8-bit pixels. A table has an entry for each output position: its first source
// index, its tap count, then `words` words. Each two taps have two words: their weights' low 8 bits, and the rest.
import { pairAt } from './resample';

function withPair(sum: v128, pair: v128, low: v128, high: v128): v128 {
  return i32x4.add(i32x4.add(sum, i32x4.dot_i16x8_s(pair, low)), i32x4.shl(i32x4.dot_i16x8_s(pair, high), 8));
}

/** Four sums in units of 2^-22, which started at a half, as four pixels. */
function finished(a: v128, b: v128, c: v128, d: v128): v128 {
  const first = i16x8.narrow_i32x4_s(i32x4.shr_s(a, 22), i32x4.shr_s(b, 22));
  return i8x16.narrow_i16x8_u(first, i16x8.narrow_i32x4_s(i32x4.shr_s(c, 22), i32x4.shr_s(d, 22)));
}

function acrossFour(
  rowA: usize,
  rowB: usize,
  rowC: usize,
  rowD: usize,
  table: usize,
  words: usize,
  to: usize,
  stride: usize,
  width: usize,
): void {
  const half = i32x4.splat(1 << 21);
  for (const end = to + width * 4; to < end; to += 4) {
    let x = load<usize>(table) * 4;
    let a = half;
    let b = half;
    let c = half;
    let d = half;
    table += 8;
    const last = table + words * 4;
    do {
      const low = v128.load32_splat(table);
      const high = v128.load32_splat(table, 4);
      a = withPair(a, pairAt(rowA + x), low, high);
      b = withPair(b, pairAt(rowB + x), low, high);
      c = withPair(c, pairAt(rowC + x), low, high);
      d = withPair(d, pairAt(rowD + x), low, high);
      x += 8;
      table += 8;
    } while (table < last);
    const pixels = finished(a, b, c, d);
    v128.store32_lane(to, pixels, 0);
    v128.store32_lane(to + stride, pixels, 1);
    v128.store32_lane(to + stride * 2, pixels, 2);
    v128.store32_lane(to + stride * 3, pixels, 3);
  }
}

/** Four rows at a time, so that they share their weights. The target's height is padded to a multiple of four. */
export function filterAcross(
  source: usize,
  sourceStride: usize,
  sourceHeight: usize,
  table: usize,
  words: usize,
  target: usize,
  stride: usize,
  width: usize,
  height: usize,
): void {
  const lastRow = source + (sourceHeight - 1) * sourceStride;
  for (let y: usize = 0; y < height; y += 4, source += sourceStride * 4, target += stride * 4) {
    const second = min(source + sourceStride, lastRow);
    const third = min(second + sourceStride, lastRow);
    acrossFour(source, second, third, min(third + sourceStride, lastRow), table, words, target, stride, width);
  }
}

function downRow(
  source: usize,
  step: usize,
  lastRow: usize,
  weights: usize,
  end: usize,
  to: usize,
  width: usize,
): void {
  const half = i32x4.splat(1 << 21);
  const zero = i32x4.splat(0);
  for (let x: usize = 0; x < width * 4; x += 16) {
    let a = half;
    let b = half;
    let c = half;
    let d = half;
    let row = source;
    let tap = weights;
    do {
      const low = v128.load32_splat(tap);
      const high = v128.load32_splat(tap, 4);
      const upper = v128.load(row + x);
      const lower = v128.load(min(row + step, lastRow) + x);
      const left = i8x16.shuffle(upper, lower, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      const right = i8x16.shuffle(upper, lower, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
      a = withPair(a, i16x8.extend_low_i8x16_u(left), low, high);
      b = withPair(
        b,
        i8x16.shuffle(left, zero, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31),
        low,
        high,
      );
      c = withPair(c, i16x8.extend_low_i8x16_u(right), low, high);
      d = withPair(
        d,
        i8x16.shuffle(right, zero, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31),
        low,
        high,
      );
      row += step * 2;
      tap += 8;
    } while (tap < end);
    v128.store(to + x, finished(a, b, c, d));
  }
}

/** Four pixels at a time. The target's width is padded to a multiple of four. */
export function filterDown(
  source: usize,
  sourceStride: usize,
  sourceHeight: usize,
  table: usize,
  words: usize,
  target: usize,
  stride: usize,
  width: usize,
  height: usize,
): void {
  const lastRow = source + (sourceHeight - 1) * sourceStride;
  for (let y: usize = 0; y < height; y++, table += 8 + words * 4, target += stride) {
    const first = source + load<usize>(table) * sourceStride;
    downRow(first, sourceStride, lastRow, table + 8, table + 8 + load<usize>(table, 4) * 4, target, width);
  }
}
