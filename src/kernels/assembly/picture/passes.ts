// Pillow's two passes, from 8-bit pixels to 8-bit pixels. A table has an entry for each output position: its first source
// index, its tap count, then `words` weights.
import { tapOf, threeTaps } from './resample';

/** One of the integer arithmetics, for the taps that `resample.ts` shares. */
class Pillow {}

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
  const end = to + width * 4;
  do {
    let x = load<usize>(table) * 4;
    let a = half;
    let b = half;
    let c = half;
    let d = half;
    table += 8;
    const last = table + words * 4;
    do {
      const first = v128.load32_splat(table);
      const second = v128.load32_splat(table, 4);
      const third = v128.load32_splat(table, 8);
      a = inline.always(threeTaps<Pillow>(a, false, rowA + x, first, second, third));
      b = inline.always(threeTaps<Pillow>(b, false, rowB + x, first, second, third));
      c = inline.always(threeTaps<Pillow>(c, false, rowC + x, first, second, third));
      d = inline.always(threeTaps<Pillow>(d, false, rowD + x, first, second, third));
      x += 12;
      table += 12;
    } while (table < last);
    const pixels = finished(a, b, c, d);
    v128.store32_lane(to, pixels, 0);
    v128.store32_lane(to + stride, pixels, 1);
    v128.store32_lane(to + stride * 2, pixels, 2);
    v128.store32_lane(to + stride * 3, pixels, 3);
    to += 4;
  } while (to < end);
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

function downRow(source: usize, step: usize, weights: usize, last: usize, to: usize, width: usize): void {
  const half = i32x4.splat(1 << 21);
  const end = to + width * 4;
  do {
    let a = half;
    let b = half;
    let c = half;
    let d = half;
    let row = source;
    let tap = weights;
    do {
      const weight = v128.load32_splat(tap);
      const pixels = v128.load(row);
      a = i32x4.add(a, inline.always(tapOf<Pillow>(pixels, 0, weight)));
      b = i32x4.add(b, inline.always(tapOf<Pillow>(pixels, 1, weight)));
      c = i32x4.add(c, inline.always(tapOf<Pillow>(pixels, 2, weight)));
      d = i32x4.add(d, inline.always(tapOf<Pillow>(pixels, 3, weight)));
      row += step;
      tap += 4;
    } while (tap < last);
    v128.store(to, finished(a, b, c, d));
    source += 16;
    to += 16;
  } while (to < end);
}

/** Four pixels at a time, with the arguments of `filterAcross`. The target's width is padded to a multiple of four. */
export function filterDown(
  source: usize,
  sourceStride: usize,
  _sourceHeight: usize,
  table: usize,
  words: usize,
  target: usize,
  stride: usize,
  width: usize,
  height: usize,
): void {
  for (let y: usize = 0; y < height; y++, table += 8 + words * 4, target += stride) {
    const first = source + load<usize>(table) * sourceStride;
    downRow(first, sourceStride, table + 8, table + 8 + load<usize>(table, 4) * 4, target, width);
  }
}
