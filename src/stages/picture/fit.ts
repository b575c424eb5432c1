import * as z from 'zod';
import { UsageError } from '../../errors.js';
import { type Raster, type Size, whole } from '../../kernels/raster.js';
import { roundHalfEven } from '../../tensor/rounding.js';
import { imageSize } from '../options.js';
import type { RasterContext } from '../stage.js';
import { defineGeometry, withImageSize } from './geometry.js';
import {
  alignment,
  centred,
  checkFill,
  checkResizable,
  cropTo,
  fillColour,
  marginRounding,
  marginsAround,
  padWith,
  resampling,
  resizeTo,
} from './moves.js';

const options = z.strictObject({
  size: imageSize.optional().describe("[height, width]. By default the model's."),
  mode: z
    .enum(['crop', 'stretch', 'letterbox', 'line', 'height', 'keep'])
    .default('crop')
    .describe(
      'crop and letterbox keep the proportions. line takes the height, and pads or squashes to the width. height takes it too, and the width follows. keep leaves the size alone.',
    ),
  ...resampling,
  align: alignment.describe('Where the crop or the letterboxed picture lies. YOLOX uses top-left.'),
  cropRatio: z.number().min(0.1).max(1).default(1).describe('For crop: the share of the resized picture that is kept.'),
  cropFirst: z
    .boolean()
    .optional()
    .describe("For crop: cuts the window from the picture and then resizes it, as YOLOv5 and OpenVINO's Model API do."),
  rounding: marginRounding,
  sizing: z
    .enum(['truncate', 'nearest'])
    .optional()
    .describe(
      'For letterbox: how the size is rounded. By default nearest if centred (Ultralytics), else truncate (YOLOX).',
    ),
  fill: fillColour.describe('For letterbox, line and height: the level of the padding, for all channels or for each.'),
});
type Options = z.output<typeof options>;

function boxOf({ size }: Options): Size {
  if (!size) throw new UsageError('needs a size. Give --model, --shape such as 1,3,224,224, or --set fit.size=224.');
  return { width: size[1], height: size[0] };
}

/** The least size that covers `least`. For a square, that is torchvision's resize of the short side. */
function covering({ width, height }: Size, least: Size): Size {
  return height * least.width > width * least.height
    ? { width: least.width, height: Math.trunc((least.width * height) / width) }
    : { width: Math.trunc((least.height * width) / height), height: least.height };
}

/** The largest size within a picture that has the box's proportions, times `share`. */
function inscribed({ width, height }: Size, box: Size, share: number): Size {
  const side = (length: number) => Math.max(Math.floor(length * share + 1e-9), 1);
  return height * box.width > width * box.height
    ? { width: side(width), height: side((width * box.height) / box.width) }
    : { width: side((height * box.width) / box.height), height: side(height) };
}

function letterbox(input: Raster, box: Size, given: Options, context: RasterContext): Raster {
  const { align, fill, sizing = align === 'center' ? 'nearest' : 'truncate' } = given;
  const scale = Math.min(box.height / input.height, box.width / input.width);
  const round = sizing === 'nearest' ? roundHalfEven : Math.trunc;
  const size = { width: Math.max(round(input.width * scale), 1), height: Math.max(round(input.height * scale), 1) };
  // Ultralytics and YOLOX both map boxes back by the one ratio, not by the rounded sizes.
  const resized = resizeTo(input, size, given, context, [1 / scale, 0, 1 / scale, 0]);
  context.facts.scale = scale;
  return padWith(resized, marginsAround(size, box, align), fill, context);
}

/** As PaddleOCR fits a line of text. Where the width is free, the box's is the least. */
function line(input: Raster, box: Size, given: Options, context: RasterContext): Raster {
  const inProportion = Math.ceil((box.height * input.width) / input.height);
  const size = { width: given.mode === 'line' ? Math.min(inProportion, box.width) : inProportion, height: box.height };
  const margins = marginsAround(size, { ...box, width: Math.max(box.width, size.width) }, 'top-left');
  return padWith(resizeTo(input, size, given, context), margins, given.fill, context);
}

export const fit = defineGeometry({
  name: 'fit',
  summary: 'Brings a picture to one size, by cropping, stretching or padding it.',
  options,
  neutral: { align: 'center', pillow: 12 },
  example: { options: { size: [16, 24], method: 'opencv-linear' } },
  describe(input, { size, fill, mode }) {
    if (mode === 'keep') return withImageSize(input, input.shape);
    checkResizable(input);
    checkFill(input, fill);
    return withImageSize(input, size?.slice(0, mode === 'height' ? 1 : 2) ?? []);
  },
  complete: (given) => given.mode === 'keep' || boxOf(given),
  raster(input, given, context) {
    if (given.mode === 'keep') return input;
    const box = boxOf(given);
    if (given.mode === 'line' || given.mode === 'height') return line(input, box, given, context);
    if (given.mode === 'letterbox') return letterbox(input, box, given, context);
    if (given.mode === 'stretch') return resizeTo(input, box, given, context);
    const placed = (outer: Size, window: Size) =>
      given.align === 'center' ? centred(outer, window, given.rounding) : whole(window);
    if (given.cropFirst) {
      const region = placed(input, inscribed(input, box, given.cropRatio));
      return resizeTo(cropTo(input, region, context), box, given, context);
    }
    // The nudge keeps a quotient such as 224 / 0.7 from falling just short of its whole value.
    const enlarged = (length: number) => Math.floor(length / given.cropRatio + 1e-9);
    const target = covering(input, { width: enlarged(box.width), height: enlarged(box.height) });
    return cropTo(resizeTo(input, target, given, context), placed(target, box), context);
  },
  fit({ size, cropRatio }, { height, width }) {
    const toHeight = height?.to ?? size?.[0];
    const toWidth = width?.to ?? size?.[1];
    if (!toHeight || !toWidth) return {};
    // Where the device crops further, the ratio is that of what the model sees.
    const margin = Math.max(toHeight / (height?.seen ?? toHeight), toWidth / (width?.seen ?? toWidth));
    return { size: [toHeight, toWidth] as [number, number], cropRatio: Math.min(cropRatio * margin, 1) };
  },
});
