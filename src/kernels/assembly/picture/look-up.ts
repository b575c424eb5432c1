// From one channel of a frame to the values of a tensor. `source` is the address of the channel's first byte.

function entryOf<T>(table: usize, level: usize): T {
  return load<T>(table + level * sizeof<T>());
}

function lookUpAs<T>(
  source: usize,
  stride: usize,
  width: usize,
  height: usize,
  to: usize,
  table: usize,
  step: usize,
): void {
  for (let y: usize = 0; y < height; y++, source += stride) {
    let from = source;
    for (const end = source + (width & ~3) * 4; from < end; from += 16, to += step * 4) {
      store<T>(to, entryOf<T>(table, load<u8>(from, 0)));
      store<T>(to + step, entryOf<T>(table, load<u8>(from, 4)));
      store<T>(to + step * 2, entryOf<T>(table, load<u8>(from, 8)));
      store<T>(to + step * 3, entryOf<T>(table, load<u8>(from, 12)));
    }
    for (const end = source + width * 4; from < end; from += 4, to += step)
      store<T>(to, entryOf<T>(table, load<u8>(from)));
  }
}

/** Sends the levels through a table of 256 elements of `size` bytes, writing them `step` bytes apart. */
export function lookUp(
  source: usize,
  stride: usize,
  width: usize,
  height: usize,
  target: usize,
  table: usize,
  size: usize,
  step: usize,
): void {
  if (size === 1) lookUpAs<u8>(source, stride, width, height, target, table, step);
  else if (size === 2) lookUpAs<u16>(source, stride, width, height, target, table, step);
  else if (size === 4) lookUpAs<u32>(source, stride, width, height, target, table, step);
  else lookUpAs<u64>(source, stride, width, height, target, table, step);
}

function levelsAt(address: usize): v128 {
  return v128.and(v128.load(address), i32x4.splat(255));
}

/**
 * Writes a plane of bytes, and up to 15 more. Each is its level, held between `low` and `high`, plus `shift`, plus
 * `jump` from the level `step` on.
 */
export function shiftLevels(
  source: usize,
  stride: usize,
  width: usize,
  height: usize,
  target: usize,
  low: i8,
  high: i8,
  shift: i8,
  step: i8,
  jump: i8,
): void {
  const lows = i8x16.splat(low);
  const highs = i8x16.splat(high);
  const shifts = i8x16.splat(shift);
  const steps = i8x16.splat(step);
  const jumps = i8x16.splat(jump);
  for (let y: usize = 0; y < height; y++, source += stride, target += width) {
    let x: usize = 0;
    do {
      const from = source + x * 4;
      const left = i16x8.narrow_i32x4_s(levelsAt(from), levelsAt(from + 16));
      const right = i16x8.narrow_i32x4_s(levelsAt(from + 32), levelsAt(from + 48));
      const levels = i8x16.min_u(i8x16.max_u(i8x16.narrow_i16x8_u(left, right), lows), highs);
      v128.store(target + x, i8x16.add(i8x16.add(levels, shifts), v128.and(i8x16.ge_u(levels, steps), jumps)));
      x += 16;
    } while (x < width);
  }
}
