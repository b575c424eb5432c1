// Picture files to rasters, with the pixels that OpenCV's imread or Pillow's open and convert('RGB') give.
import type { Metadata, default as sharpModule } from 'sharp';
import { DataError, messageOf } from '../errors.js';
import { counted, grouped } from '../wording.js';
import { decodeJpegRegion } from './jpeg.js';
import { decodePngRegion, plainPng } from './png.js';
import { type Frame, MAX_PIXELS, oriented, packedRaster, type Raster, type Region, type Size } from './raster.js';

export type Library = 'opencv' | 'pillow';

/** What a JPEG's header says, where the caller has read it. */
export interface JpegFacts extends Size {
  orientation: number;
}

let loading: Promise<typeof sharpModule> | undefined;

/** Loaded on first use: a run of ordinary JPEGs never needs it. */
export function loadSharp(): Promise<typeof sharpModule> {
  loading ??= import('sharp').then(({ default: sharp }) => {
    sharp.concurrency(1);
    sharp.cache(false);
    return sharp;
  });
  return loading;
}

function checkPixelCount({ width, height }: Size): void {
  if (width * height > MAX_PIXELS) {
    throw new DataError(
      `is ${width}x${height}, or ${counted(width * height, 'pixel')}; the limit is ${grouped(MAX_PIXELS)}`,
    );
  }
}

/** Converts in place. The two libraries round the same product differently. */
function rgbFromCmyk(pixels: Uint8Array, like: Library): void {
  for (let at = 0; at < pixels.length; at += 4) {
    const white = 255 - pixels[at + 3]!;
    for (let i = at; i < at + 3; i++) {
      const ink = pixels[i]! * white;
      pixels[i] = white - (like === 'opencv' ? ink >> 8 : (((ink + 128) >> 8) + ink + 128) >> 8);
    }
  }
}

interface Decoded {
  stored: Raster;
  orientation: number;
  /** How the pixels may differ from the library's. */
  difference?: string;
  /** Pillow turns a TIFF upright as it opens it. */
  alwaysUpright?: boolean;
}

/** Where sharp's pixels differ from the library's, or have not been shown to equal them. */
function differenceOf({ format, depth, space, hasAlpha, channels }: Metadata, like: Library): string | undefined {
  const library = like === 'opencv' ? 'OpenCV' : 'Pillow';
  if (!['jpeg', 'png', 'webp', 'tiff', 'gif'].includes(format) || !['uchar', 'ushort'].includes(depth)) {
    return `is ${depth === 'uchar' ? '' : `${depth} `}${format}, whose pixels may differ from ${library}'s`;
  }
  if (format === 'gif' && hasAlpha)
    return `is a GIF with transparency, whose hidden pixels may differ from ${library}'s`;
  if (like === 'pillow')
    return space === 'grey16' && !hasAlpha
      ? "is 16-bit greyscale, which Pillow clips at 255; its top 8 bits are taken, so it differs from Pillow's"
      : undefined;
  if (format !== 'tiff') return undefined;
  if (hasAlpha)
    return "is a TIFF with alpha, which OpenCV may multiply in; it is dropped, so the pixels differ from OpenCV's";
  return (depth === 'ushort' && channels > 1) || space === 'cmyk'
    ? "is a 16-bit or CMYK TIFF, whose pixels may differ from OpenCV's by a level or two"
    : undefined;
}

async function decodeWithSharp(file: Uint8Array, like: Library): Promise<Decoded> {
  const sharp = await loadSharp();
  try {
    // Both libraries ignore ICC profiles, and accept the defects that libjpeg only warns of.
    const image = sharp(file, { ignoreIcc: true, failOn: 'error', limitInputPixels: false });
    const metadata = await image.metadata();
    if (metadata.format === 'svg') throw new DataError('is a drawing in SVG, not a picture');
    checkPixelCount(metadata);
    const cmyk = metadata.space === 'cmyk';
    if (cmyk) image.pipelineColourspace('cmyk').toColourspace('cmyk');
    const { data, info } = await image.removeAlpha().raw().toBuffer({ resolveWithObject: true });
    if (cmyk) rgbFromCmyk(data, like);
    return {
      stored: packedRaster(data, info, info.channels),
      orientation: metadata.orientation ?? 1,
      difference: differenceOf(metadata, like),
      alwaysUpright: metadata.format === 'tiff',
    };
  } catch (cause) {
    if (cause instanceof DataError) throw cause;
    const reason = messageOf(cause).split('\n')[0]!;
    const fault = /unsupported image format/.test(reason)
      ? 'is not a picture in a known format'
      : `is a corrupt or truncated picture (${reason})`;
    throw new DataError(fault, { cause });
  }
}

const BMP_HEADER_BYTES = 34;

/** sharp cannot read BMP. */
async function decodeBmp(file: Buffer, like: Library): Promise<Decoded> {
  const size = { width: Math.abs(file.readInt32LE(18)), height: Math.abs(file.readInt32LE(22)) };
  const [bits, compression] = [file.readUInt16LE(28), file.readUInt32LE(30)];
  if (file.readUInt32LE(14) < 40) throw new DataError('is an OS/2 BMP, which is not read. Save it as PNG.');
  checkPixelCount(size);
  const { decode } = await import('bmp-ts');
  const runLength = compression === 1 || compression === 2;
  try {
    const { data } = decode(file, { toRGBA: true, maxResolutionInMP: MAX_PIXELS / 1e6 });
    const difference =
      bits === 16 || runLength
        ? `is a 16-bit or run-length BMP, whose pixels may differ from ${like === 'opencv' ? 'OpenCV' : 'Pillow'}'s`
        : undefined;
    return { stored: packedRaster(data, size, 4), orientation: 1, difference };
  } catch (cause) {
    throw new DataError(`is a corrupt or truncated picture (${messageOf(cause)})`, { cause });
  }
}

/** Decodes only the region asked for, in a fast lane unless that declines. */
function lazily(
  file: Uint8Array,
  { width, height }: Size,
  { like, fastLane }: PictureOptions,
  decodeRegion: (region: Region) => Frame | undefined,
): Raster {
  checkPixelCount({ width, height });
  const read = async (region: Region) =>
    (fastLane && decodeRegion(region)) || (await decodeWithSharp(file, like)).stored.read(region);
  return { width, height, read };
}

function decodePicture(file: Buffer, options: PictureOptions): Decoded | Promise<Decoded> {
  const { like, jpeg, fastLane } = options;
  if (jpeg && jpeg.width * jpeg.height > 0) {
    const stored = lazily(file, jpeg, options, (region) => decodeJpegRegion(file, region));
    return { stored, orientation: jpeg.orientation };
  }
  const png = fastLane && plainPng(file);
  if (png) return { stored: lazily(file, png, options, (region) => decodePngRegion(png, region)), orientation: 1 };
  const isBmp = file[0] === 0x42 && file[1] === 0x4d && file.length >= BMP_HEADER_BYTES;
  return isBmp ? decodeBmp(file, like) : decodeWithSharp(file, like);
}

export interface PictureOptions {
  like: Library;
  /** By default as the library does it. */
  upright?: boolean;
  fastLane: boolean;
  jpeg?: JpegFacts;
  /** In place of the one that the decoder finds. */
  orientation?: number;
}

export async function openPicture(
  file: Buffer,
  options: PictureOptions,
): Promise<{ raster: Raster; difference?: string }> {
  const { stored, orientation, difference, alwaysUpright } = await decodePicture(file, options);
  const upright = options.upright ?? (options.like === 'opencv' || alwaysUpright);
  return { raster: upright ? oriented(stored, options.orientation ?? orientation) : stored, difference };
}
