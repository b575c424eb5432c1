// Steim 1 and 2: frames of sixteen words that hold the differences between samples. A frame's first word has two
// bits for each word that say how it is packed; the first frame also holds the first and the last sample.

function wordAt(address: usize, little: bool): i32 {
  return little ? load<i32>(address) : bswap<i32>(load<i32>(address));
}

/**
 * An entry for each way to pack a word: the factors that shift eight fields to the top, the order of the word's bytes,
 * the shift down, and the bytes that the values take. A table has 16 entries, by the code and the word's top two bits.
 */
const ENTRY = 64;
const TABLES = memory.data(4 * 16 * ENTRY, 64);
const INVALID = 1 << 28;
let tablesMade = false;

function tableOf(level: i32, little: bool): usize {
  return TABLES + ((level - 1) * 2 + <i32>little) * 16 * ENTRY;
}

function describePacking(level: i32, code: i32, top: i32, values: i32, bits: i32): void {
  for (let little = 0; little < 2; little++) {
    const entry = tableOf(level, <bool>little) + (code * 4 + top) * ENTRY;
    for (let i = 0; i < values; i++) store<i32>(entry + i * 4, 1 << (32 - (values - i) * bits));
    // Differences of whole bytes lie in their order, and only each one's own bytes follow the record's.
    const order = !little || bits === 8 ? 0x00010203 : bits === 16 ? 0x01000302 : 0x03020100;
    v128.store(entry, i32x4.splat(order), 32);
    store<i32>(entry, 32 - bits, 48);
    store<i32>(entry, values > 0 ? values * 4 : INVALID, 52);
  }
}

function makeTables(): void {
  for (let top = 0; top < 4; top++) {
    describePacking(1, 1, top, 4, 8);
    describePacking(1, 2, top, 2, 16);
    describePacking(1, 3, top, 1, 32);
    describePacking(2, 1, top, 4, 8);
    describePacking(2, 2, top, top, 30 / max(top, 1));
    describePacking(2, 3, top, top < 3 ? top + 5 : 0, 6 - top);
  }
  tablesMade = true;
}

/**
 * Stores the differences of the words from `word` to `end` at `to`, until `limit`. Returns where they end. Unless `wide`,
 * no word has more than four. No branch depends on the packing, which changes from word to word at random.
 */
function unpack(
  word: usize,
  end: usize,
  codes: u32,
  table: usize,
  to: usize,
  limit: usize,
  little: bool,
  wide: bool,
): usize {
  do {
    // (code * 4 + top two bits) * ENTRY, with each masked where it lies.
    const entry = table + ((codes >> 22) & 0x300) + (<u32>load<u8>(word + (little ? 3 : 0)) & 0xc0);
    const order = little ? v128.load(entry, 32) : i32x4.splat(0x00010203);
    const fields = i8x16.swizzle(v128.load32_zero(word), order);
    const down = load<i32>(entry, 48);
    v128.store(to, i32x4.shr_s(i32x4.mul(fields, v128.load(entry)), down));
    if (wide) v128.store(to, i32x4.shr_s(i32x4.mul(fields, v128.load(entry, 16)), down), 16);
    to += load<usize>(entry, 52);
    if (to >= limit) break;
    word += 4;
    codes <<= 2;
  } while (word < end);
  return to;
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
  if (!tablesMade) makeTables();
  const table = tableOf(level, little);
  const size = count * 4;
  const limit = scratch + size;
  let to = scratch;
  for (let frame = source, end = source + frames * 64; frame < end && to < limit; frame += 64) {
    const first = frame === source ? 3 : 1;
    const word = frame + first * 4;
    const codes = (<u32>wordAt(frame, little)) << (2 * first);
    // Only code 3 packs more than four.
    const wide = (codes & (codes << 1) & 0xaaaaaaaa) !== 0;
    if (little) to = inline.always(unpack(word, frame + 64, codes, table, to, limit, true, true));
    else if (wide) to = inline.always(unpack(word, frame + 64, codes, table, to, limit, false, true));
    else to = inline.always(unpack(word, frame + 64, codes, table, to, limit, false, false));
  }
  if (to < limit || to - scratch >= <usize>INVALID) return 1;

  // The first difference leads from the record before, and gives way to the first sample.
  store<i32>(scratch, wordAt(source + 4, little));
  const zero = i32x4.splat(0);
  let before = zero;
  let from = scratch;
  for (const end = scratch + (size & ~15); from < end; from += 16, target += 32) {
    let sums = v128.load(from);
    sums = i32x4.add(sums, i64x2.shl(sums, 32));
    sums = i32x4.add(sums, i32x4.shuffle(sums, zero, 4, 4, 1, 1));
    const samples = i32x4.add(sums, before);
    before = i32x4.shuffle(samples, samples, 3, 3, 3, 3);
    v128.store(target, f64x2.convert_low_i32x4_s(samples));
    v128.store(target, f64x2.convert_low_i32x4_s(i32x4.shuffle(samples, samples, 2, 3, 2, 3)), 16);
  }
  let sample = i32x4.extract_lane(before, 0);
  for (; from < scratch + size; from += 4, target += 8) {
    sample += load<i32>(from);
    store<f64>(target, <f64>sample);
  }
  return sample === wordAt(source + 8, little) ? 0 : 2;
}
