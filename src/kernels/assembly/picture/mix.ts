// Weighted sums of R, G and B, four pixels at a time. `weights` points to three floats and a bias.
import { nearest } from './resample';

function channel(pixels: v128, index: i32): v128 {
  return v128.and(i32x4.shr_u(pixels, index * 8), i32x4.splat(255));
}

function mixed(red: v128, green: v128, blue: v128, weights: usize): v128 {
  let sum = f32x4.mul(f32x4.convert_i32x4_s(red), v128.load32_splat(weights, 0));
  sum = f32x4.add(sum, f32x4.mul(f32x4.convert_i32x4_s(green), v128.load32_splat(weights, 4)));
  sum = f32x4.add(sum, f32x4.mul(f32x4.convert_i32x4_s(blue), v128.load32_splat(weights, 8)));
  return nearest(f32x4.add(sum, v128.load32_splat(weights, 12)));
}

/** Narrows to bytes, clamping, and stores the first eight. */
function storeBytes(to: usize, words: v128): void {
  v128.store64_lane(to, i8x16.narrow_i16x8_u(words, words), 0);
}

/** One byte for each pixel. */
export function mixPlane(
  source: usize,
  stride: usize,
  width: usize,
  height: usize,
  weights: usize,
  target: usize,
): void {
  for (let y: usize = 0; y < height; y++, source += stride, target += width) {
    for (let x: usize = 0; x < width; x += 4) {
      const pixels = v128.load(source + x * 4);
      const values = mixed(channel(pixels, 0), channel(pixels, 1), channel(pixels, 2), weights);
      storeBytes(target + x, i16x8.narrow_i32x4_s(values, values));
    }
  }
}

/** The sums of a channel over four blocks of 2 x 2, from eight pixels of each of two rows. */
function blockSums(upper: usize, lower: usize, index: i32): v128 {
  const left = i32x4.add(channel(v128.load(upper), index), channel(v128.load(lower), index));
  const right = i32x4.add(channel(v128.load(upper, 16), index), channel(v128.load(lower, 16), index));
  return i32x4.add(i32x4.shuffle(left, right, 0, 2, 4, 6), i32x4.shuffle(left, right, 1, 3, 5, 7));
}

/** Two interleaved bytes for each block of 2 x 2, from its sums. `weights` holds two sets. */
export function mixBlocks(
  source: usize,
  stride: usize,
  width: usize,
  height: usize,
  weights: usize,
  target: usize,
): void {
  for (let y: usize = 0; y < height; y += 2, source += stride * 2, target += width) {
    for (let x: usize = 0; x < width; x += 8) {
      const upper = source + x * 4;
      const red = blockSums(upper, upper + stride, 0);
      const green = blockSums(upper, upper + stride, 1);
      const blue = blockSums(upper, upper + stride, 2);
      const words = i16x8.narrow_i32x4_s(mixed(red, green, blue, weights), mixed(red, green, blue, weights + 16));
      storeBytes(target + x, i16x8.shuffle(words, words, 0, 4, 1, 5, 2, 6, 3, 7));
    }
  }
}
