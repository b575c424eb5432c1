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
    const last = target + vectorBytes;
    if (stepX === 0) for (const pixels = v128.load32_splat(from); to < last; to += 16) v128.store(to, pixels);
    else for (; to < last; to += 16, from += 16) v128.store(to, v128.load(from));
    for (const end = target + width * 4; to < end; to += 4, from += stepX) store<u32>(to, load<u32>(from));
  }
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
