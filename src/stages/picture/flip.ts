import * as z from 'zod';
import { oriented } from '../../kernels/raster.js';
import { defineGeometry, withImageSize } from './geometry.js';

const exifOrientations = { horizontal: 2, vertical: 4, both: 3 };

export const flip = defineGeometry({
  name: 'flip',
  summary: 'Mirrors a picture.',
  options: z.strictObject({
    direction: z
      .enum(['horizontal', 'vertical', 'both'])
      .default('horizontal')
      .describe('`horizontal` swaps left and right, `vertical` swaps top and bottom, and `both` does both.'),
  }),
  example: { options: { direction: 'both' } },
  describe: (input) => withImageSize(input, input.shape),
  raster(input, { direction }, context) {
    const [scaleX, offsetX] = direction === 'vertical' ? [1, 0] : [-1, input.width];
    const [scaleY, offsetY] = direction === 'horizontal' ? [1, 0] : [-1, input.height];
    context.moved([scaleX, offsetX, scaleY, offsetY]);
    return oriented(input, exifOrientations[direction]);
  },
});
