// PNG's row filters. Each byte is predicted from those to the left, above and above left; a pixel is one vector.

function paeth(left: v128, above: v128, corner: v128): v128 {
  const down = i16x8.sub(above, corner);
  const across = i16x8.sub(left, corner);
  const fromLeft = i16x8.abs(down);
  const fromAbove = i16x8.abs(across);
  const fromCorner = i16x8.abs(i16x8.add(down, across));
  const other = v128.bitselect(corner, above, i16x8.gt_s(fromAbove, fromCorner));
  return v128.bitselect(other, left, i16x8.gt_s(fromLeft, i16x8.min_s(fromAbove, fromCorner)));
}

function wide(address: usize): v128 {
  return i16x8.extend_low_i8x16_u(v128.load32_zero(address));
}

/**
 * Turns rows that start with their filter's number into pixels of four bytes. A row of zeros lies before `target`.
 * Returns false for an unknown filter.
 */
export function unfilter(source: usize, channels: usize, width: usize, height: usize, target: usize): bool {
  const stride = width * 4;
  const byte = i16x8.splat(255);
  for (let y: usize = 0; y < height; y++) {
    const filter = load<u8>(source++);
    if (filter > 4) return false;
    let left = i16x8.splat(0);
    let corner = left;
    for (const end = target + stride; target < end; target += 4, source += channels) {
      const above = wide(target - stride);
      let sum = wide(source);
      if (filter === 4) sum = i16x8.add(sum, paeth(left, above, corner));
      else if (filter === 3) sum = i16x8.add(sum, i16x8.shr_u(i16x8.add(left, above), 1));
      else if (filter > 0) sum = i16x8.add(sum, filter === 1 ? left : above);
      left = v128.and(sum, byte);
      corner = above;
      v128.store32_lane(target, i8x16.narrow_i16x8_u(left, left), 0);
    }
  }
  return true;
}

/** As `unfilter`, for pixels of one byte that stay so. */
export function unfilterLevels(source: usize, width: usize, height: usize, target: usize): bool {
  for (let y: usize = 0; y < height; y++, source += width, target += width) {
    const filter = load<u8>(source++);
    if (filter > 4) return false;
    if (filter === 0 || filter === 2) {
      const kept = i8x16.splat(filter === 2 ? -1 : 0);
      for (let x: usize = 0; x < width; x += 16)
        v128.store(target + x, i8x16.add(v128.load(source + x), v128.and(kept, v128.load(target - width + x))));
      continue;
    }
    let left = 0;
    let corner = 0;
    for (let x: usize = 0; x < width; x++) {
      const above: i32 = load<u8>(target - width + x);
      let predicted = filter === 3 ? (left + above) >> 1 : left;
      if (filter === 4 && above !== corner)
        predicted = i16x8.extract_lane_u(
          paeth(i16x8.splat(<i16>left), i16x8.splat(<i16>above), i16x8.splat(<i16>corner)),
          0,
        );
      left = (predicted + load<u8>(source + x)) & 255;
      corner = above;
      store<u8>(target + x, left);
    }
  }
  return true;
}
