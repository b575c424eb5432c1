import * as z from 'zod';
import { DataError } from '../../errors.js';
import type { Size } from '../../kernels/raster.js';
import { imageSize, oneOf } from '../options.js';
import { defineGeometry, sizeInProportion, withImageSize } from './geometry.js';
import { centred, cropTo, marginRounding } from './moves.js';

const share = z.number().positive().max(1).optional();
const alternatives = ['size', 'square', 'fraction'] as const;

function checkFits(height: number, width: number, size: readonly [number, number]): void {
  if (height < size[0] || width < size[1]) {
    throw new DataError(
      `a crop of ${size[1]}x${size[0]} does not fit in ${width}x${height}. Resize to at least the size of the crop first.`,
    );
  }
}

function shareOf({ width, height }: Size, square: number | undefined, fraction = 1): [height: number, width: number] {
  if (square) {
    const side = Math.max(Math.trunc(Math.min(width, height) * square), 1);
    return [side, side];
  }
  // TensorFlow's central_crop truncates the margin, and takes it off both ends.
  const kept = (length: number) => length - 2 * Math.trunc((length - length * fraction) / 2);
  return [kept(height), kept(width)];
}

export const centerCrop = defineGeometry({
  name: 'center-crop',
  summary: 'Cuts a window from the middle of a picture.',
  options: z
    .strictObject({
      size: imageSize.optional().describe('[height, width] of the window.'),
      square: share.describe("In place of size: a square whose side is this share of the picture's shorter side."),
      fraction: share.describe("In place of size: this share of each side, as TensorFlow's central_crop."),
      rounding: marginRounding,
    })
    .refine(...oneOf(alternatives)),
  alternatives,
  example: { options: { size: [9, 12] } },
  describe(input, { size }) {
    const output = withImageSize(input, size ?? []);
    if (size) checkFits(input.shape[0] ?? size[0], input.shape[1] ?? size[1], size);
    return output;
  },
  raster(input, { size, square, fraction, rounding }, context) {
    const [height, width] = size ?? shareOf(input, square, fraction);
    checkFits(input.height, input.width, [height, width]);
    return cropTo(input, centred(input, { width, height }, rounding), context);
  },
  fit: ({ size }, resizing) => (size ? { size: sizeInProportion(size, resizing) } : {}),
});
