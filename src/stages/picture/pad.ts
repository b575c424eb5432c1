import * as z from 'zod';
import { DataError } from '../../errors.js';
import type { Margins, Size } from '../../kernels/raster.js';
import { imageSize, oneOf, side } from '../options.js';
import { defineGeometry, sizeInProportion, withImageSize } from './geometry.js';
import { alignment, checkFill, fillColour, marginsAround, padWith } from './moves.js';

const margin = z.int().min(0).max(16384);
const alternatives = ['size', 'multiple', 'margins'] as const;

const options = z
  .strictObject({
    size: imageSize.optional().describe('Pads to [height, width].'),
    multiple: side.optional().describe('In place of size: pads each side up to a multiple of this.'),
    align: alignment.describe('Where the picture lies in that size. An odd pixel goes right or below.'),
    margins: z
      .tuple([margin, margin, margin, margin])
      .optional()
      .describe('In place of size: [left, top, right, bottom].'),
    fill: fillColour.describe('The level, for all channels or for each.'),
  })
  .refine(...oneOf(alternatives));
type Options = z.output<typeof options>;

/** The padded height (axis 0) or width (axis 1). */
function grown(
  length: number,
  axis: 0 | 1,
  { size, multiple = 1, margins: [left, top, right, bottom] = [0, 0, 0, 0] }: Options,
) {
  return size?.[axis] ?? Math.ceil(length / multiple) * multiple + (axis === 0 ? top + bottom : left + right);
}

function marginsOf(input: Size, given: Options): Margins {
  if (given.margins) {
    const [left, top, right, bottom] = given.margins;
    return { left, top, right, bottom };
  }
  const box = { width: grown(input.width, 1, given), height: grown(input.height, 0, given) };
  if (box.width < input.width || box.height < input.height) {
    throw new DataError(
      `is ${input.width}x${input.height}, so it cannot be padded to ${box.width}x${box.height}. Resize or crop it first.`,
    );
  }
  return marginsAround(input, box, given.align);
}

export const pad = defineGeometry({
  name: 'pad',
  summary: 'Surrounds a picture with a plain colour.',
  options,
  alternatives,
  example: { options: { multiple: 32, fill: 114 } },
  describe(input, given) {
    checkFill(input, given.fill);
    const [height = null, width = null] = input.shape;
    return withImageSize(input, given.size ?? [height && grown(height, 0, given), width && grown(width, 1, given)]);
  },
  raster: (input, given, context) => padWith(input, marginsOf(input, given), given.fill, context),
  fit: ({ size }, resizing) => (size ? { size: sizeInProportion(size, resizing) } : {}),
});
