// The fast lane for JPEG: lays out the work for the kernels in assembly/decode/jpeg, which decode only the window that
// is asked for, to the byte of libjpeg-turbo. Whatever is damaged is declined, not reported: the caller then asks
// sharp, so that both decoders accept the same files and give the same messages.
import type { JpegHeader } from '../../formats/picture/jpeg.js';
import type { JpegComponent, JpegLayout, JpegScan } from '../../formats/picture/jpeg-layout.js';
import { copyIn, copyWords, isResident, kernel, releaseTo, reserve, temporarily, watermark } from '../memory.js';
import { type Frame, newFrame, type Region, subframe } from '../raster.js';

const BLOCK_BYTES = 128;
/** The end of the data is checked once an MCU, so a reader may pass it by six blocks of the longest symbols. */
const OVERREAD = 6 * 64 * 4 + 64;
/** The kernels count bits up to 2 ** 30. */
const MAX_FILE_BYTES = 1e8;
/** A progressive picture's coefficients are all held in kernel memory, which never shrinks. */
const MAX_PROGRESSIVE_PIXELS = 32e6;

/** The MCUs of `size` pixels that hold a span. Subsampled chroma is blended with its neighbours, so those count too. */
function mcusOf(start: number, length: number, limit: number, size: number) {
  const margin = size > 8 ? 1 : 0;
  return {
    first: Math.floor(Math.max(start - margin, 0) / size),
    end: Math.ceil(Math.min(start + length + margin, limit) / size),
  };
}

function zeroed(bytes: number): number {
  const address = reserve(bytes);
  kernel('clear')(address, bytes);
  return address;
}

/** A `Member` for each block of an MCU, and each component's ring of samples. */
function layOutMembers(source: number, components: JpegComponent[], stride: number) {
  const members: number[] = [];
  const planes = components.map(({ across, down, quantization }, component) => {
    const half = down * 8 * stride;
    const table = reserve(BLOCK_BYTES);
    const plane = reserve(2 * half);
    kernel('arrangeQuantization')(source + quantization, table);
    for (let y = 0; y < down; y++) {
      for (let x = 0; x < across; x++) members.push(component, table, plane + (y * stride + x) * 8, across * 8, half);
    }
    return plane;
  });
  return { members: copyWords(members), planes };
}

function decodeScan(decode: string, job: number, source: number, length: number, scan: JpegScan): boolean {
  const { members, start, restartInterval, first, last, high, low } = scan;
  const tables = [0, 0, 0, 0, 0, 0];
  for (const { component, dc, ac } of members) {
    if (first === 0 && high === 0) tables[component * 2] = source + dc;
    if (last > 0) tables[component * 2 + 1] = source + ac;
  }
  // A table that the file does not define has the place 0.
  if (tables.includes(source)) return false;
  const capacity = length - start + OVERREAD;
  const data = [source + start, source + length, reserve(capacity) + capacity];
  const component = members.length === 1 && members[0] ? members[0].component : -1;
  return kernel(decode)(job, copyWords([...data, restartInterval, component, first, last, high, low, ...tables])) !== 0;
}

/** Undefined where the file is left to sharp. */
export function decodeJpegRegion(
  file: Uint8Array,
  { width, height, progressive }: JpegHeader,
  { components, scans }: JpegLayout,
  region: Region,
): Frame | undefined {
  const luma = components[0];
  if (!luma || file.length > MAX_FILE_BYTES || (progressive && width * height > MAX_PROGRESSIVE_PIXELS))
    return undefined;
  const { across, down } = luma;
  // libjpeg upsamples another way where chroma is at most two samples wide.
  if (across > 1 && width <= 4) return undefined;
  const { first: firstColumn, end: endColumn } = mcusOf(region.left, region.width, width, across * 8);
  const { first: firstRow, end: endRow } = mcusOf(region.top, region.height, height, down * 8);
  const columns = Math.ceil(width / (across * 8));
  const decodedWidth = (endColumn - firstColumn) * across * 8;
  const planeStride = decodedWidth + 16;
  const memberCount = across * down + components.length - 1;
  const blocks = memberCount * (progressive ? columns * endRow : endColumn - firstColumn);

  const mark = watermark();
  const frame = newFrame(region, decodedWidth * 4);
  const decoded = temporarily(() => {
    const source = isResident(file) ? file.byteOffset : copyIn(file);
    const { members, planes } = layOutMembers(source, components, planeStride);
    // biome-ignore format: the lines follow the fields of `Job`
    const job = copyWords([
      width, height, across, down, columns,
      firstColumn, endColumn, firstRow, endRow, region.top, region.top + region.height,
      frame.address, frame.stride, planes[0]!, planes[1] ?? 0, planes[2] ?? 0, planeStride, reserve(2 * planeStride),
      zeroed(blocks * BLOCK_BYTES), progressive ? zeroed(blocks * 8) : 0, memberCount, members,
    ]);
    const decode = progressive ? 'decodeProgressiveScan' : 'decodeBaseline';
    const scanned = scans.every((scan) => temporarily(() => decodeScan(decode, job, source, file.length, scan)));
    return scanned && (!progressive || kernel('reconstructAll')(job) !== 0);
  });
  if (decoded)
    return subframe(frame, {
      left: region.left - firstColumn * across * 8,
      top: 0,
      width: region.width,
      height: region.height,
    });
  releaseTo(mark);
  return undefined;
}
