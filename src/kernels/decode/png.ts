// The fast lane for PNG: 8-bit RGB and RGBA, and masks of 8 bits, not interlaced. As with JPEG, whatever is unusual is left to sharp.
import { inflateSync } from 'node:zlib';
import { crc32 } from '@node-rs/crc32';
import { isPng, pngChunks } from '../../formats/picture/png.js';
import { bytesAt, copyIn, kernel, reserve, temporarily } from '../memory.js';
import { type Frame, newFrame, type Region, type Size, subframe } from '../raster.js';
import { hasPalette } from './palette.js';

/** The channels of each colour type that is read, and the further chunks that it may have. */
interface PngKinds {
  channels: Record<number, number>;
  chunks: readonly string[];
}
const PICTURES: PngKinds = { channels: { 2: 3, 6: 4 }, chunks: [] };
const MASKS: PngKinds = { channels: { 0: 1, 3: 1 }, chunks: ['PLTE', 'tRNS'] };
/** Chunks that change no pixel in OpenCV or Pillow. */
const HARMLESS = new Set(['pHYs', 'gAMA', 'cHRM', 'sRGB', 'iCCP', 'tIME', 'bKGD', 'tEXt', 'zTXt', 'iTXt', 'eXIf']);
/** A larger picture would take its rows twice over in kernel memory, which never shrinks. */
const MAX_PIXELS = 16e6;

export interface PlainPng extends Size {
  channels: number;
  compressed: Buffer[];
}

/** Undefined unless the file is a whole PNG of the plain kind, with every checksum right. */
export function plainPng(file: Buffer, kinds = PICTURES): PlainPng | undefined {
  const chunks = isPng(file) ? pngChunks(file) : [];
  const [header] = chunks;
  if (header?.name !== 'IHDR' || header.data.length !== 13 || chunks.at(-1)?.name !== 'IEND') return undefined;
  const { data } = header;
  const width = data.readUInt32BE(0);
  const height = data.readUInt32BE(4);
  const channels = kinds.channels[data.readUInt8(9)];
  const pixels = width * height;
  if (data[8] !== 8 || !channels || data.readUIntBE(10, 3) !== 0 || pixels === 0 || pixels > MAX_PIXELS)
    return undefined;
  if (hasPalette(file) && !chunks.some(({ name }) => name === 'PLTE')) return undefined;
  const compressed: Buffer[] = [];
  for (const [i, { name, start, data }] of chunks.entries()) {
    const end = start + data.length;
    if (crc32(file.subarray(start - 4, end)) !== file.readUInt32BE(end)) return undefined;
    if (name === 'IDAT' && (chunks[i - 1]?.name === name || compressed.length === 0)) compressed.push(data);
    else if (i > 0 && name !== 'IEND' && !HARMLESS.has(name) && !kinds.chunks.includes(name)) return undefined;
  }
  return { width, height, channels, compressed };
}

/** The rows, each after its filter's number. Undefined where the data is damaged. */
function inflateRows({ width, height, channels, compressed }: PlainPng): Buffer | undefined {
  const size = (1 + width * channels) * height;
  try {
    const filtered = inflateSync(Buffer.concat(compressed), { chunkSize: size + 64, maxOutputLength: size });
    return filtered.length === size ? filtered : undefined;
  } catch {
    return undefined;
  }
}

/** The palette indices or grey levels. Undefined unless the file is plain and whole. */
export function decodePngLevels(file: Buffer): (Size & { data: Uint8Array }) | undefined {
  const png = plainPng(file, MASKS);
  const filtered = png && inflateRows(png);
  if (!png || !filtered) return undefined;
  const { width, height } = png;
  return temporarily(() => {
    const target = reserve(width * (height + 1)) + width;
    bytesAt(target - width, width).fill(0);
    if (!kernel('unfilterLevels')(copyIn(filtered), width, height, target)) return undefined;
    filtered.set(bytesAt(target, width * height));
    return { width, height, data: new Uint8Array(filtered.buffer, filtered.byteOffset, width * height) };
  });
}

/** Undefined where the data is damaged. */
export function decodePngRegion(png: PlainPng, region: Region): Frame | undefined {
  const { width, height, channels } = png;
  const rowBytes = 1 + width * channels;
  const rows = region.top + region.height;
  const filtered = inflateRows(png);
  if (!filtered) return undefined;
  for (let y = rows; y < height; y++) if (filtered[y * rowBytes]! > 4) return undefined;
  const frame = newFrame({ width, height: rows + 1 });
  bytesAt(frame.address, frame.stride).fill(0);
  const source = copyIn(filtered.subarray(0, rows * rowBytes));
  const whole = kernel('unfilter')(source, channels, width, rows, frame.address + frame.stride);
  return whole ? subframe(frame, { ...region, top: region.top + 1 }) : undefined;
}
