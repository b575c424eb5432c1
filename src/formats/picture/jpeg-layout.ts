// The tables and scans of an ordinary JPEG: 8 bits, Huffman-coded, grey or YCbCr. Anything doubtful has no layout, so
// that one decoder, sharp, judges every odd file.
import { type JpegHeader, Marker, nextSegment, type Segment } from './jpeg.js';

export interface JpegComponent {
  id: number;
  /** Blocks across and down in a minimum coded unit (MCU). */
  across: number;
  down: number;
  /** Where its quantisation table lies in the file, from the byte that gives the precision. */
  quantization: number;
}

export interface JpegScan {
  /** Each with the place of its Huffman tables in the file, or 0 for one that is not defined. */
  members: { component: number; dc: number; ac: number }[];
  /** The coefficients that it holds, in zigzag order. */
  first: number;
  last: number;
  /** The bit at which the previous scan of these coefficients stopped (0 if none), and at which this one stops. */
  high: number;
  low: number;
  /** In MCUs; 0 where there are no restart markers. */
  restartInterval: number;
  /** Where its coded data starts. */
  start: number;
}

export interface JpegLayout {
  components: JpegComponent[];
  scans: JpegScan[];
  /** False for a progressive file whose scans leave some bits of some coefficients out. */
  complete: boolean;
}

const MAX_SIDE = 65500;
const MAX_SCANS = 100;
const AC_CLASS = 0x10;

class Unusual extends Error {}

function expect(condition: unknown): asserts condition {
  if (!condition) throw new Unusual();
}

/** Notes where each table of a segment starts, under its class and number. */
function readTables(file: Buffer, { marker, start, end }: Segment, places: Map<number, number>): void {
  let at = start;
  while (at < end) {
    const name = file.readUInt8(at);
    expect((name & ~0x13) === 0);
    if (marker === Marker.quantizationTables) {
      places.set(name & 3, at);
      at += name >> 4 ? 129 : 65;
    } else {
      let symbols = 0;
      for (let length = 1; length <= 16; length++) symbols += file.readUInt8(at + length);
      expect(symbols <= 256);
      places.set(name, at + 1);
      at += 17 + symbols;
    }
  }
  expect(at === end);
}

function readComponents(file: Buffer, { start, end }: Segment, tables: Map<number, number>): JpegComponent[] {
  const count = file.readUInt8(start + 5);
  expect(file[start] === 8 && (count === 1 || count === 3) && end === start + 6 + 3 * count);
  const components: JpegComponent[] = [];
  for (let at = start + 6; at < end; at += 3) {
    const id = file.readUInt8(at);
    const sampling = file.readUInt8(at + 1);
    const quantization = tables.get(file.readUInt8(at + 2));
    expect(quantization && (at === start + 6 ? [0x11, 0x12, 0x21, 0x22].includes(sampling) : sampling === 0x11));
    // Components named R, G and B are not YCbCr.
    expect(id !== 0x52 && components.every((other) => other.id !== id));
    // A lone component is coded a block at a time, whatever its sampling says.
    const [across, down] = count === 1 ? [1, 1] : [sampling >> 4, sampling & 15];
    components.push({ id, across, down, quantization });
  }
  return components;
}

function readScan(file: Buffer, { start, end }: Segment, ids: number[], tables: Map<number, number>) {
  const count = file.readUInt8(start);
  expect((count === 1 || count === ids.length) && end === start + 4 + 2 * count);
  const members: JpegScan['members'] = [];
  for (let at = start + 1; at < end - 3; at += 2) {
    const component = ids.indexOf(file.readUInt8(at));
    const numbers = file.readUInt8(at + 1);
    expect((count === 1 ? component >= 0 : component === members.length) && (numbers & ~0x33) === 0);
    members.push({ component, dc: tables.get(numbers >> 4) ?? 0, ac: tables.get(AC_CLASS | (numbers & 15)) ?? 0 });
  }
  const bits = file.readUInt8(end - 1);
  return { members, first: file.readUInt8(end - 3), last: file.readUInt8(end - 2), high: bits >> 4, low: bits & 15 };
}

/** Checks that each scan carries on where the earlier ones stopped, and says whether they reach every bit. */
function followProgression(scans: JpegScan[], componentCount: number): boolean {
  const reached = new Int8Array(64 * componentCount).fill(-1);
  for (const { members, first, last, high, low } of scans) {
    expect(first === 0 ? last === 0 : first <= last && last < 64 && members.length === 1);
    expect(low <= 13 && (high === 0 || high === low + 1));
    for (const { component } of members) {
      const band = reached.subarray(component * 64 + first, component * 64 + last + 1);
      expect(band.every((bit) => bit === (high || -1)) && (first === 0 || reached[component * 64] !== -1));
      band.fill(low);
    }
  }
  return reached.every((bit) => bit === 0);
}

function readLayout(file: Buffer, { width, height, progressive, segments }: JpegHeader): JpegLayout {
  expect(width <= MAX_SIDE && height <= MAX_SIDE);
  const quantization = new Map<number, number>();
  const huffman = new Map<number, number>();
  const scans: JpegScan[] = [];
  let components: JpegComponent[] = [];
  let frame: Segment | undefined;
  let restartInterval = 0;

  function take(segment: Segment): void {
    const { marker, start, end } = segment;
    expect(start <= end && end <= file.length);
    if (marker === Marker.huffmanTables) readTables(file, segment, huffman);
    else if (marker === Marker.quantizationTables && scans.length === 0) readTables(file, segment, quantization);
    else if (marker === Marker.restartInterval && end === start + 2) restartInterval = file.readUInt16BE(start);
    else if (marker >= Marker.baselineFrame && marker <= Marker.progressiveFrame && !frame) frame = segment;
    else if (marker === Marker.scan && frame && scans.length < MAX_SCANS) {
      if (scans.length === 0) components = readComponents(file, frame, quantization);
      const ids = components.map(({ id }) => id);
      scans.push(Object.assign(readScan(file, segment, ids, huffman), { restartInterval, start: end }));
    } else {
      expect(marker >> 4 === 0xe || marker === Marker.comment);
    }
  }

  let position = 2;
  for (const segment of segments) {
    expect(segment.start === position + 4);
    take(segment);
    position = segment.end;
  }
  // Adobe's segment may say that the components are not YCbCr.
  for (const { marker, start } of segments)
    expect(marker !== Marker.adobe || components.length === 1 || file[start + 11] === 1);
  if (!progressive) {
    const [scan] = scans;
    expect(scan?.members.length === components.length && scan.last === 63 && scan.first + scan.high + scan.low === 0);
    return { components, scans, complete: true };
  }
  for (let next = nextSegment(file, position); next?.marker !== Marker.endOfImage; next = nextSegment(file, next.end)) {
    expect(next);
    take(next);
  }
  return { components, scans, complete: followProgression(scans, components.length) };
}

/** Undefined where the file is unusual in any way. */
export function readJpegLayout(file: Buffer, header: JpegHeader): JpegLayout | undefined {
  try {
    return readLayout(file, header);
  } catch (error) {
    if (error instanceof Unusual || error instanceof RangeError) return undefined;
    throw error;
  }
}
