// The dot product of each of some vectors with each of some others.

/** The sum of each vector's four lanes. */
function totals(a: v128, b: v128, c: v128, d: v128): v128 {
  const ab = f32x4.add(f32x4.shuffle(a, b, 0, 4, 1, 5), f32x4.shuffle(a, b, 2, 6, 3, 7));
  const cd = f32x4.add(f32x4.shuffle(c, d, 0, 4, 1, 5), f32x4.shuffle(c, d, 2, 6, 3, 7));
  return f32x4.add(f32x4.shuffle(ab, cd, 0, 1, 4, 5), f32x4.shuffle(ab, cd, 2, 3, 6, 7));
}

/** Both sets have `count` vectors of `length` floats, and both numbers are multiples of 4. */
export function dotProducts(rows: usize, columns: usize, count: usize, length: usize, target: usize): void {
  const stride = length * 4;
  // Two rows by four columns at a time, which is as many sums as stay in the processor's registers.
  for (let row: usize = 0; row < count; row += 2) {
    for (let column: usize = 0; column < count; column += 4) {
      let upper0 = f32x4.splat(0);
      let upper1 = upper0;
      let upper2 = upper0;
      let upper3 = upper0;
      let lower0 = upper0;
      let lower1 = upper0;
      let lower2 = upper0;
      let lower3 = upper0;
      let from = rows + row * stride;
      let other = columns + column * stride;
      const end = from + stride;
      do {
        const upper = v128.load(from);
        const lower = v128.load(from + stride);
        let values = v128.load(other);
        upper0 = f32x4.add(upper0, f32x4.mul(upper, values));
        lower0 = f32x4.add(lower0, f32x4.mul(lower, values));
        values = v128.load(other + stride);
        upper1 = f32x4.add(upper1, f32x4.mul(upper, values));
        lower1 = f32x4.add(lower1, f32x4.mul(lower, values));
        values = v128.load(other + 2 * stride);
        upper2 = f32x4.add(upper2, f32x4.mul(upper, values));
        lower2 = f32x4.add(lower2, f32x4.mul(lower, values));
        values = v128.load(other + 3 * stride);
        upper3 = f32x4.add(upper3, f32x4.mul(upper, values));
        lower3 = f32x4.add(lower3, f32x4.mul(lower, values));
        from += 16;
        other += 16;
      } while (from < end);
      const at = target + (row * count + column) * 4;
      v128.store(at, totals(upper0, upper1, upper2, upper3));
      v128.store(at + count * 4, totals(lower0, lower1, lower2, lower3));
    }
  }
}
