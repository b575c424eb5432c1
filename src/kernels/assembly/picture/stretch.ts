// Bilinear stretching of a plane of 32-bit floats, in torch's order of operations. A table has an entry for each output
// position: two source indices and their two weights.

function stretchRow(row: usize, table: usize, width: usize, to: usize): void {
  for (const end = to + width * 4; to < end; to += 4, table += 16) {
    const first = load<f32>(row + load<usize>(table) * 4) * load<f32>(table, 8);
    store<f32>(to, first + load<f32>(row + load<usize>(table, 4) * 4) * load<f32>(table, 12));
  }
}

/** `scratch` holds two rows of `width + 3` floats. Writes up to three floats past the end. */
export function stretchPlane(
  source: usize,
  sourceWidth: usize,
  xTable: usize,
  width: usize,
  yTable: usize,
  height: usize,
  scratch: usize,
  target: usize,
): void {
  // Neighbouring source rows take the two halves of the scratch in turn.
  const half = (width + 3) * 4;
  for (let y: usize = 0, next: usize = 0; y < height; y++, yTable += 16, target += width * 4) {
    const upper = load<usize>(yTable);
    const lower = load<usize>(yTable, 4);
    for (next = max(next, upper); next <= lower; next++) {
      stretchRow(source + next * sourceWidth * 4, xTable, width, scratch + (next & 1) * half);
    }
    const above = scratch + (upper & 1) * half;
    const below = scratch + (lower & 1) * half;
    const aboveWeight = v128.load32_splat(yTable, 8);
    const belowWeight = v128.load32_splat(yTable, 12);
    for (let x: usize = 0; x < width * 4; x += 16) {
      const first = f32x4.mul(v128.load(above + x), aboveWeight);
      v128.store(target + x, f32x4.add(first, f32x4.mul(v128.load(below + x), belowWeight)));
    }
  }
}
