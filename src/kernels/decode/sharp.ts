// Decoding by sharp, with the defaults that would change pixels switched off.
import type { Metadata, Sharp, default as sharpModule } from 'sharp';
import { DataError, messageOf } from '../../errors.js';
import { kindOfFile } from '../../formats/file-kind.js';
import {
  avifOrientations,
  type Orientations,
  pngOrientations,
  tiffOrientations,
  webpOrientations,
} from '../../formats/picture/orientation.js';
import { viewAs } from '../../tensor/dtype.js';
import { packedRaster } from '../raster.js';
import { checkPixelCount, corrupt, libraryNames, type PictureLibrary, type StoredPicture } from './stored-picture.js';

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

/** Converts in place. The two libraries round the same product differently. */
function rgbFromCmyk(pixels: Buffer, like: PictureLibrary): void {
  for (let at = 0; at < pixels.length; at += 4) {
    const white = 255 - pixels[at + 3]!;
    for (let i = at; i < at + 3; i++) {
      const ink = pixels[i]! * white;
      pixels[i] = white - (like === 'opencv' ? ink >> 8 : (((ink + 128) >> 8) + ink + 128) >> 8);
    }
  }
}

/** Where sharp's pixels differ from the library's, or have not been shown to equal them. */
function differenceOf(
  { format, depth, space, hasAlpha, channels }: Metadata,
  like: PictureLibrary,
): string | undefined {
  const library = libraryNames[like];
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

function orientationsOf(file: Buffer, { format, orientation = 1, xmp }: Metadata): Orientations {
  if (format === 'png') return pngOrientations(file);
  if (format === 'webp') return webpOrientations(file);
  if (format === 'tiff') return tiffOrientations(file, orientation, xmp);
  if (format === 'heif') return avifOrientations(file, xmp);
  return { opencv: orientation, pillow: orientation };
}

function refusal(file: Buffer, cause: unknown): DataError {
  const kind = kindOfFile(file);
  // sharp reads the header of a HEIC file, and lacks the codec for its pixels.
  if (!/unsupported image format/.test(messageOf(cause)) && !kind?.includes('HEIC')) return corrupt(cause);
  return new DataError(
    [
      kind ? `is ${kind}, not a picture in a format that is read.` : 'is not a picture in a known format.',
      'The formats are JPEG, PNG, BMP, WebP, TIFF, GIF, AVIF, PPM, PGM and PBM.',
    ].join(' '),
    { cause },
  );
}

/** libjpeg's warnings that part of the picture is lost. Its others are of stray bytes and odd headers. */
const LOST_DATA = /premature end of data segment|bad (Huffman|arithmetic) code|instead of RST\d/;

export async function openWithSharp(
  file: Buffer,
  { like, warn }: { like: PictureLibrary; warn?: (message: string) => void },
): Promise<StoredPicture> {
  const sharp = await loadSharp();
  async function use<T>(work: (image: Sharp) => Promise<T>, failOn: 'error' | 'warning' = 'error'): Promise<T> {
    try {
      // Both libraries ignore ICC profiles, and accept the defects that libjpeg only warns of.
      return await work(sharp(file, { ignoreIcc: true, failOn, limitInputPixels: false }));
    } catch (cause) {
      throw refusal(file, cause);
    }
  }
  const metadata = await use((image) => image.metadata());
  const { format, width, height, space, depth } = metadata;
  if (format === 'svg') throw new DataError('is a drawing in SVG, not a picture');
  checkPixelCount(metadata);

  async function sixteenBits(): Promise<Uint16Array> {
    const bytes = await use((image) =>
      image.pipelineColourspace(space).toColourspace(space).removeAlpha().raw({ depth: 'ushort' }).toBuffer(),
    );
    return viewAs('uint16', bytes) as Uint16Array;
  }

  function eightBits(image: Sharp) {
    if (space === 'cmyk') image.pipelineColourspace('cmyk').toColourspace('cmyk');
    return image.removeAlpha().raw().toBuffer({ resolveWithObject: true });
  }

  /** A JPEG has no checksum, so only a strict decoding shows damage. */
  async function jpegPixels() {
    try {
      return await use(eightBits, 'warning');
    } catch (error) {
      const pixels = await use(eightBits);
      const [fault] = LOST_DATA.exec(messageOf(error)) ?? [];
      if (fault) warn?.(`is a damaged JPEG (${fault}); it is used as ${libraryNames[like]} decodes it`);
      return pixels;
    }
  }

  return {
    width,
    height,
    orientations: orientationsOf(file, metadata),
    alwaysUpright: format === 'tiff',
    difference: differenceOf(metadata, like),
    sixteenBits: depth === 'ushort' && (space === 'grey16' || space === 'rgb16') ? sixteenBits : undefined,
    async read(region) {
      const { data, info } = await (format === 'jpeg' ? jpegPixels() : use(eightBits));
      if (space === 'cmyk') rgbFromCmyk(data, like);
      return packedRaster(data, info, info.channels).read(region);
    },
  };
}
