// Audio features. Arithmetic is in 64-bit floats. Results are 32-bit floats, with one row per frequency or band.
import { fft, POINT } from './fft';
import { toFloats } from './floats';

/** Lays up to four frames side by side as points, each sample times its weight if `weights` is given. */
function gather(signal: usize, hop: usize, frames: usize, length: usize, weights: usize, points: usize): void {
  const second = min(1, frames - 1) * hop * 8;
  const third = min(2, frames - 1) * hop * 8;
  const fourth = min(3, frames - 1) * hop * 8;
  for (let i: usize = 0; i < length; i++, signal += 8, points += POINT) {
    const weight = weights ? v128.load64_splat(weights + i * 8) : f64x2.splat(1);
    const re = v128.load64_lane(signal + second, v128.load64_zero(signal), 1);
    const im = v128.load64_lane(signal + fourth, v128.load64_zero(signal + third), 1);
    v128.store(points, f64x2.mul(re, weight));
    v128.store(points, f64x2.mul(im, weight), 16);
  }
}

/** Kaldi's steps on two frames: remove the mean, subtract a share of the sample before, and apply the window. */
function condition(points: usize, length: usize, removeMean: bool, preemphasis: f64, weights: usize): void {
  let mean = f64x2.splat(0);
  for (let i: usize = 0; removeMean && i < length; i++) mean = f64x2.add(mean, v128.load(points + i * POINT));
  mean = f64x2.div(mean, f64x2.splat(<f64>length));
  let before = f64x2.sub(v128.load(points), mean);
  for (let i: usize = 0; i < length; i++, points += POINT) {
    const value = f64x2.sub(v128.load(points), mean);
    const emphasised = f64x2.sub(value, f64x2.mul(before, f64x2.splat(preemphasis)));
    v128.store(points, f64x2.mul(emphasised, v128.load64_splat(weights + i * 8)));
    before = value;
  }
}

function powerOf(re: v128, im: v128, squared: bool): v128 {
  const power = f64x2.mul(f64x2.add(f64x2.mul(re, re), f64x2.mul(im, im)), f64x2.splat(0.25));
  return squared ? power : f64x2.sqrt(power);
}

/**
 * The magnitudes, or their squares, of frames that start `hop` samples apart. Rows of `target` are `stride` values long.
 * One complex FFT takes two real frames, and each vector has two lanes, so four frames go through together.
 * `places` gives the byte offset at which the FFT leaves each frequency, with frequency 0 once more at the end.
 */
export function spectrumFrames(
  signal: usize,
  frames: usize,
  hop: usize,
  length: usize,
  weights: usize,
  removeMean: bool,
  preemphasis: f64,
  size: usize,
  radices: usize,
  roots: usize,
  places: usize,
  squared: bool,
  points: usize,
  target: usize,
  stride: usize,
): void {
  const conditioned = removeMean || preemphasis !== 0;
  for (let frame: usize = 0; frame < frames; frame += 4) {
    const left = frames - frame;
    gather(signal + frame * hop * 8, hop, left, length, conditioned ? 0 : weights, points);
    if (conditioned) {
      condition(points, length, removeMean, preemphasis, weights);
      condition(points + 16, length, removeMean, preemphasis, weights);
    }
    for (let at = points + length * POINT; at < points + size * POINT; at += 16) v128.store(at, f64x2.splat(0));
    fft(points, size, radices, roots);
    for (let bin: usize = 0, to = target + frame * 4; bin <= size / 2; bin++, to += stride * 4) {
      const own = points + load<u32>(places + bin * 4);
      const mirror = points + load<u32>(places + (size - bin) * 4);
      const re = v128.load(own);
      const im = v128.load(own, 16);
      const mirrorRe = v128.load(mirror);
      const mirrorIm = v128.load(mirror, 16);
      const floats = toFloats(
        inline.always(powerOf(f64x2.add(re, mirrorRe), f64x2.sub(im, mirrorIm), squared)),
        inline.always(powerOf(f64x2.add(im, mirrorIm), f64x2.sub(re, mirrorRe), squared)),
      );
      if (left >= 4) {
        v128.store(to, floats);
      } else {
        v128.store32_lane(to, floats, 0);
        if (left > 1) v128.store32_lane(to + 4, floats, 1);
        if (left > 2) v128.store32_lane(to + 8, floats, 2);
      }
    }
  }
}

function widened(at: usize): v128 {
  return f64x2.promote_low_f32x4(v128.load64_zero(at));
}

/** A weighted sum of `rows` consecutive rows. Reads and writes up to seven values past the end. */
export function mixRows(values: usize, rows: usize, length: usize, weights: usize, target: usize): void {
  for (const end = values + length * 4; values < end; values += 32, target += 32) {
    let a = f64x2.splat(0);
    let b = a;
    let c = a;
    let d = a;
    for (let row: usize = 0, at = values; row < rows; row++, at += length * 4) {
      const weight = v128.load64_splat(weights + row * 8);
      a = f64x2.add(a, f64x2.mul(widened(at), weight));
      b = f64x2.add(b, f64x2.mul(widened(at + 8), weight));
      c = f64x2.add(c, f64x2.mul(widened(at + 16), weight));
      d = f64x2.add(d, f64x2.mul(widened(at + 24), weight));
    }
    v128.store(target, toFloats(a, b));
    v128.store(target, toFloats(c, d), 16);
  }
}

/** The greatest of the values, or NaN where one of them is NaN. */
export function greatest(values: usize, count: usize): f32 {
  let highs = v128.load32_splat(values);
  let numbers = i32x4.splat(-1);
  const end = values + count * 4;
  for (; values + 16 <= end; values += 16) {
    highs = f32x4.pmax(highs, v128.load(values));
    numbers = v128.and(numbers, f32x4.eq(v128.load(values), v128.load(values)));
  }
  let high = max(f32x4.extract_lane(highs, 0), f32x4.extract_lane(highs, 1));
  high = max(high, max(f32x4.extract_lane(highs, 2), f32x4.extract_lane(highs, 3)));
  for (; values < end; values += 4) high = max(high, load<f32>(values));
  return i32x4.all_true(numbers) ? high : f32.NaN;
}

/** The natural logarithm of two positive values, within 1e-12. It uses the series of 2 atanh((m - 1) / (m + 1)). */
function logarithm(values: v128): v128 {
  const one = f64x2.splat(1);
  // The exponent is chosen so that the mantissa m lies between √½ and √2.
  const exponent = i64x2.shr_u(i64x2.add(values, i64x2.sub(one, f64x2.splat(Math.SQRT1_2))), 52);
  const mantissa = i64x2.add(i64x2.sub(values, i64x2.shl(exponent, 52)), one);
  const twos = f64x2.sub(v128.or(exponent, f64x2.splat(2 ** 52)), f64x2.splat(2 ** 52 + 1023));
  const ratio = f64x2.div(f64x2.sub(mantissa, one), f64x2.add(mantissa, one));
  const square = f64x2.mul(ratio, ratio);
  let sum = f64x2.add(f64x2.mul(square, f64x2.splat(2.0 / 13)), f64x2.splat(2.0 / 11));
  sum = f64x2.add(f64x2.mul(square, sum), f64x2.splat(2.0 / 9));
  sum = f64x2.add(f64x2.mul(square, sum), f64x2.splat(2.0 / 7));
  sum = f64x2.add(f64x2.mul(square, sum), f64x2.splat(2.0 / 5));
  sum = f64x2.add(f64x2.mul(square, sum), f64x2.splat(2.0 / 3));
  sum = f64x2.add(f64x2.mul(square, sum), f64x2.splat(2));
  return f64x2.add(f64x2.mul(ratio, sum), f64x2.mul(twos, f64x2.splat(Math.LN2)));
}

/** factor * ln(max(value + offset, floor) / reference). Reads and writes up to one value past the end. */
export function logs(
  values: usize,
  count: usize,
  offset: f64,
  floor: f64,
  reference: f64,
  factor: f64,
  target: usize,
): void {
  const level = logarithm(f64x2.splat(reference));
  for (const end = values + count * 4; values < end; values += 8, target += 8) {
    const raised = f64x2.pmax(f64x2.splat(floor), f64x2.add(widened(values), f64x2.splat(offset)));
    const result = f64x2.mul(f64x2.sub(inline.always(logarithm(raised)), level), f64x2.splat(factor));
    v128.store64_lane(target, f32x4.demote_f64x2_zero(result), 0);
  }
}
