// The fast lane for PNG: 8-bit RGB and RGBA, not interlaced. As with JPEG, whatever is unusual is left to sharp.
import { inflateSync } from 'node:zlib';
import { crc32 } from '@node-rs/crc32';
import { bytesAt, copyIn, kernel } from './memory.js';
import { type Frame, newFrame, type Region, type Size, subframe } from './raster.js';

/** The signature, and the length and name of the first chunk. */
const START = Buffer.from('\x89PNG\r\n\x1a\n\0\0\0\rIHDR', 'latin1');
const channelsByColourType: Record<number, number> = { 2: 3, 6: 4 };
/** Chunks that change no pixel in OpenCV or Pillow, and hold no orientation. Text may, in a profile of EXIF. */
const HARMLESS = new Set(['IHDR', 'pHYs', 'gAMA', 'cHRM', 'sRGB', 'iCCP', 'tIME', 'bKGD']);
const TEXT = new Set(['tEXt', 'zTXt', 'iTXt']);
/** A larger picture would take its rows twice over in kernel memory, which never shrinks. */
const MAX_PIXELS = 16e6;

export interface PlainPng extends Size {
  channels: number;
  compressed: Buffer[];
}

/** Undefined unless the file is a whole PNG of the plain kind, with every checksum right. */
export function plainPng(file: Buffer): PlainPng | undefined {
  if (file.length < 33 || !START.equals(file.subarray(0, START.length))) return undefined;
  const [width, height, channels] = [file.readUInt32BE(16), file.readUInt32BE(20), channelsByColourType[file[25]!]];
  const pixels = width * height;
  if (file[24] !== 8 || !channels || file.readUIntBE(26, 3) !== 0 || pixels === 0 || pixels > MAX_PIXELS)
    return undefined;
  const compressed: Buffer[] = [];
  for (let at = 8, before = ''; at + 12 <= file.length; ) {
    const [name, end] = [file.toString('latin1', at + 4, at + 8), at + 8 + file.readUInt32BE(at)];
    if (end + 4 > file.length || crc32(file.subarray(at + 4, end)) !== file.readUInt32BE(end)) return undefined;
    if (name === 'IEND') return { width, height, channels, compressed };
    const plainText = TEXT.has(name) && !/^(Raw profile|XML:|exif)/i.test(file.toString('latin1', at + 8, at + 20));
    if (name === 'IDAT' && (before === name || compressed.length === 0)) compressed.push(file.subarray(at + 8, end));
    else if (!(plainText || HARMLESS.has(name)) || (name === 'IHDR' && at > 8)) return undefined;
    [at, before] = [end + 4, name];
  }
  return undefined;
}

/** Undefined where the data is damaged. */
export function decodePngRegion({ width, height, channels, compressed }: PlainPng, region: Region): Frame | undefined {
  const [rowBytes, rows] = [1 + width * channels, region.top + region.height];
  const size = rowBytes * height;
  let filtered: Buffer;
  try {
    filtered = inflateSync(Buffer.concat(compressed), { chunkSize: size + 64, maxOutputLength: size });
  } catch {
    return undefined;
  }
  if (filtered.length !== size) return undefined;
  for (let y = rows; y < height; y++) if (filtered[y * rowBytes]! > 4) return undefined;
  const frame = newFrame({ width, height: rows + 1 });
  bytesAt(frame.address, frame.stride).fill(0);
  const source = copyIn(filtered.subarray(0, rows * rowBytes));
  const whole = kernel('unfilter')(source, channels, width, rows, frame.address + frame.stride);
  return whole ? subframe(frame, { ...region, top: region.top + 1 }) : undefined;
}
