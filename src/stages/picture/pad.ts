import * as z from 'zod';
import { DataError } from '../../errors.js';
import { type Margins, padded, type Size } from '../../kernels/raster.js';
import { checkPerChannel, fillColour, imageSize } from '../options.js';
import { defineGeometry, sizeInProportion, withImageSize } from './geometry.js';

const margin = z.int().min(0).max(16384);

function marginsTo({ width, height }: Size, size: readonly [number, number], centred: boolean): Margins {
  const [across, down] = [size[1] - width, size[0] - height];
  if (across < 0 || down < 0)
    throw new DataError(
      `is ${width}x${height}, so it cannot be padded to ${size[1]}x${size[0]}. Resize or crop it first.`,
    );
  const [left, top] = centred ? [across >> 1, down >> 1] : [0, 0];
  return { left, top, right: across - left, bottom: down - top };
}

export const pad = defineGeometry({
  name: 'pad',
  summary: 'Surrounds a picture with a plain colour.',
  options: z
    .strictObject({
      size: imageSize.optional().describe('Pads to [height, width].'),
      align: z
        .enum(['center', 'top-left'])
        .default('center')
        .describe('Where the picture lies in that size. An odd pixel goes right or below.'),
      margins: z
        .tuple([margin, margin, margin, margin])
        .optional()
        .describe('In place of size: [left, top, right, bottom].'),
      fill: fillColour.describe('The level, for all channels or for each.'),
    })
    .refine(({ size, margins }) => !size !== !margins, 'give one of size and margins'),
  alternatives: ['size', 'margins'],
  describe(input, { size, margins, fill }) {
    checkPerChannel(input, { fill });
    const grown = (axis: 0 | 1) => input.shape[axis] && input.shape[axis] + margins![1 - axis]! + margins![3 - axis]!;
    return withImageSize(input, size ?? [grown(0) ?? null, grown(1) ?? null]);
  },
  raster(input, { size, align, margins: [left, top, right, bottom] = [0, 0, 0, 0], fill }, { facts }) {
    const padding = size ? marginsTo(input, size, align === 'center') : { left, top, right, bottom };
    facts.padding = padding;
    return padded(input, padding, fill);
  },
  fit: ({ size }, resizing) => (size ? { size: sizeInProportion(size, resizing) } : {}),
});
