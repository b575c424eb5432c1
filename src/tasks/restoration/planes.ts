// A model's output and a target's file as pictures that can be compared.
// biome-ignore-all lint/style/noNonNullAssertion: hot loops
import { readFileSync } from 'node:fs';
import { located } from '../../errors.js';
import { tensorFromRaster } from '../../kernels/look-up.js';
import { releaseTo, watermark } from '../../kernels/memory.js';
import { openPicture } from '../../kernels/picture.js';
import type { Region, Size } from '../../kernels/raster.js';
import { itemAt, range } from '../../lists.js';
import type { NumberArray } from '../../tensor/dtype.js';
import type { Output, Outputs } from '../outputs.js';
import type { PlanarPicture } from './similarity.js';

/** The values of black and of white. */
export const RANGES = { '0..255': [0, 255], '0..1': [0, 1], '-1..1': [-1, 1] } as const;

export interface PixelCoding {
  range: keyof typeof RANGES;
  order: 'rgb' | 'bgr';
}

export interface StoredPixels extends Size {
  values: NumberArray;
  channels: number;
  isPlanar: boolean;
}

function pixelsOf({ shape, values, kind }: Output): StoredPixels | undefined {
  const [first = 0, second = 0, last = 0, further] = shape.length === 2 ? [1, ...shape] : shape;
  if (further !== undefined || kind === 'index' || second < 2) return undefined;
  if ([1, 3].includes(first) && last > 3)
    return { values, channels: first, height: second, width: last, isPlanar: true };
  return [1, 3].includes(last) ? { values, channels: last, height: first, width: second, isPlanar: false } : undefined;
}

/** The largest of the outputs that have a picture's shape, since some models also give smaller drafts. */
export const pixelsIn = (outputs: Outputs): StoredPixels | undefined =>
  outputs.flatMap((output) => pixelsOf(output) ?? []).sort((a, b) => b.values.length - a.values.length)[0];

/** The picture in RGB or grey, rounded and clipped as it would be saved. */
export function planesOf(stored: StoredPixels, coding: PixelCoding): PlanarPicture {
  const { values, channels, width, height, isPlanar } = stored;
  const [black, white] = RANGES[coding.range];
  const scale = 255 / (white - black);
  const step = isPlanar ? 1 : channels;
  const planes = range(0, channels - 1).map((channel) => {
    const plane = new Uint8ClampedArray(width * height);
    const start = isPlanar ? channel * plane.length : channel;
    for (let i = 0; i < plane.length; i++) plane[i] = (values[start + i * step]! - black) * scale;
    return plane;
  });
  return { width, height, planes: coding.order === 'bgr' ? planes.toReversed() : planes };
}

/** `upright` applies the EXIF orientation. */
export async function decodePixels(file: Buffer, upright: boolean): Promise<StoredPixels> {
  const mark = watermark();
  try {
    const { raster } = await openPicture(file, { like: 'pillow', upright, fastLane: true });
    const { data } = await tensorFromRaster(raster, 3);
    const { width, height } = raster;
    return { values: (data as Uint8Array).slice(), channels: 3, width, height, isPlanar: false };
  } finally {
    releaseTo(mark);
  }
}

export const AS_IN_FILES: PixelCoding = { range: '0..255', order: 'rgb' };

export async function readTarget(path: string, upright: boolean): Promise<PlanarPicture> {
  try {
    return planesOf(await decodePixels(readFileSync(path), upright), AS_IN_FILES);
  } catch (error) {
    throw located(`the target ${path}`, error);
  }
}

export function cut(picture: PlanarPicture, { left, top, width, height }: Region): PlanarPicture {
  if (width === picture.width && height === picture.height) return picture;
  const planes = picture.planes.map((plane) => {
    const part = plane.slice(0, width * height);
    for (let row = 0, from = top * picture.width + left; row < height; row++, from += picture.width)
      part.set(plane.subarray(from, from + width), row * width);
    return part;
  });
  return { width, height, planes };
}

function mixed(picture: PlanarPicture, mix: (red: number, green: number, blue: number) => number): PlanarPicture {
  const [red, green, blue] = picture.planes;
  if (!red || !green || !blue) return picture;
  return { ...picture, planes: [Float64Array.from(red, (level, i) => mix(level, green[i]!, blue[i]!))] };
}

/** As Pillow's mode L, which is how a model for grey pictures gets its input. */
export const greyOf = (picture: PlanarPicture): PlanarPicture =>
  mixed(picture, (red, green, blue) => (red * 19595 + green * 38470 + blue * 7471 + 0x8000) >> 16);

/** The Y of MATLAB's and scikit-image's `rgb2ycbcr`, on which papers report. */
export const lumaOf = (picture: PlanarPicture): PlanarPicture =>
  mixed(picture, (red, green, blue) => 16 + (65.481 * red + 128.553 * green + 24.966 * blue) / 255);

/** Three bytes for each pixel. */
export function interleaved({ width, height, planes }: PlanarPicture): Size & { data: Uint8Array } {
  const data = new Uint8Array(width * height * 3);
  for (let channel = 0; channel < 3; channel++) {
    const plane = itemAt(planes, channel % planes.length);
    for (let i = 0; i < plane.length; i++) data[3 * i + channel] = plane[i]!;
  }
  return { width, height, data };
}
