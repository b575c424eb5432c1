// Steim 1 and 2: frames of sixteen words that hold the differences between samples. A frame's first word has two
// bits for each word that say how it is packed; the first frame also holds the first and the last sample.

function wordAt(address: usize, little: bool): i32 {
  return little ? load<i32>(address) : bswap<i32>(load<i32>(address));
}

/**
 * Writes `count` samples as 64-bit floats, using `count + 8` words of `scratch`. Returns 0, or 1 where the frames are
 * invalid or too few, or 2 where the last sample is not the one that the record states.
 */
export function decodeSteim(
  source: usize,
  frames: usize,
  level: i32,
  little: bool,
  count: usize,
  scratch: usize,
  target: usize,
): i32 {
  let to = scratch;
  const full = scratch + count * 4;
  for (let frame = source, end = source + frames * 64; frame < end && to < full; frame += 64) {
    const codes = wordAt(frame, little);
    for (let index = frame === source ? 3 : 1; index < 16 && to < full; index++) {
      const code = (codes >> (30 - 2 * index)) & 3;
      const address = frame + index * 4;
      if (code === 0) continue;
      if (code === 1) {
        // Bytes lie in their order whatever the order of words.
        v128.store(to, i32x4.extend_low_i16x8_s(i16x8.extend_low_i8x16_s(v128.load32_zero(address))));
        to += 16;
        continue;
      }
      let word = wordAt(address, little);
      let values = 4 - code;
      let bits = code === 2 ? 16 : 32;
      if (level === 2) {
        const packing = word >>> 30;
        values = code === 2 ? packing : packing + 5;
        if (values === 0 || values === 8) return 1;
        // The widths for 1 to 7 values in a word: 30, 15, 10, (8), 6, 5, 4.
        bits = ((values < 4 ? 0x0a0f1e00 : 0x04050608) >> ((values & 3) * 8)) & 0xff;
      } else if (little && code === 2) {
        word = rotl<i32>(word, 16);
      }
      // Each lane shifts its own field to the top, by a multiplication, and all then shift down with their signs.
      const top = i32x4.splat(word << (32 - values * bits));
      const first = i32x4.mul(top, i32x4(1, 1 << bits, 1 << (2 * bits), 1 << (3 * bits)));
      v128.store(to, i32x4.shr_s(first, 32 - bits));
      v128.store(to, i32x4.shr_s(i32x4.shl(first, 4 * bits), 32 - bits), 16);
      to += values * 4;
    }
  }
  if (to < full) return 1;

  // The first difference leads from the record before, and gives way to the first sample.
  let sample = wordAt(source + 4, little);
  store<f64>(target, <f64>sample);
  for (let from = scratch + 4; from < full; from += 4) {
    sample += load<i32>(from);
    target += 8;
    store<f64>(target, <f64>sample);
  }
  return sample === wordAt(source + 8, little) ? 0 : 2;
}
