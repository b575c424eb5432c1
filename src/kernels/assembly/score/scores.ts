// Passes over a model's outputs. NaN is never the highest.

/** Adding one to an exponent of all ones carries into the sign. `bytes` is a multiple of 64. */
export function hasNonFinite(source: usize, bytes: usize): bool {
  const exponent = i32x4.splat(0x7f800000);
  const one = i32x4.splat(0x00800000);
  const end = source + bytes;
  let highest = i32x4.splat(0);
  do {
    const first = i32x4.max_s(v128.and(v128.load(source), exponent), v128.and(v128.load(source, 16), exponent));
    const second = i32x4.max_s(v128.and(v128.load(source, 32), exponent), v128.and(v128.load(source, 48), exponent));
    highest = i32x4.max_s(highest, i32x4.max_s(first, second));
    source += 64;
  } while (source < end);
  return i32x4.bitmask(i32x4.add(highest, one)) !== 0;
}

/** For each row of `length` scores, at least four, the place of the first highest as 16 bits. */
export function highestInRows(source: usize, rows: usize, length: usize, target: usize): void {
  const lowest = f32x4.splat(-Infinity);
  const last = (length - 4) * 4;
  const end = target + rows * 2;
  do {
    let highest = f32x4.pmax(lowest, v128.load(source + last));
    for (let at: usize = 0; at < last; at += 16) highest = f32x4.pmax(highest, v128.load(source + at));
    highest = f32x4.pmax(highest, f32x4.shuffle(highest, highest, 2, 3, 0, 1));
    highest = f32x4.pmax(highest, f32x4.shuffle(highest, highest, 1, 0, 3, 2));
    let place: usize = 0;
    if (f32x4.extract_lane(highest, 0) > -Infinity) {
      // The search ends within the row, since one of its scores is the highest.
      let equal = i32x4.bitmask(f32x4.eq(highest, v128.load(source)));
      while (equal === 0) {
        place += 4;
        equal = i32x4.bitmask(f32x4.eq(highest, v128.load(source + place * 4)));
      }
      place += ctz(equal);
    }
    store<u16>(target, place);
    source += length * 4;
    target += 2;
  } while (target < end);
}

/** Where one of a plane's `count` scores beats the best so far, it takes its place, and `plane` is noted as 16 bits. */
export function keepHighest(source: usize, count: usize, plane: i32, best: usize, target: usize): void {
  const planes = i16x8.splat(<i16>plane);
  const end = source + count * 4;
  do {
    const first = v128.load(source);
    const second = v128.load(source, 16);
    const beats = i16x8.narrow_i32x4_s(f32x4.gt(first, v128.load(best)), f32x4.gt(second, v128.load(best, 16)));
    v128.store(best, f32x4.pmax(v128.load(best), first));
    v128.store(best, f32x4.pmax(v128.load(best, 16), second), 16);
    v128.store(target, v128.bitselect(planes, v128.load(target), beats));
    source += 32;
    best += 32;
    target += 16;
  } while (source < end);
}

/** How many bytes from `source` repeat the element of `size` bytes that lies there. It may count past `end`. */
export function runBytes(source: usize, size: usize, end: usize): usize {
  const element = size === 1 ? v128.load8_splat(source) : v128.load16_splat(source);
  let at = source;
  let differs = 0;
  do {
    differs = i8x16.bitmask(i8x16.ne(element, v128.load(at)));
    at += 16;
  } while (differs === 0 && at < end);
  return at - 16 + ctz(differs | 0x10000) - source;
}
