// Picture files to rasters, with the pixels that OpenCV's imread or Pillow's open and convert('RGB') give.
import { type JpegHeader, readJpegHeader } from '../formats/picture/jpeg.js';
import { readJpegLayout } from '../formats/picture/jpeg-layout.js';
import { isNetpbm } from '../formats/picture/netpbm.js';
import { jpegOrientations, pngOrientations } from '../formats/picture/orientation.js';
import type { Tensor } from '../tensor/tensor.js';
import { isBmp, openBmp } from './decode/bmp.js';
import { decodeJpegRegion } from './decode/jpeg.js';
import { openNetpbm } from './decode/netpbm.js';
import { decodePngRegion, plainPng } from './decode/png.js';
import { openWithSharp } from './decode/sharp.js';
import { checkPixelCount, libraryNames, type PictureLibrary, type StoredPicture } from './decode/stored-picture.js';
import { type Frame, IMAGE_AXES, oriented, type Raster, type Region, type Size, turnOf } from './raster.js';

export { loadSharp } from './decode/sharp.js';
export type { PictureLibrary };

export interface PictureOptions {
  like: PictureLibrary;
  /** By default as the library does it. True follows Pillow's `exif_transpose`, which looks in more places. */
  upright?: boolean;
  /** Whether our own decoders take the ordinary JPEGs and PNGs. The pixels are the same without them. */
  fastLane: boolean;
  /** Told of damage that shows only as the picture is decoded. */
  warn?: (message: string) => void;
}

export interface Picture {
  /** 8-bit RGB. Nothing is decoded until it is read. */
  raster: Raster;
  /** Present where the file has an EXIF orientation: which, and whether it was applied. */
  turn?: { orientation: number; upright: boolean };
  /** How those pixels may differ from the library's. */
  difference?: string;
  /** Present where the file has 16 bits: decodes it to uint16 RGB. */
  sixteenBits?(): Promise<Tensor>;
}

/** Decodes only the region asked for, in a fast lane unless that declines. */
function orSharp(file: Buffer, options: PictureOptions, decode: (region: Region) => Frame | undefined): Raster['read'] {
  return (region) => decode(region) ?? openWithSharp(file, options).then((stored) => stored.read(region));
}

function openJpeg(file: Buffer, header: JpegHeader, options: PictureOptions): StoredPicture {
  const { like, fastLane } = options;
  checkPixelCount(header);
  const layout = readJpegLayout(file, header);
  return {
    width: header.width,
    height: header.height,
    orientations: jpegOrientations(file, header),
    // Each version of libjpeg smooths over the missing detail in its own way.
    difference:
      layout?.complete === false
        ? `is a progressive JPEG that lacks its last scans, so its pixels may differ from ${libraryNames[like]}'s`
        : undefined,
    read: orSharp(file, options, (region) =>
      fastLane && layout?.complete ? decodeJpegRegion(file, header, layout, region) : undefined,
    ),
  };
}

function openStored(file: Buffer, options: PictureOptions): StoredPicture | Promise<StoredPicture> {
  const { like, fastLane } = options;
  const jpeg = readJpegHeader(file);
  if (jpeg) return openJpeg(file, jpeg, options);
  const png = fastLane && plainPng(file);
  if (png) {
    const read = orSharp(file, options, (region) => decodePngRegion(png, region));
    return { width: png.width, height: png.height, orientations: pngOrientations(file), read };
  }
  if (isNetpbm(file)) return openNetpbm(file, like);
  return isBmp(file) ? openBmp(file, like) : openWithSharp(file, options);
}

function orientationOf({ orientations, alwaysUpright }: StoredPicture, { like, upright }: PictureOptions): number {
  if (upright === false) return 1;
  if (upright && like === 'opencv') return orientations.opencv ?? orientations.pillow ?? 1;
  return (upright || like === 'opencv' || alwaysUpright ? orientations[like] : undefined) ?? 1;
}

/** Turns 16-bit values upright, and repeats a grey one in R, G and B. */
function uprightRgb(values: Uint16Array, stored: Size, orientation: number): Tensor {
  const channels = values.length / (stored.width * stored.height);
  const { transposed, flipX, flipY } = turnOf(orientation);
  const [width, height] = transposed ? [stored.height, stored.width] : [stored.width, stored.height];
  const row = stored.width * channels;
  const corner = (flipX ? row - channels : 0) + (flipY ? values.length - row : 0);
  const across = flipX ? -channels : channels;
  const down = flipY ? -row : row;
  const [stepX, stepY] = transposed ? [down, across] : [across, down];
  const next = channels === 1 ? 0 : 1;
  const data = new Uint16Array(width * height * 3);
  for (let y = 0, to = 0; y < height; y++) {
    for (let x = 0, from = corner + y * stepY; x < width; x++, from += stepX) {
      for (let channel = 0; channel < 3; channel++) data[to++] = values[from + channel * next]!;
    }
  }
  return { dtype: 'uint16', shape: [height, width, 3], axes: IMAGE_AXES, data };
}

export async function openPicture(file: Buffer, options: PictureOptions): Promise<Picture> {
  const stored = await openStored(file, options);
  const { difference, sixteenBits } = stored;
  const orientation = orientationOf(stored, options);
  const tagged = orientation > 1 ? orientation : (stored.orientations.pillow ?? stored.orientations.opencv ?? 1);
  return {
    turn: tagged > 1 && tagged <= 8 ? { orientation: tagged, upright: orientation > 1 } : undefined,
    raster: oriented(stored, orientation),
    difference,
    sixteenBits: sixteenBits && (async () => uprightRgb(await sixteenBits(), stored, orientation)),
  };
}
