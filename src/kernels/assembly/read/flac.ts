// The subframes of one FLAC frame (RFC 9639). Each is a few starting samples, a predictor, and Rice-coded residuals.
//
// FLAC's bits run from the top of each byte. The caller reverses the order of the bytes first, so that one little-endian
// load gives the next 57 bits or more, with the first of them on top.

const DAMAGED = -1;
const LEFT_SIDE = 8;
const SIDE_RIGHT = 9;
const MID_SIDE = 10;
const COEFFICIENTS = memory.data(32 * 4, 16);

/** The address of the eight bytes that end with the stream's first. */
let origin: usize = 0;
/** In bits. Nothing is read from further than a few bytes past `limit`. */
let position: usize = 0;
let limit: usize = 0;

/** Copies `count` bytes in reverse order. */
export function reverseBytes(source: usize, count: usize, target: usize): void {
  const backwards = i8x16(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
  for (; count >= 16; count -= 16, source += 16)
    v128.store(target + count - 16, i8x16.swizzle(v128.load(source), backwards));
  for (; count > 0; count--, source++) store<u8>(target + count - 1, load<u8>(source));
}

function bitsAt(from: usize, at: usize): u64 {
  return load<u64>(from - (at >> 3)) << (<u64>(at & 7));
}

function signed(bits: i32): i32 {
  if (bits === 0 || position > limit) return 0;
  const value = <i32>(<i64>bitsAt(origin, position) >> <i64>(64 - bits));
  position += bits;
  return value;
}

/** Of up to 31 bits. */
function unsigned(bits: i32): i32 {
  return signed(bits) & ((1 << bits) - 1);
}

/** Counts zeros up to the next one, and passes that too. */
function unary(): u32 {
  for (const start = position; position <= limit; position += 56) {
    const zeros = <usize>clz<u64>(bitsAt(origin, position));
    if (zeros < 56) {
      position += zeros + 1;
      return <u32>(position - start - 1);
    }
  }
  return 0;
}

function readRice(target: usize, end: usize, parameter: i32): void {
  const from = origin;
  const last = limit;
  const width = <u64>parameter;
  let at = position;
  for (; target < end && at <= last; target += 4) {
    const window = bitsAt(from, at);
    const zeros = clz<u64>(window);
    let folded: u32;
    if (zeros + width < 56) {
      // The bits taken start with the stop bit, which adds one to the quotient.
      folded = <u32>(((window << zeros) >> (63 - width)) + ((zeros - 1) << width));
      at += <usize>(zeros + width + 1);
    } else {
      position = at;
      folded = unary() << parameter;
      folded |= unsigned(parameter);
      at = position;
    }
    store<i32>(target, (folded >> 1) ^ -(folded & 1));
  }
  position = at;
}

function readResiduals(samples: usize, count: i32, order: i32): bool {
  const method = unsigned(2);
  const partitionOrder = unsigned(4);
  const length = count >> partitionOrder;
  if (method > 1 || length << partitionOrder !== count || length < order) return false;
  let target = samples + order * 4;
  for (let end = samples + length * 4; end <= samples + count * 4; target = end, end += length * 4) {
    const parameter = unsigned(4 + method);
    if (parameter !== (16 << method) - 1) {
      readRice(target, end, parameter);
      continue;
    }
    for (const bits = unsigned(5); target < end; target += 4) store<i32>(target, signed(bits));
  }
  return true;
}

function coefficient(index: i32): i64 {
  return load<i32>(COEFFICIENTS + index * 4);
}

/** Adds the prediction to each residual from `target` up to `end`. */
function predict(target: usize, end: usize, order: i32, shift: i64): void {
  for (; target < end; target += 4) {
    let sum: i64 = 0;
    for (let i = order - 1; i >= 0; i--) sum += coefficient(i) * <i64>load<i32>(target - 4 - i * 4);
    store<i32>(target, load<i32>(target) + <i32>(sum >> shift));
  }
}

/** The same for the orders that encoders use by default, with the coefficients beyond the order set to 0. */
function predictUpTo12(target: usize, end: usize, shift: i64): void {
  const c0 = coefficient(0);
  const c1 = coefficient(1);
  const c2 = coefficient(2);
  const c3 = coefficient(3);
  const far = v128.load(COEFFICIENTS, 32);
  const middle = v128.load(COEFFICIENTS, 16);
  const c11to8 = i32x4.shuffle(far, far, 3, 2, 1, 0);
  const c7to4 = i32x4.shuffle(middle, middle, 3, 2, 1, 0);
  let s0 = <i64>load<i32>(target - 4);
  let s1 = <i64>load<i32>(target - 8);
  let s2 = <i64>load<i32>(target - 12);
  let s3 = <i64>load<i32>(target - 16);
  // The older samples stay in vectors, since loading a vector that was just stored in pieces stalls the processor.
  let oldest = v128.load(target - 48);
  let older = v128.load(target - 32);
  for (; target < end; target += 4) {
    const sums = i64x2.add(
      i64x2.add(i64x2.extmul_low_i32x4_s(oldest, c11to8), i64x2.extmul_high_i32x4_s(oldest, c11to8)),
      i64x2.add(i64x2.extmul_low_i32x4_s(older, c7to4), i64x2.extmul_high_i32x4_s(older, c7to4)),
    );
    const sum = i64x2.extract_lane(sums, 0) + i64x2.extract_lane(sums, 1) + c3 * s3 + c2 * s2 + c1 * s1 + c0 * s0;
    const sample = load<i32>(target) + <i32>(sum >> shift);
    store<i32>(target, sample);
    oldest = i32x4.shuffle(oldest, older, 1, 2, 3, 4);
    older = i32x4.shuffle(older, i32x4.splat(<i32>s3), 1, 2, 3, 4);
    s3 = s2;
    s2 = s1;
    s1 = s0;
    s0 = sample;
  }
}

function readPredicted(samples: usize, count: i32, bits: i32, order: i32, isFixed: bool): bool {
  if (order > count) return false;
  for (let i = 0; i < order; i++) store<i32>(samples + i * 4, signed(bits));
  const precision = isFixed ? 0 : unsigned(4) + 1;
  const shift = isFixed ? 0 : signed(5);
  if (precision === 16 || shift < 0) return false;
  // A fixed predictor's coefficients are binomial, with alternating signs.
  for (let i = 0, binomial = -1; i < 32; i++) {
    binomial = (-binomial * (order - i)) / (i + 1);
    if (i >= order) store<i32>(COEFFICIENTS + i * 4, 0);
    else store<i32>(COEFFICIENTS + i * 4, isFixed ? binomial : signed(precision));
  }
  if (!readResiduals(samples, count, order)) return false;
  if (order > 12) predict(samples + order * 4, samples + count * 4, order, shift);
  else if (order > 0) predictUpTo12(samples + order * 4, samples + count * 4, shift);
  return true;
}

function readSubframe(samples: usize, count: i32, depth: i32): bool {
  const type = unsigned(7);
  const wasted = unsigned(1) ? <i32>unary() + 1 : 0;
  const bits = depth - wasted;
  const end = samples + count * 4;
  if (bits < 1 || bits > 32) return false;
  if (type === 0) for (let at = samples, value = signed(bits); at < end; at += 4) store<i32>(at, value);
  else if (type === 1) for (let at = samples; at < end; at += 4) store<i32>(at, signed(bits));
  else if (type < 8 || (type > 12 && type < 32) || type > 63) return false;
  else if (!readPredicted(samples, count, bits, type < 32 ? type - 8 : type - 31, type < 32)) return false;
  for (let at = samples; wasted > 0 && at < end; at += 4) store<i32>(at, load<i32>(at) << wasted);
  return position <= limit;
}

/** Turns a difference of two channels back into left and right. */
function restoreStereo(first: usize, second: usize, count: i32, assignment: i32): void {
  for (let at = 0; at < count * 4; at += 4) {
    const a = <i64>load<i32>(first + at);
    const b = <i64>load<i32>(second + at);
    let left = a;
    if (assignment === SIDE_RIGHT) left = a + b;
    if (assignment === MID_SIDE) left = (((a << 1) | (b & 1)) + b) >> 1;
    store<i32>(first + at, <i32>left);
    if (assignment !== SIDE_RIGHT) store<i32>(second + at, <i32>(left - b));
  }
}

/** `table` holds, for each of eight places before the end, what each byte there adds to the CRC-16. */
function crc16(first: usize, count: usize, table: usize): u32 {
  let crc: u32 = 0;
  for (; count >= 8; count -= 8, first -= 8) {
    const word = load<u64>(first - 7) ^ ((<u64>crc) << 48);
    const low = <u32>word;
    const high = <u32>(word >> 32);
    crc =
      load<u16>(table + (low & 255) * 2) ^
      load<u16>(table + ((low >> 8) & 255) * 2, 512) ^
      load<u16>(table + ((low >> 16) & 255) * 2, 1024) ^
      load<u16>(table + (low >> 24) * 2, 1536) ^
      load<u16>(table + (high & 255) * 2, 2048) ^
      load<u16>(table + ((high >> 8) & 255) * 2, 2560) ^
      load<u16>(table + ((high >> 16) & 255) * 2, 3072) ^
      load<u16>(table + (high >> 24) * 2, 3584);
  }
  for (; count > 0; count--, first--)
    crc = ((crc << 8) & 0xffff) ^ load<u16>(table + ((crc >> 8) ^ load<u8>(first)) * 2);
  return crc;
}

/**
 * `frame` is the address of the frame's first byte in the reversed stream, of which `size` bytes lie from there down.
 * Writes `count` 32-bit samples for each channel, one channel after another. Returns the frame's size in bytes, or -1
 * where it is cut, invalid or fails its checksum.
 */
export function decodeFlacFrame(
  frame: usize,
  size: usize,
  headerSize: usize,
  count: i32,
  assignment: i32,
  depth: i32,
  crcTable: usize,
  target: usize,
): i32 {
  origin = frame - 7;
  position = headerSize * 8;
  limit = size * 8;
  const isJoint = assignment >= LEFT_SIDE;
  const channels = isJoint ? 2 : assignment + 1;
  for (let channel = 0; channel < channels; channel++) {
    const isSide = isJoint && channel === (assignment === SIDE_RIGHT ? 0 : 1);
    if (!readSubframe(target + channel * count * 4, count, depth + <i32>isSide)) return DAMAGED;
  }
  if (isJoint) restoreStereo(target, target + count * 4, count, assignment);
  // The checksum ends the frame, and a sum that includes it comes to 0.
  const length = ((position + 7) >> 3) + 2;
  return length <= size && crc16(frame, length, crcTable) === 0 ? <i32>length : DAMAGED;
}
