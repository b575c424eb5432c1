// Resampling one plane of numbers in floating point: for 16-bit pictures, and for antialiasing after normalising.
import { clamp, roundHalfAway, roundHalfEven } from '../tensor/rounding.js';
import { bytesAt } from './memory.js';
import { newFrame, type Raster, rasterOf, type Size, whole } from './raster.js';
import { areaCase, checkResizedPixels, isPillowVerticalFirst, type ResizeMethod } from './resample.js';
import * as taps from './taps.js';

const { fround } = Math;

export interface Plane extends Size {
  values: Float64Array;
}

/**
 * How a weighted value is added to a sum. After the first tap, torch's AVX builds take four taps at a time and round
 * each product. They add the remaining taps with fused multiply-adds, which round only once.
 */
type Arithmetic = 'float64' | 'float32' | 'torch';

/** Resamples along one axis. `backwards` says of a column whether its taps are added from the last. */
function along(
  plane: Plane,
  to: number,
  vertical: boolean,
  rule: taps.TapRule,
  arithmetic: Arithmetic,
  backwards = (_column: number) => false,
): Plane {
  const { width, height, values } = plane;
  const size = vertical ? { width, height: to } : { width: to, height };
  const [from, lines] = vertical ? [height, width] : [width, height];
  const [step, lineStep] = vertical ? [width, 1] : [1, width];
  const made = new Float64Array(size.width * size.height);
  for (let index = 0; index < to; index++) {
    const given = rule(index, from, to, vertical);
    const weights = Float64Array.from(given.weights, (weight) => (arithmetic === 'float64' ? weight : fround(weight)));
    const places = Int32Array.from(weights, (_, tap) => clamp(given.first + tap, 0, from - 1) * step);
    const lastRounded = arithmetic === 'torch' ? (weights.length - 1) & ~3 : weights.length;
    for (let line = 0; line < lines; line++) {
      const reversed = backwards(line);
      let sum = 0;
      for (let i = 0; i < weights.length; i++) {
        const tap = reversed ? weights.length - 1 - i : i;
        const term = values[line * lineStep + places[tap]!]! * weights[tap]!;
        if (arithmetic === 'float64') sum += term;
        else sum = fround(sum + (i > lastRounded ? term : fround(term)));
      }
      made[vertical ? index * width + line : line * to + index] = sum;
    }
  }
  return { ...size, values: made };
}

const inBothAxes = (plane: Plane, { width, height }: Size, rule: taps.TapRule, arithmetic: Arithmetic): Plane =>
  along(along(plane, width, false, rule, arithmetic), height, true, rule, arithmetic);

const mapped = (plane: Plane, map: (value: number) => number): Plane => ({ ...plane, values: plane.values.map(map) });

/** torch's `interpolate` with `antialias=True`, on float32. */
export const antialiased = (plane: Plane, size: Size, rule = taps.bilinearInFloat32): Plane =>
  inBothAxes(plane, size, rule, 'torch');

type DeepResampler = (plane: Plane, size: Size, pillowVersion?: number) => Plane;

const openCv =
  (rule: taps.TapRule): DeepResampler =>
  (plane, size) =>
    inBothAxes(plane, size, rule, 'float32');

const area: DeepResampler = (plane, size) => {
  const way = areaCase(plane, size);
  if (way === 'growing' || way === 'shrinking')
    return openCv(way === 'growing' ? taps.openCvAreaGrowing : taps.openCvAreaShrinking)(plane, size);
  const factor = fround((size.width * size.height) / (plane.width * plane.height));
  const sums = inBothAxes(plane, size, taps.openCvBlock, 'float64');
  return mapped(sums, (sum) => (way === 'halving' ? (sum + 2) >> 2 : fround(fround(sum) * factor)));
};

const pillowLevel = (value: number) => clamp(roundHalfAway(value), 0, 0xffff);

const pillow =
  (rule: taps.TapRule): DeepResampler =>
  (plane, size, version) => {
    const pass = (input: Plane, vertical: boolean) =>
      mapped(along(input, vertical ? size.height : size.width, vertical, rule, 'float64'), pillowLevel);
    const first = isPillowVerticalFirst(plane, size, version);
    return pass(pass(plane, first), !first);
  };

/** torchvision rounds its float result for every integer type but uint16, which it truncates. */
const torch =
  (rule: taps.TapRule): DeepResampler =>
  (plane, size) =>
    mapped(antialiased(plane, size, rule), Math.trunc);

const deepResamplers: Record<ResizeMethod, DeepResampler> = {
  'opencv-linear': (plane, size) =>
    (areaCase(plane, size) === 'halving' ? area : openCv(taps.openCvLinear))(plane, size),
  'opencv-area': area,
  'opencv-nearest': openCv(taps.openCvNearest),
  'opencv-cubic': (plane, { width, height }) => {
    const across = along(plane, width, false, taps.openCvCubic, 'float32');
    return along(across, height, true, taps.openCvCubic, 'float32', (column) => column < (width & ~7));
  },
  // On 16 bits, Pillow works out each position afresh.
  'pillow-nearest': openCv((index, from, to) => ({ first: Math.trunc((index + 0.5) * (from / to)), weights: [1] })),
  'pillow-bilinear': pillow(taps.bilinear),
  'pillow-bicubic': pillow(taps.bicubic),
  'pillow-lanczos': pillow(taps.lanczos),
  'torch-bilinear': torch(taps.bilinearInFloat32),
  'torch-bicubic': torch(taps.bicubicInFloat32),
};

const wordsAt = (address: number, length: number) => new Uint32Array(bytesAt(address, 0).buffer, address, length);

/** Resizes a raster whose every pixel is one 16-bit value, as the library does a grey picture. */
export function resizedDeep(source: Raster, size: Size, method: ResizeMethod, pillowVersion?: number): Raster {
  if (source.width === size.width && source.height === size.height) return source;
  checkResizedPixels({ width: Math.max(size.width, source.width), height: Math.max(size.height, source.height) });
  return {
    ...size,
    async read(region) {
      const { address, stride, width, height } = await source.read(whole(source));
      const values = new Float64Array(width * height);
      for (let y = 0; y < height; y++)
        values.set(
          wordsAt(address + y * stride, width).map((word) => word & 0xffff),
          y * width,
        );
      const made = deepResamplers[method]({ width, height, values }, size, pillowVersion);
      const frame = newFrame(size);
      wordsAt(frame.address, made.values.length).set(
        made.values.map((value) => clamp(roundHalfEven(value), 0, 0xffff)),
      );
      return rasterOf(frame).read(region);
    },
  };
}
