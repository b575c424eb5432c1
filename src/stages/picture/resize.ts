import * as z from 'zod';
import type { Size } from '../../kernels/raster.js';
import { resized, resizeMethods } from '../../kernels/resample.js';
import { imageSize, side } from '../options.js';
import { defineGeometry, inProportion, sizeInProportion, withImageSize } from './geometry.js';

/** The long side is truncated, in MLPerf and torchvision alike. */
function toShortSide({ width, height }: Size, length: number): Size {
  return height > width
    ? { width: length, height: Math.trunc((length * height) / width) }
    : { width: Math.trunc((length * width) / height), height: length };
}

export const resize = defineGeometry({
  name: 'resize',
  summary: 'Resizes a picture exactly as OpenCV or Pillow does.',
  options: z
    .strictObject({
      shortSide: side.optional().describe('Keeps the proportions, and makes the shorter side this long.'),
      size: imageSize.optional().describe('Stretches to [height, width].'),
      method: z.enum(resizeMethods).describe('The library and filter to match.'),
    })
    .refine(({ shortSide, size }) => !shortSide !== !size, 'give one of shortSide and size'),
  alternatives: ['shortSide', 'size'],
  describe: (input, { size }) => withImageSize(input, size ?? []),
  raster(input, { shortSide, size, method }, { facts }) {
    const target = size ? { width: size[1], height: size[0] } : toShortSide(input, shortSide!);
    facts.resize = target;
    return resized(input, target, method);
  },
  fit: ({ shortSide, size }, resizing) =>
    size
      ? { size: sizeInProportion(size, resizing) }
      : { shortSide: Math.max(inProportion(shortSide!, resizing.height), inProportion(shortSide!, resizing.width)) },
});
