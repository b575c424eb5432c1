// From coefficients to pixels, a row of MCUs at a time, with libjpeg-turbo's "fancy" upsampling and its colours.
import { spread } from '../../picture/pixels';
import { inverseTransform } from './idct';
// biome-ignore lint/style/useImportType: AssemblyScript has no type imports
import { BLOCK, componentOf, JpegJob } from './job';

/** Three parts of the nearer line and one of the further. */
function blended(near: usize, far: usize): v128 {
  const nearer = v128.load8x8_u(near);
  return i16x8.add(i16x8.add(nearer, v128.load8x8_u(far)), i16x8.add(nearer, nearer));
}

function upsampleDown(near: usize, far: usize, count: usize, bias: i16, to: usize): void {
  for (let x: usize = 0; x < count; x += 8) {
    const values = i16x8.shr_u(i16x8.add(blended(near + x, far + x), i16x8.splat(bias)), 2);
    v128.store64_lane(to + x, i8x16.narrow_i16x8_u(values, values), 0);
  }
}

/** Doubles `count` samples across, blending two lines. The samples at the ends stand in for those beyond them. */
function upsampleAcross(near: usize, far: usize, count: usize, evenBias: i16, oddBias: i16, to: usize): void {
  store<u8>(near + count, load<u8>(near + count - 1));
  store<u8>(far + count, load<u8>(far + count - 1));
  let current = blended(near, far);
  let before = i16x8.splat(i16x8.extract_lane_s(current, 0));
  let x: usize = 0;
  do {
    const after = inline.always(blended(near + x + 8, far + x + 8));
    const thrice = i16x8.add(current, i16x8.add(current, current));
    const left = i16x8.shuffle(before, current, 7, 8, 9, 10, 11, 12, 13, 14);
    const right = i16x8.shuffle(current, after, 1, 2, 3, 4, 5, 6, 7, 8);
    const even = i16x8.shr_u(i16x8.add(i16x8.add(thrice, left), i16x8.splat(evenBias)), 4);
    const odd = i16x8.shr_u(i16x8.add(i16x8.add(thrice, right), i16x8.splat(oddBias)), 4);
    v128.store(to + x * 2, v128.or(even, i16x8.shl(odd, 8)));
    before = current;
    current = after;
    x += 8;
  } while (x < count);
}

/** The address of a chroma component's line at full size, which is `line` where it has to be worked out. */
function chromaLine(job: JpegJob, plane: usize, y: i32, line: usize): usize {
  const row = y >> (job.down - 1);
  const near = plane + (row & 15) * job.planeStride;
  const farRow = job.down === 1 ? row : min(max(row + (y & 1) * 2 - 1, 0), (job.height - 1) >> 1);
  const far = plane + (farRow & 15) * job.planeStride;
  const count = min(job.endColumn * 8, (job.width + job.across - 1) >> (job.across - 1)) - job.firstColumn * 8;
  if (job.across === 2) upsampleAcross(near, far, count, job.down === 2 ? 8 : 4, job.down === 2 ? 7 : 8, line);
  else if (job.down === 2) upsampleDown(near, far, count, <i16>(1 + (y & 1)), line);
  else return near;
  return line;
}

function greenPart(pairs: v128): v128 {
  const weights = i16x8(-22554, 18734, -22554, 18734, -22554, 18734, -22554, 18734);
  return i32x4.shr_s(i32x4.add(i32x4.dot_i16x8_s(pairs, weights), i32x4.splat(1 << 15)), 16);
}

/** The factors are libjpeg's 1.402, 1.772, -0.34414 and -0.71414, less the whole numbers that are added apart. */
function convertLine(luma: usize, blue: usize, red: usize, count: usize, to: usize): void {
  let x: usize = 0;
  do {
    const y = v128.load8x8_u(luma + x);
    const cb = i16x8.sub(v128.load8x8_u(blue + x), i16x8.splat(128));
    const cr = i16x8.sub(v128.load8x8_u(red + x), i16x8.splat(128));
    const r = i16x8.add(i16x8.add(y, cr), i16x8.q15mulr_sat_s(cr, i16x8.splat(13173)));
    const b = i16x8.add(i16x8.add(y, cb), i16x8.q15mulr_sat_s(cb, i16x8.splat(25297)));
    const low = inline.always(greenPart(i16x8.shuffle(cb, cr, 0, 8, 1, 9, 2, 10, 3, 11)));
    const high = inline.always(greenPart(i16x8.shuffle(cb, cr, 4, 12, 5, 13, 6, 14, 7, 15)));
    const g = i16x8.add(i16x8.sub(y, cr), i16x8.narrow_i32x4_s(low, high));
    const rb = i8x16.narrow_i16x8_u(r, b);
    const gg = i8x16.narrow_i16x8_u(g, g);
    const rg = i8x16.shuffle(rb, gg, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const bg = i8x16.shuffle(rb, gg, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    v128.store(to, i16x8.shuffle(rg, bg, 0, 8, 1, 9, 2, 10, 3, 11));
    v128.store(to, i16x8.shuffle(rg, bg, 4, 12, 5, 13, 6, 14, 7, 15), 16);
    x += 8;
    to += 32;
  } while (x < count);
}

/** `coefficients` are those of the row's first MCU in the window. False where they are damaged. */
export function reconstructRow(job: JpegJob, row: i32, coefficients: usize): bool {
  const mcus = job.endColumn - job.firstColumn;
  const mcuBytes = job.memberCount * BLOCK;
  const stride = job.planeStride;
  for (let index = 0; index < job.memberCount; index++, coefficients += BLOCK) {
    const member = componentOf(job, index);
    const to = member.target + (row & 1) * member.half;
    if (!inverseTransform(coefficients, mcuBytes, mcus, member.quantization, to, member.step, stride)) return false;
  }
  // A row's last line may need chroma from the row below, so it waits for that.
  const lines = job.down * 8;
  const end = row === job.endRow - 1 ? job.bottom : min((row + 1) * lines - 1, job.bottom);
  const width = mcus * job.across * 8;
  for (let y = max(row * lines - 1, job.top); y < end; y++) {
    const luma = job.luma + (y & (lines * 2 - 1)) * stride;
    const to = job.frame + (y - job.top) * job.frameStride;
    if (job.blue === 0) spread(luma, 0, 1, to, width, 1);
    else {
      const blue = chromaLine(job, job.blue, y, job.lines);
      convertLine(luma, blue, chromaLine(job, job.red, y, job.lines + stride), width, to);
    }
  }
  return true;
}

/** The window of a progressive picture, once its scans are decoded. */
export function reconstructAll(job: JpegJob): bool {
  for (let row = job.firstRow; row < job.endRow; row++) {
    const mcu = row * job.columns + job.firstColumn;
    if (!reconstructRow(job, row, job.coefficients + mcu * job.memberCount * BLOCK)) return false;
  }
  return true;
}
