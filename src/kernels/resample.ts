// Resizes 8-bit pictures to the byte of OpenCV, Pillow and torchvision, computing only the region that is read.
import { DataError } from '../errors.js';
import { grouped } from '../wording.js';
import { bytesAt, copyIn, copyWords, kernel, reserve } from './memory.js';
import { MAX_PIXELS, newFrame, type Raster, type Region, type Size, subframe } from './raster.js';
import { asFloats, asIntegers, asOnePair, type Tables, tablesOf, type WeightPacking } from './tap-table.js';
import * as taps from './taps.js';

/** As numbered in `assembly/picture/resample.ts`. */
const Arithmetic = { area: 0, linear: 1, block: 2, cubic: 3, wholeCubic: 4 } as const;

/** Only the part that is cropped is computed, so a thin strip may be this long. */
const MAX_RESIZED_SIDE = 2 ** 24;

/** Further settings that change the bytes of some methods. */
export interface ResizeSettings {
  /** Pillow's version. */
  pillow?: number;
  channels?: number;
}

type Resize = (source: Raster, size: Size, variant: ResizeSettings) => Raster;

/** How one size becomes another: the taps, and how their products are added and rounded. */
export interface Resampler {
  /** `passes` rounds to 8 bits after each axis. The others are OpenCV's. */
  arithmetic: 'linear' | 'area' | 'block' | 'cubic' | 'passes';
  rule: taps.TapRule;
  isVerticalFirst?(from: Size, to: Size, version?: number): boolean;
  resize: Resize;
}

export function checkResizedPixels({ width, height }: Size): void {
  if (width * height > MAX_PIXELS)
    throw new DataError(`would be resized to ${width}x${height}; the limit is ${grouped(MAX_PIXELS)} pixels`);
}

const across = (source: Size, size: Size, { left, width }: Region) => ({
  from: source.width,
  to: size.width,
  offset: left,
  count: width,
  vertical: false,
});

const down = (source: Size, size: Size, { top, height }: Region) => ({
  from: source.height,
  to: size.height,
  offset: top,
  count: height,
  vertical: true,
});

/** The kernels write four pixels at a time. */
const inFours = (length: number) => Math.ceil(length / 4) * 4;

/** OpenCV's two passes are one kernel, because it does not round to 8 bits between them. */
const openCv =
  (tables: Tables, arithmetic: number) =>
  (source: Raster, size: Size): Raster => ({
    width: size.width,
    height: size.height,
    async read(region, into) {
      checkResizedPixels(region);
      const x = tables(across(source, size, region));
      const y = tables(down(source, size, region));
      const frame = into ?? newFrame(region, inFours(region.width) * 4);
      const input = await source.read({ left: x.start, top: y.start, width: x.length, height: y.length });
      const scratch = reserve((y.taps + 6) * (inFours(region.width) * 16 + 4) + y.length * 8);
      const area = (source.width * source.height) / (size.width * size.height);
      // biome-ignore format: the lines follow the arguments of `resampleAs`
      const job = copyWords([
        input.address, input.stride, input.height,
        copyIn(x.entries), x.words, copyIn(y.entries), y.words, y.taps,
        frame.address, frame.width, frame.height, scratch, area, frame.stride,
      ]);
      kernel('resample')(arithmetic, job);
      return frame;
    },
  });

const inOneKernel = (
  arithmetic: 'linear' | 'area' | 'block',
  rule: taps.TapRule,
  packing: WeightPacking,
): Resampler => ({
  arithmetic,
  rule,
  resize: openCv(tablesOf(rule, packing), Arithmetic[arithmetic]),
});

const linear = inOneKernel('linear', taps.inOpenCvUnits(taps.openCvLinear), asOnePair);
const areaGrowing = inOneKernel('linear', taps.inOpenCvUnits(taps.openCvAreaGrowing), asOnePair);
const areaShrinking = inOneKernel('area', taps.openCvAreaShrinking, asFloats);
const blocks = inOneKernel('block', taps.openCvBlock, asIntegers);

/** Which of its four ways INTER_AREA takes. Halving rounds ties up, unlike other whole factors. */
export function areaCase(from: Size, to: Size): 'growing' | 'halving' | 'blocks' | 'shrinking' {
  if (to.width > from.width || to.height > from.height) return 'growing';
  if (from.width === 2 * to.width && from.height === 2 * to.height) return 'halving';
  return taps.isWholeFactor(from.width, to.width) && taps.isWholeFactor(from.height, to.height)
    ? 'blocks'
    : 'shrinking';
}

const area = (from: Size, to: Size): Resampler =>
  ({ growing: areaGrowing, halving: linear, blocks, shrinking: areaShrinking })[areaCase(from, to)];

const cubicRule = taps.inOpenCvUnits(taps.openCvCubic);
const cubicTables = tablesOf(cubicRule, asIntegers);

/** OpenCV computes a row in floats, eight values at a time, and what is left over in integers, which round differently. */
const cubic: Resize = (source, size, { channels = 3 }) => ({
  width: size.width,
  height: size.height,
  async read(region) {
    const x = cubicTables(across(source, size, region));
    const y = cubicTables(down(source, size, region));
    const input = await source.read({ left: x.start, top: y.start, width: x.length, height: y.length });
    const once = {
      ...source,
      read: (part: Region) => subframe(input, { ...part, left: part.left - x.start, top: part.top - y.start }),
    };
    const frame = await openCv(cubicTables, Arithmetic.cubic)(once, size).read(region);
    const firstValue = Math.max((size.width * channels) & ~7, region.left * channels);
    const left = Math.floor(firstValue / channels);
    const right = region.left + region.width;
    if (left >= right) return frame;
    const rest = await openCv(cubicTables, Arithmetic.wholeCubic)(once, size).read({
      ...region,
      left,
      width: right - left,
    });
    const skipped = firstValue % channels;
    const length = rest.width * 4 - skipped;
    for (let row = 0; row < frame.height; row++) {
      const to = frame.address + row * frame.stride + (left - region.left) * 4 + skipped;
      bytesAt(to, length).set(bytesAt(rest.address + row * rest.stride + skipped, length));
    }
    return frame;
  },
});

/** One of Pillow's or torch's two passes, each of which rounds to 8 bits. */
function pass(source: Raster, size: Size, tables: Tables, vertical: boolean): Raster {
  if (source.width === size.width && source.height === size.height) return source;
  return {
    width: size.width,
    height: size.height,
    async read(region) {
      const { entries, words, start, length } = tables((vertical ? down : across)(source, size, region));
      const input = await source.read(
        vertical ? { ...region, top: start, height: length } : { ...region, left: start, width: length },
      );
      const { address, stride } = newFrame(
        { ...region, height: vertical ? region.height : inFours(region.height) },
        inFours(region.width) * 4,
      );
      const { width, height } = region;
      kernel(vertical ? 'filterDown' : 'filterAcross')(
        input.address,
        input.stride,
        input.height,
        copyIn(entries),
        words,
        address,
        stride,
        width,
        height,
      );
      return { address, stride, width, height };
    },
  };
}

function inTwoPasses(
  rule: taps.TapRule,
  isVerticalFirst: (from: Size, to: Size, version?: number) => boolean,
): Resampler {
  const tables = tablesOf(rule, asIntegers);
  const resize: Resize = (source, size, { pillow }) => {
    const first = isVerticalFirst(source, size, pillow);
    const between = first ? { width: source.width, height: size.height } : { width: size.width, height: source.height };
    const { read } = pass(pass(source, between, tables, first), size, tables, !first);
    return {
      width: size.width,
      height: size.height,
      read(region) {
        checkResizedPixels(region);
        return read(region);
      },
    };
  };
  return { arithmetic: 'passes', rule, isVerticalFirst, resize };
}

/** Pillow rounds between its two passes, so their order changes bytes. */
export function isPillowVerticalFirst(from: Size, to: Size, version = 12): boolean {
  const shrinking = from.height - to.height;
  return shrinking > 0 && (version < 13 ? from.height > 100 * from.width : shrinking > 2 * (from.width - to.width));
}

const pillow = (rule: taps.TapRule) => inTwoPasses(taps.inPillowUnits(rule), isPillowVerticalFirst);
const torch = (rule: taps.TapRule) => inTwoPasses(taps.inTorchUnits(rule), () => false);
/** Either order gives the same, so the one with less work is taken. */
const nearest = (rule: taps.TapRule) => inTwoPasses(taps.inPillowUnits(rule), (from, to) => to.height < from.height);

const resamplers = {
  'opencv-linear': linear,
  'opencv-area': area,
  'opencv-nearest': nearest(taps.openCvNearest),
  'opencv-cubic': { arithmetic: 'cubic', rule: cubicRule, resize: cubic },
  'pillow-nearest': nearest(taps.pillowNearest),
  'pillow-bilinear': pillow(taps.bilinear),
  'pillow-bicubic': pillow(taps.bicubic),
  'pillow-lanczos': pillow(taps.lanczos),
  'torch-bilinear': torch(taps.bilinear),
  'torch-bicubic': torch(taps.bicubic),
} satisfies Record<string, Resampler | typeof area>;

export type ResizeMethod = keyof typeof resamplers;
export const resizeMethods = Object.keys(resamplers) as [ResizeMethod, ...ResizeMethod[]];

export function resamplerOf(method: ResizeMethod, from: Size, to: Size): Resampler {
  const resampler = resamplers[method];
  return typeof resampler === 'function' ? resampler(from, to) : resampler;
}

export function resized(source: Raster, size: Size, method: ResizeMethod, variant: ResizeSettings = {}): Raster {
  if (Math.max(size.width, size.height) > MAX_RESIZED_SIDE) {
    throw new DataError(
      `would be resized to ${size.width}x${size.height}; the limit for a side is ${grouped(MAX_RESIZED_SIDE)}`,
    );
  }
  if (source.width === size.width && source.height === size.height) return source;
  return resamplerOf(method, source, size).resize(source, size, variant);
}
