// What kernels/decode/jpeg.ts tells the kernels. Every field is four bytes, in the order in which it writes them.

/** The bytes of a block's 64 coefficients. */
export const BLOCK = 128;

/** One of the blocks of a minimum coded unit (MCU). */
@unmanaged
export class ScanComponent {
  /** 0 for luma, then 1 and 2. */
  component: usize = 0;
  quantization: usize = 0;
  /** Where its samples go, for the first MCU of a row that takes the upper half of the ring. */
  target: usize = 0;
  /** The bytes from there to the next MCU's samples, and to those in the lower half. */
  step: usize = 0;
  half: i32 = 0;
}

@unmanaged
export class JpegJob {
  width: i32 = 0;
  height: i32 = 0;
  /** Luma blocks across and down in an MCU: 1 or 2. Each chroma component has one block. */
  across: i32 = 0;
  down: i32 = 0;
  /** The MCUs in a row of the picture. */
  columns: i32 = 0;
  /** The MCUs that the window needs; the ends are exclusive. */
  firstColumn: i32 = 0;
  endColumn: i32 = 0;
  firstRow: i32 = 0;
  endRow: i32 = 0;
  /** The lines of the window. */
  top: i32 = 0;
  bottom: i32 = 0;
  /** Gets those lines, as wide as the MCUs that are needed. */
  frame: usize = 0;
  frameStride: i32 = 0;
  /** Rings of two rows of MCUs. Grey pictures have no chroma, and 0 for its addresses. */
  luma: usize = 0;
  blue: usize = 0;
  red: usize = 0;
  planeStride: i32 = 0;
  /** Two lines for upsampled chroma. */
  lines: usize = 0;
  /** Zeroed blocks in the order of the MCUs: one row's window, or the whole of a progressive picture. */
  coefficients: usize = 0;
  /** For a progressive picture, 64 bits for each block, which say which of its coefficients are not zero. */
  occupied: usize = 0;
  memberCount: i32 = 0;
  members: usize = 0;
}

@unmanaged
export class Scan {
  /** The coded data, and the end of the file. */
  start: usize = 0;
  end: usize = 0;
  /** The end of a block with room for all the coded data and `OVERREAD` bytes more. */
  scratchEnd: usize = 0;
  restartInterval: i32 = 0;
  /** The one component of the scan, or -1 where it has them all. */
  component: i32 = 0;
  first: usize = 0;
  last: usize = 0;
  high: i32 = 0;
  low: i32 = 0;
  // The addresses in the file of each component's DC and AC table follow, with 0 where the scan needs none.
}

export function componentOf(job: JpegJob, index: i32): ScanComponent {
  return changetype<ScanComponent>(job.members + <usize>index * offsetof<ScanComponent>());
}

export function tableSourceOf(scan: Scan, component: usize, isDc: bool): usize {
  return load<usize>(changetype<usize>(scan) + offsetof<Scan>() + component * 8 + (isDc ? 0 : 4));
}
