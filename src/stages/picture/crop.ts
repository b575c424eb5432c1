import * as z from 'zod';
import { DataError } from '../../errors.js';
import { imageSize } from '../options.js';
import { defineGeometry, withImageSize } from './geometry.js';
import { cropTo } from './moves.js';

export const crop = defineGeometry({
  name: 'crop',
  summary: 'Cuts a window from a stated place in a picture.',
  options: z.strictObject({
    size: imageSize.describe('[height, width] of the window.'),
    left: z.int().min(0).default(0).describe('Its first column.'),
    top: z.int().min(0).default(0).describe('Its first row.'),
  }),
  example: { options: { size: [9, 12], left: 3, top: 2 } },
  describe: (input, { size }) => withImageSize(input, size),
  raster(input, { size: [height, width], left, top }, context) {
    if (left + width > input.width || top + height > input.height) {
      throw new DataError(
        `a crop of ${width}x${height} from ${left}, ${top} does not fit in ${input.width}x${input.height}.`,
      );
    }
    return cropTo(input, { left, top, width, height }, context);
  },
});
