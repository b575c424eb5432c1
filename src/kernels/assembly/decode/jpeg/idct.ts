// The inverse transform, with the integers of libjpeg's accurate method (jidctint.c), multiplied out.
//
// The transform takes its eight inputs in the pairs (0, 4), (2, 6), (7, 1) and (3, 5), each pair by one dot product. So
// a block is stored with its rows interleaved in those pairs, and its columns in that order too: the first pass then
// needs no shuffling, and the second only a transposition of pairs.

/** The byte at which each coefficient is stored, in zigzag order. Past the 64th they lead to the next block's DC. */
export const PLACES = memory.data<u8>([
  0, 68, 34, 16, 102, 8, 72, 42, 84, 48, 2, 116, 24, 106, 4, 76, 38, 88, 56, 70, 50, 18, 118, 10, 120, 20, 110, 12, 64,
  46, 92, 52, 74, 58, 86, 32, 100, 26, 122, 6, 124, 28, 98, 80, 60, 78, 54, 90, 40, 104, 22, 126, 14, 112, 66, 62, 94,
  36, 108, 30, 114, 82, 44, 96, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128,
  128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128,
  128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128,
  128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128,
  128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128,
  128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128,
  128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128,
]);

/** A block between the two passes, and half of it after the second. */
const WORK = memory.data(128, 16);
const RESULTS = memory.data(64, 16);

/** `source` is a table in the file, from the byte that gives its precision. */
export function arrangeQuantization(source: usize, target: usize): void {
  const wide = load<u8>(source++) > 15;
  for (let i = 0; i < 64; i++) {
    store<u16>(target + load<u8>(PLACES + i), wide ? bswap<u16>(load<u16>(source + i * 2)) : load<u8>(source + i));
  }
}

function weighed(pairs: v128, first: i32, second: i32): v128 {
  return i32x4.dot_i16x8_s(pairs, i32x4.splat((second << 16) | (first & 0xffff)));
}

/** Narrows two sets of four results to one vector. */
function scaled(first: v128, second: v128, shift: i32): v128 {
  return i16x8.narrow_i32x4_s(i32x4.shr_s(first, shift), i32x4.shr_s(second, shift));
}

/** Four transforms side by side. Stores their results 0 and 1 in one vector, then 2 and 3, and so on. */
function transform(p04: v128, p26: v128, p71: v128, p35: v128, bias: i32, shift: i32, to: usize): void {
  const sum = i32x4.add(weighed(p04, 8192, 8192), i32x4.splat(bias));
  const difference = i32x4.add(weighed(p04, 8192, -8192), i32x4.splat(bias));
  const outer = weighed(p26, 10703, 4433);
  const inner = weighed(p26, 4433, -10704);
  const even0 = i32x4.add(sum, outer);
  const even1 = i32x4.add(difference, inner);
  const even2 = i32x4.sub(difference, inner);
  const even3 = i32x4.sub(sum, outer);
  const odd0 = i32x4.add(weighed(p71, 2260, 11363), weighed(p35, 9633, 6437));
  const odd1 = i32x4.add(weighed(p71, -6436, 9633), weighed(p35, -2259, -11362));
  const odd2 = i32x4.add(weighed(p71, 9633, 6437), weighed(p35, -11362, 2261));
  const odd3 = i32x4.add(weighed(p71, -11363, 2260), weighed(p35, -6436, 9633));
  v128.store(to, scaled(i32x4.add(even0, odd0), i32x4.add(even1, odd1), shift));
  v128.store(to, scaled(i32x4.add(even2, odd2), i32x4.add(even3, odd3), shift), 16);
  v128.store(to, scaled(i32x4.sub(even3, odd3), i32x4.sub(even2, odd2), shift), 32);
  v128.store(to, scaled(i32x4.sub(even1, odd1), i32x4.sub(even0, odd0), shift), 48);
}

/** Dequantises a vector of coefficients, and leaves zeros for the next block that is decoded there. */
function taken(block: usize, quantization: usize, offset: usize): v128 {
  const values = i16x8.mul(v128.load(block + offset), v128.load(quantization + offset));
  v128.store(block + offset, i32x4.splat(0));
  return values;
}

function transformColumns(block: usize, quantization: usize, half: usize): void {
  const p04 = inline.always(taken(block, quantization, half));
  const p26 = inline.always(taken(block, quantization, half + 16));
  const p71 = inline.always(taken(block, quantization, half + 32));
  const p35 = inline.always(taken(block, quantization, half + 48));
  inline.always(transform(p04, p26, p71, p35, 1 << 10, 11, WORK + half));
}

/** Transforms rows 0 to 3 or 4 to 7. Returns the magnitudes of their inputs, joined by `or`. */
function transformRows(half: usize, to: usize, stride: usize): v128 {
  const left = WORK + half;
  const p04 = i32x4.shuffle(v128.load(left), v128.load(left, 16), 0, 2, 4, 6);
  const p26 = i32x4.shuffle(v128.load(left), v128.load(left, 16), 1, 3, 5, 7);
  const p71 = i32x4.shuffle(v128.load(left, 64), v128.load(left, 80), 0, 2, 4, 6);
  const p35 = i32x4.shuffle(v128.load(left, 64), v128.load(left, 80), 1, 3, 5, 7);
  inline.always(transform(p04, p26, p71, p35, (1 << 17) + (128 << 18), 18, RESULTS));
  const low = i8x16.narrow_i16x8_u(v128.load(RESULTS), v128.load(RESULTS, 16));
  const high = i8x16.narrow_i16x8_u(v128.load(RESULTS, 32), v128.load(RESULTS, 48));
  const first = i8x16.swizzle(low, i8x16(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15));
  const second = i8x16.swizzle(high, i8x16(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15));
  const upper = i32x4.shuffle(first, second, 0, 4, 1, 5);
  const lower = i32x4.shuffle(first, second, 2, 6, 3, 7);
  v128.store64_lane(to, upper, 0);
  v128.store64_lane(to + stride, upper, 1);
  v128.store64_lane(to + stride * 2, lower, 0);
  v128.store64_lane(to + stride * 3, lower, 1);
  return v128.or(v128.or(i16x8.abs(p04), i16x8.abs(p26)), v128.or(i16x8.abs(p71), i16x8.abs(p35)));
}

/**
 * Turns `count` blocks into samples. False where they hold values that no picture gives, which libjpeg's versions and
 * processors overflow in different ways.
 */
export function inverseTransform(
  block: usize,
  blockStep: usize,
  count: i32,
  quantization: usize,
  to: usize,
  step: usize,
  stride: usize,
): bool {
  let magnitudes = i32x4.splat(0);
  do {
    inline.always(transformColumns(block, quantization, 0));
    inline.always(transformColumns(block, quantization, 64));
    magnitudes = v128.or(magnitudes, inline.always(transformRows(0, to, stride)));
    magnitudes = v128.or(magnitudes, inline.always(transformRows(32, to + stride * 4, stride)));
    block += blockStep;
    to += step;
  } while (--count > 0);
  return !v128.any_true(i16x8.shr_u(magnitudes, 14));
}
