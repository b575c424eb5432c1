// A pixel is four bytes: up to four channels, the unused ones holding anything.

/** Widens rows of packed pixels of 1 to 4 channels. A lone channel is repeated, so that grey is also RGB. */
export function spread(source: usize, stride: usize, channels: i32, target: usize, width: usize, height: usize): void {
  const starts = i32x4.mul(i32x4(0, 0x01010101, 0x02020202, 0x03030303), i32x4.splat(channels));
  const places = i32x4.add(starts, i32x4.splat(channels === 1 ? 0 : 0x03020100));
  for (let y: usize = 0; y < height; y++, source += stride, target += width * 4) {
    for (let x: usize = 0; x < width; x += 4) {
      v128.store(target + x * 4, i8x16.swizzle(v128.load(source + x * channels), places));
    }
  }
}

/** Copies pixels that lie `stepX` and `stepY` bytes apart, which flips, rotates or repeats them. */
export function copyStepping(
  source: usize,
  stepX: isize,
  stepY: isize,
  target: usize,
  stride: usize,
  width: usize,
  height: usize,
): void {
  const vectorBytes = stepX === 0 || stepX === 4 ? (width & ~3) * 4 : 0;
  for (let y: usize = 0; y < height; y++, source += stepY, target += stride) {
    let from = source;
    let to = target;
    for (const end = target + vectorBytes; to < end; to += 16, from += stepX * 4) {
      v128.store(to, stepX === 0 ? v128.load32_splat(from) : v128.load(from));
    }
    for (const end = target + width * 4; to < end; to += 4, from += stepX) store<u32>(to, load<u32>(from));
  }
}

function lookUpAs<T>(
  source: usize,
  stride: usize,
  width: usize,
  height: usize,
  table: usize,
  to: usize,
  step: usize,
): void {
  for (let y: usize = 0; y < height; y++, source += stride) {
    let from = source;
    for (const end = source + (width & ~3) * 4; from < end; from += 16, to += step * 4) {
      store<T>(to, load<T>(table + <usize>load<u8>(from, 0) * sizeof<T>()));
      store<T>(to + step, load<T>(table + <usize>load<u8>(from, 4) * sizeof<T>()));
      store<T>(to + step * 2, load<T>(table + <usize>load<u8>(from, 8) * sizeof<T>()));
      store<T>(to + step * 3, load<T>(table + <usize>load<u8>(from, 12) * sizeof<T>()));
    }
    for (const end = source + width * 4; from < end; from += 4, to += step) {
      store<T>(to, load<T>(table + <usize>load<u8>(from) * sizeof<T>()));
    }
  }
}

/** Sends one channel through a table of 256 elements of `size` bytes, writing them `step` bytes apart. */
export function lookUp(
  source: usize,
  stride: usize,
  width: usize,
  height: usize,
  table: usize,
  size: usize,
  target: usize,
  step: usize,
): void {
  if (size === 1) lookUpAs<u8>(source, stride, width, height, table, target, step);
  else if (size === 2) lookUpAs<u16>(source, stride, width, height, table, target, step);
  else if (size === 4) lookUpAs<u32>(source, stride, width, height, table, target, step);
  else lookUpAs<u64>(source, stride, width, height, table, target, step);
}

/** Puts a weighted sum of R, G and B, in 65536ths and rounded, in every channel. */
export function grey(
  source: usize,
  stride: usize,
  width: usize,
  height: usize,
  red: u32,
  green: u32,
  blue: u32,
  target: usize,
): void {
  for (let y: usize = 0; y < height; y++, source += stride) {
    for (let from = source, end = source + width * 4; from < end; from += 4, target += 4) {
      const sum = red * load<u8>(from, 0) + green * load<u8>(from, 1) + blue * load<u8>(from, 2);
      store<u32>(target, ((sum + 0x8000) >> 16) * 0x010101);
    }
  }
}

function outsideMask(pixels: v128, low: v128, high: v128): i32 {
  const excess = v128.or(i8x16.sub_sat_u(low, pixels), i8x16.sub_sat_u(pixels, high));
  return i8x16.bitmask(i8x16.eq(excess, i8x16.splat(0))) ^ 0xffff;
}

/**
 * Counts the values outside each channel's levels from `lows` to `highs`, which hold a byte a channel. Stores at
 * `results` four pixels among which are the least levels of each channel, then four with the greatest.
 */
export function countOutside(
  source: usize,
  stride: usize,
  width: usize,
  height: usize,
  lows: u32,
  highs: u32,
  results: usize,
): i32 {
  const low = i32x4.splat(lows);
  const high = i32x4.splat(highs);
  let least = i8x16.splat(-1);
  let greatest = i8x16.splat(0);
  let count = 0;
  for (let y: usize = 0; y < height; y++, source += stride) {
    let from = source;
    for (const end = source + (width & ~3) * 4; from < end; from += 16) {
      const pixels = v128.load(from);
      least = i8x16.min_u(least, pixels);
      greatest = i8x16.max_u(greatest, pixels);
      count += popcnt(outsideMask(pixels, low, high));
    }
    for (const end = source + width * 4; from < end; from += 4) {
      const pixels = v128.load32_splat(from);
      least = i8x16.min_u(least, pixels);
      greatest = i8x16.max_u(greatest, pixels);
      count += popcnt(outsideMask(pixels, low, high) & 15);
    }
  }
  v128.store(results, least);
  v128.store(results, greatest, 16);
  return count;
}

/** Sets bytes to zero, and up to 15 more. JavaScript fills shared memory a byte at a time. */
export function clear(to: usize, count: usize): void {
  for (const end = to + count; to < end; to += 16) v128.store(to, i32x4.splat(0));
}
