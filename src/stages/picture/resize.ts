import * as z from 'zod';
import type { Size } from '../../kernels/raster.js';
import { roundHalfEven } from '../../tensor/rounding.js';
import { imageSize, oneOf, side } from '../options.js';
import { defineGeometry, inProportion, sizeInProportion, withImageSize } from './geometry.js';
import { checkResizable, resampling, resizeTo } from './moves.js';

const alternatives = ['shortSide', 'longSide', 'size'] as const;

const options = z
  .strictObject({
    shortSide: side.optional().describe('Keeps the proportions, and makes the shorter side this long.'),
    longSide: side.optional().describe('Keeps the proportions, and makes the longer side this long.'),
    size: imageSize.optional().describe('Stretches to [height, width].'),
    maxSide: side
      .optional()
      .describe('With shortSide: the picture is made smaller where its longer side would pass this.'),
    sizing: z
      .enum(['truncate', 'nearest', 'detr'])
      .optional()
      .describe(
        "How the other side is rounded. By default truncate, as MLPerf and torchvision do; detr is transformers' rule for maxSide.",
      ),
    ...resampling,
  })
  .refine(...oneOf(alternatives))
  .refine(({ shortSide, maxSide }) => !maxSide || !shortSide || maxSide >= shortSide, 'maxSide is less than shortSide');
type Options = z.output<typeof options>;

/** The new lengths of the shorter and the longer side. */
function sidesFor(short: number, long: number, { shortSide, longSide = long, maxSide = Infinity, sizing }: Options) {
  const round = sizing === 'nearest' ? Math.round : Math.trunc;
  if (!shortSide) return { short: round((longSide * short) / long), long: longSide };
  const full = round((shortSide * long) / short);
  if (sizing === 'detr' && (long / short) * shortSide > maxSide) {
    const exact = (maxSide * short) / long;
    const rounded = roundHalfEven(exact);
    return { short: rounded, long: rounded === short ? long : Math.trunc((exact * long) / short) };
  }
  return full > maxSide
    ? { short: round((maxSide * shortSide) / full), long: maxSide }
    : { short: shortSide, long: full };
}

function targetOf({ width, height }: Size, given: Options): Size {
  if (given.size) return { width: given.size[1], height: given.size[0] };
  const sides = sidesFor(Math.min(width, height), Math.max(width, height), given);
  const short = Math.max(sides.short, 1);
  return height > width ? { width: short, height: sides.long } : { width: sides.long, height: short };
}

export const resize = defineGeometry({
  name: 'resize',
  summary: 'Resizes a picture exactly as OpenCV, Pillow or torchvision does.',
  options,
  alternatives,
  neutral: { sizing: 'truncate', pillow: 12 },
  example: { options: { shortSide: 16, method: 'pillow-bilinear' } },
  describe(input, { size }) {
    checkResizable(input);
    return withImageSize(input, size ?? []);
  },
  raster: (input, given, context) => resizeTo(input, targetOf(input, given), given, context),
  fit({ shortSide, longSide, maxSide, size }, resizing) {
    const both = (length: number) => [inProportion(length, resizing.height), inProportion(length, resizing.width)];
    if (size) return { size: sizeInProportion(size, resizing) };
    // A crop follows a resize of the shorter side, so that must cover the result. Padding follows the longer.
    if (longSide) return { longSide: Math.min(...both(longSide)) };
    return {
      ...(shortSide && { shortSide: Math.max(...both(shortSide)) }),
      ...(maxSide && { maxSide: Math.max(...both(maxSide)) }),
    };
  },
});
