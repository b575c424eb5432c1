// Transposes 32-bit values. Signals mostly have two or three channels, so those have loops of their own, both ways.

function zipTwo(values: usize, length: usize, target: usize): void {
  for (let at: usize = 0; at + 4 <= length; at += 4, values += 16, target += 32) {
    const a = v128.load(values);
    const b = v128.load(values + length * 4);
    v128.store(target, i32x4.shuffle(a, b, 0, 4, 1, 5));
    v128.store(target, i32x4.shuffle(a, b, 2, 6, 3, 7), 16);
  }
}

function zipThree(values: usize, length: usize, target: usize): void {
  for (let at: usize = 0; at + 4 <= length; at += 4, values += 16, target += 48) {
    const a = v128.load(values);
    const b = v128.load(values + length * 4);
    const c = v128.load(values + length * 8);
    const low = i32x4.shuffle(a, b, 0, 4, 1, 5);
    const high = i32x4.shuffle(a, b, 2, 6, 3, 7);
    // Plain stores of 8 and 4 bytes are quicker than the shuffles that would join them.
    v128.store64_lane(target, low, 0);
    v128.store32_lane(target + 8, c, 0);
    v128.store64_lane(target + 12, low, 1);
    v128.store32_lane(target + 20, c, 1);
    v128.store64_lane(target + 24, high, 0);
    v128.store32_lane(target + 32, c, 2);
    v128.store64_lane(target + 36, high, 1);
    v128.store32_lane(target + 44, c, 3);
  }
}

/** Four rows at a time. Where the length is no multiple of four, it reads up to three values past a row's end. */
function blocks(values: usize, rows: usize, length: usize, target: usize): void {
  const across = length * 4;
  const down = rows * 4;
  for (let column: usize = 0; column < length; column += 4) {
    const left = length - column;
    let from = values + column * 4;
    let to = target + column * down;
    for (let row: usize = 0; row + 4 <= rows; row += 4, from += across * 4, to += 16) {
      const a = v128.load(from);
      const b = v128.load(from + across);
      const c = v128.load(from + across * 2);
      const d = v128.load(from + across * 3);
      const lowAB = i32x4.shuffle(a, b, 0, 4, 1, 5);
      const lowCD = i32x4.shuffle(c, d, 0, 4, 1, 5);
      const highAB = i32x4.shuffle(a, b, 2, 6, 3, 7);
      const highCD = i32x4.shuffle(c, d, 2, 6, 3, 7);
      v128.store(to, i64x2.shuffle(lowAB, lowCD, 0, 2));
      if (left > 1) v128.store(to + down, i64x2.shuffle(lowAB, lowCD, 1, 3));
      if (left > 2) v128.store(to + down * 2, i64x2.shuffle(highAB, highCD, 0, 2));
      if (left > 3) v128.store(to + down * 3, i64x2.shuffle(highAB, highCD, 1, 3));
    }
  }
}

/** Writes `rows` rows of `length` values as columns. */
export function transposeWords(values: usize, rows: usize, length: usize, target: usize): void {
  const zipped = rows === 2 || rows === 3;
  if (rows === 2) zipTwo(values, length, target);
  else if (rows === 3) zipThree(values, length, target);
  else blocks(values, rows, length, target);
  for (let row: usize = zipped ? 0 : rows & ~3; row < rows; row++) {
    for (let column: usize = zipped ? length & ~3 : 0; column < length; column++) {
      store<u32>(target + (column * rows + row) * 4, load<u32>(values + (row * length + column) * 4));
    }
  }
}
