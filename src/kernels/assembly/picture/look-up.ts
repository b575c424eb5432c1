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

function lineRow(from: usize, width: usize, to: usize, terms: usize, channels: usize, divides: bool): void {
  const masks = v128.load(terms);
  const slopes = v128.load(terms, 16);
  const rests = v128.load(terms, 32);
  const firsts = v128.load(terms, 48);
  const divisors = v128.load(terms, 64);
  const end = from + width * 4;
  do {
    const levels = f32x4.convert_i32x4_s(v128.and(channels === 1 ? v128.load(from) : v128.load32_splat(from), masks));
    const values = f32x4.add(f32x4.add(f32x4.mul(levels, slopes), f32x4.mul(levels, rests)), firsts);
    v128.store(to, divides ? f32x4.div(values, divisors) : values);
    from += channels === 1 ? 16 : 4;
    to += channels === 1 ? 16 : 12;
  } while (from < end);
}

/**
 * Writes the floats (level * slope + level * rest + first) / divisor, and up to three more. `terms` has five vectors:
 * the bits of a pixel that are a lane's level, and then those four terms. With one channel the lanes are four pixels,
 * and with three they are the channels of one pixel.
 */
export function alongLines(
  source: usize,
  stride: usize,
  width: usize,
  height: usize,
  target: usize,
  terms: usize,
  channels: usize,
): void {
  const divides = v128.any_true(f32x4.ne(v128.load(terms, 64), f32x4.splat(1)));
  for (let y: usize = 0; y < height; y++, source += stride, target += width * channels * 4) {
    if (channels === 1 && divides) inline.always(lineRow(source, width, target, terms, 1, true));
    else if (channels === 1) inline.always(lineRow(source, width, target, terms, 1, false));
    else if (divides) inline.always(lineRow(source, width, target, terms, 3, true));
    else inline.always(lineRow(source, width, target, terms, 3, false));
  }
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
