// Picture files to rasters, with the pixels that OpenCV's imread or Pillow's open and convert('RGB') give.
import type sharpModule from 'sharp';
import { DataError, messageOf } from '../errors.js';
import { counted, grouped } from '../wording.js';
import { decodeJpegRegion } from './jpeg.js';
import { oriented, packedRaster, type Raster, type Size } from './raster.js';

export type Library = 'opencv' | 'pillow';

/** What a JPEG's header says, where the caller has read it. */
export interface JpegFacts extends Size {
  orientation: number;
}

/** Above Pillow's own refusal at 179 million, and above any phone's 200. */
const MAX_PIXELS = 250e6;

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

async function decodeWithSharp(file: Uint8Array, like: Library): Promise<{ stored: Raster; orientation: number }> {
  const sharp = await loadSharp();
  try {
    // Both libraries ignore ICC profiles, and accept the defects that libjpeg only warns of.
    const image = sharp(file, { ignoreIcc: true, failOn: 'error', limitInputPixels: false });
    const metadata = await image.metadata();
    checkPixelCount(metadata);
    const cmyk = metadata.space === 'cmyk';
    if (cmyk) image.pipelineColourspace('cmyk').toColourspace('cmyk');
    const { data, info } = await image.removeAlpha().raw().toBuffer({ resolveWithObject: true });
    if (cmyk) rgbFromCmyk(data, like);
    return { stored: packedRaster(data, info, info.channels), orientation: metadata.orientation ?? 1 };
  } catch (cause) {
    if (cause instanceof DataError) throw cause;
    const reason = messageOf(cause).split('\n')[0]!;
    const fault = /unsupported image format/.test(reason)
      ? 'is not a picture in a known format'
      : `is a corrupt or truncated picture (${reason})`;
    throw new DataError(fault, { cause });
  }
}

function jpegRaster(file: Uint8Array, { width, height }: Size, like: Library, fastLane: boolean): Raster {
  checkPixelCount({ width, height });
  return {
    width,
    height,
    read: async (region) =>
      (fastLane && decodeJpegRegion(file, region)) || (await decodeWithSharp(file, like)).stored.read(region),
  };
}

export interface PictureOptions {
  like: Library;
  upright: boolean;
  fastLane: boolean;
  jpeg?: JpegFacts;
}

export async function openPicture(
  file: Uint8Array,
  { like, upright, fastLane, jpeg }: PictureOptions,
): Promise<Raster> {
  const { stored, orientation } =
    jpeg && jpeg.width * jpeg.height > 0
      ? { stored: jpegRaster(file, jpeg, like, fastLane), orientation: jpeg.orientation }
      : await decodeWithSharp(file, like);
  return upright ? oriented(stored, orientation) : stored;
}
