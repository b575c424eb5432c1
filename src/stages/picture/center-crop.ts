import * as z from 'zod';
import { DataError } from '../../errors.js';
import { cropped } from '../../kernels/raster.js';
import { imageSize } from '../options.js';
import { centred, defineGeometry, marginRounding, sizeInProportion, withImageSize } from './geometry.js';

function checkRoom(height: number, width: number, size: readonly [number, number]): void {
  if (height < size[0] || width < size[1]) {
    throw new DataError(
      `a crop of ${size[1]}x${size[0]} does not fit in ${width}x${height}. Resize to at least the size of the crop first.`,
    );
  }
}

export const centerCrop = defineGeometry({
  name: 'center-crop',
  summary: 'Cuts a window from the middle of a picture.',
  options: z.strictObject({
    size: imageSize.describe('[height, width] of the window.'),
    rounding: marginRounding,
  }),
  describe(input, { size }) {
    const output = withImageSize(input, size);
    checkRoom(input.shape[0] ?? size[0], input.shape[1] ?? size[1], size);
    return output;
  },
  raster(input, { size, rounding }, { facts }) {
    checkRoom(input.height, input.width, size);
    const region = centred(input, { width: size[1], height: size[0] }, rounding);
    facts.crop = region;
    return cropped(input, region);
  },
  fit: ({ size }, resizing) => ({ size: sizeInProportion(size, resizing) }),
});
