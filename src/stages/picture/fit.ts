import * as z from 'zod';
import { UsageError } from '../../errors.js';
import { cropped, padded, type Raster, type Size } from '../../kernels/raster.js';
import { type ResizeMethod, resized, resizeMethods } from '../../kernels/resample.js';
import { roundHalfEven } from '../../tensor/rounding.js';
import { checkPerChannel, fillColour, imageSize } from '../options.js';
import type { StageContext } from '../stage.js';
import { centred, defineGeometry, marginRounding, withImageSize } from './geometry.js';

/** The least size that covers `least`. For a square, that is torchvision's resize of the short side. */
function covering({ width, height }: Size, least: Size): Size {
  return height * least.width > width * least.height
    ? { width: least.width, height: Math.trunc((least.width * height) / width) }
    : { width: Math.trunc((least.height * width) / height), height: least.height };
}

/** Ultralytics' LetterBox: Python's rounding of the sizes, and an odd pixel of padding on the right or below. */
function letterbox(input: Raster, box: Size, method: ResizeMethod, fill: number[], { facts }: StageContext): Raster {
  const scale = Math.min(box.height / input.height, box.width / input.width);
  const scaled = (length: number) => Math.max(roundHalfEven(length * scale), 1);
  const size = { width: scaled(input.width), height: scaled(input.height) };
  const [left, top] = [(box.width - size.width) >> 1, (box.height - size.height) >> 1];
  const padding = { left, top, right: box.width - size.width - left, bottom: box.height - size.height - top };
  Object.assign(facts, { resize: size, scale, padding });
  return padded(resized(input, size, method), padding, fill);
}

export const fit = defineGeometry({
  name: 'fit',
  summary: 'Brings a picture to one size, by cropping, stretching or padding it.',
  options: z.strictObject({
    size: imageSize.optional().describe("[height, width]. By default the model's."),
    mode: z.enum(['crop', 'stretch', 'letterbox']).default('crop').describe('crop and letterbox keep the proportions.'),
    method: z.enum(resizeMethods).describe('The library and filter to match.'),
    cropRatio: z
      .number()
      .min(0.1)
      .max(1)
      .default(1)
      .describe('For crop: the share of the resized picture that is kept.'),
    rounding: marginRounding,
    fill: fillColour.describe('For letterbox: the level of the padding, for all channels or for each.'),
  }),
  describe(input, { size, fill }) {
    checkPerChannel(input, { fill });
    return withImageSize(input, size ?? []);
  },
  complete({ size }) {
    if (!size) throw new UsageError('needs a size. Give --model, --shape such as 1,3,224,224, or --set fit.size=224.');
  },
  raster(input, { size, mode, method, cropRatio, rounding, fill }, context) {
    const box = { width: size![1], height: size![0] };
    if (mode === 'letterbox') return letterbox(input, box, method, fill, context);
    // The nudge keeps a quotient such as 224 / 0.7 from falling just short of its whole value.
    const enlarged = (length: number) => Math.floor(length / cropRatio + 1e-9);
    const target =
      mode === 'stretch' ? box : covering(input, { width: enlarged(box.width), height: enlarged(box.height) });
    const region = centred(target, box, rounding);
    Object.assign(context.facts, mode === 'stretch' ? { resize: target } : { resize: target, crop: region });
    return cropped(resized(input, target, method), region);
  },
  fit({ size, cropRatio }, { height, width }) {
    const [toHeight, toWidth] = [height?.to ?? size?.[0], width?.to ?? size?.[1]];
    if (!toHeight || !toWidth) return {};
    // Where the device crops further, the ratio is that of what the model sees.
    const margin = Math.max(toHeight / (height?.seen ?? toHeight), toWidth / (width?.seen ?? toWidth));
    return { size: [toHeight, toWidth] as [number, number], cropRatio: Math.min(cropRatio * margin, 1) };
  },
});
