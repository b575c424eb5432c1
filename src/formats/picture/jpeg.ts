// The segments of a JPEG file, and its size.

export const Marker = {
  baselineFrame: 0xc0,
  extendedFrame: 0xc1,
  progressiveFrame: 0xc2,
  huffmanTables: 0xc4,
  endOfImage: 0xd9,
  scan: 0xda,
  quantizationTables: 0xdb,
  restartInterval: 0xdd,
  app1: 0xe1,
  adobe: 0xee,
  comment: 0xfe,
} as const;

/** `start` and `end` enclose the content, which follows the marker and the length. */
export interface Segment {
  marker: number;
  start: number;
  end: number;
}

const isJpeg = (file: Uint8Array): boolean => file[0] === 0xff && file[1] === 0xd8;

const isFrame = (marker: number) => marker >> 4 === 0xc && ![0xc4, 0xc8, 0xcc].includes(marker);
const isRestart = (marker: number) => (marker & 0xf8) === 0xd0;

/** The first segment from `from` on. Like libjpeg, this passes over scan data, fill bytes and stray bytes. */
export function nextSegment(file: Buffer, from: number): Segment | undefined {
  for (
    let at = file[from] === 0xff ? from : file.indexOf(0xff, from);
    at >= 0 && at + 2 <= file.length;
    at = file.indexOf(0xff, at + 1)
  ) {
    const marker = file.readUInt8(at + 1);
    if (marker === 0 || marker === 0xff || isRestart(marker)) continue;
    if (marker === Marker.endOfImage) return { marker, start: at + 2, end: at + 2 };
    if (at + 4 > file.length) return undefined;
    return { marker, start: at + 4, end: at + 2 + file.readUInt16BE(at + 2) };
  }
  return undefined;
}

export interface JpegHeader {
  width: number;
  height: number;
  progressive: boolean;
  /** Up to the first scan's, which is the last of them. */
  segments: Segment[];
}

/** Undefined where the bytes are no JPEG that makes sense. */
export function readJpegHeader(file: Buffer): JpegHeader | undefined {
  if (!isJpeg(file)) return undefined;
  const segments: Segment[] = [];
  for (let segment = nextSegment(file, 2); segment; segment = nextSegment(file, segment.end)) {
    segments.push(segment);
    if (segment.marker !== Marker.scan) continue;
    const frame = segments.find(({ marker }) => isFrame(marker));
    if (!frame || frame.end - frame.start < 6) return undefined;
    const height = file.readUInt16BE(frame.start + 1);
    const width = file.readUInt16BE(frame.start + 3);
    const progressive = frame.marker === Marker.progressiveFrame;
    return width * height > 0 ? { width, height, progressive, segments } : undefined;
  }
  return undefined;
}
