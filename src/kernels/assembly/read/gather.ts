// Each kernel takes every `stride`th of a file's samples, multiplies it by `scale`, and writes `count` 64-bit floats.

function storeScaled(target: usize, integers: v128, factor: v128): void {
  v128.store(target, f64x2.mul(f64x2.convert_low_i32x4_s(integers), factor));
  v128.store(target, f64x2.mul(f64x2.convert_low_i32x4_s(i64x2.shuffle(integers, integers, 1, 1)), factor), 16);
}

function gatherEach<T>(source: usize, stride: usize, count: usize, scale: f64, target: usize): void {
  for (const end = target + count * 8; target < end; target += 8, source += stride * sizeof<T>())
    store<f64>(target, <f64>load<T>(source) * scale);
}

export function gatherInt16(source: usize, stride: usize, count: usize, scale: f64, target: usize): void {
  const factor = f64x2.splat(scale);
  // Mono and stereo, four at a time.
  for (; stride === 1 && count >= 4; count -= 4, source += 8, target += 32)
    storeScaled(target, v128.load16x4_s(source), factor);
  for (; stride === 2 && count >= 4; count -= 4, source += 16, target += 32)
    storeScaled(target, i32x4.shr_s(i32x4.shl(v128.load(source), 16), 16), factor);
  gatherEach<i16>(source, stride, count, scale, target);
}

export function gatherInt32(source: usize, stride: usize, count: usize, scale: f64, target: usize): void {
  const factor = f64x2.splat(scale);
  for (; stride === 1 && count >= 4; count -= 4, source += 16, target += 32)
    storeScaled(target, v128.load(source), factor);
  gatherEach<i32>(source, stride, count, scale, target);
}

export function gatherFloat32(source: usize, stride: usize, count: usize, scale: f64, target: usize): void {
  gatherEach<f32>(source, stride, count, scale, target);
}

export function gatherFloat64(source: usize, stride: usize, count: usize, scale: f64, target: usize): void {
  gatherEach<f64>(source, stride, count, scale, target);
}
