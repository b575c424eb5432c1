import { DataError } from '../errors.js';
import { clamp } from '../tensor/rounding.js';
import { grouped } from '../wording.js';
import { copyIn, kernel, reserve } from './memory.js';
import { MAX_PIXELS, newFrame, type Raster, type Size } from './raster.js';
import * as taps from './taps.js';

/** As numbered in `assembly/resample.ts`. */
const Arithmetic = { opencvFloat: 0, opencvFixed: 1, opencvBlock: 2, pillow: 3 } as const;

/** The taps of a run of outputs, packed for the kernel, and the span of the source that they read. */
interface TapTable {
  entries: Int32Array;
  taps: number;
  start: number;
  length: number;
}

/** Only the part that is cropped is computed, so a thin strip may be this long. */
const MAX_RESIZED_SIDE = 2 ** 24;
const MAX_CACHED_TABLES = 2048;
const cachedTables = new Map<taps.TapRule, Map<string, TapTable>>();

function packTaps(all: taps.Taps[], from: number, asFloats: boolean): TapTable {
  let [start, last, count] = [from, 0, 1];
  for (const { first, weights } of all) {
    start = Math.min(start, clamp(first, 0, from - 1));
    last = Math.max(last, clamp(first + weights.length - 1, 0, from - 1));
    count = Math.max(count, weights.length);
  }
  const entries = new Int32Array(all.length * (count + 2));
  const weightView = asFloats ? new Float32Array(entries.buffer) : entries;
  all.forEach(({ first, weights }, i) => {
    const at = i * (count + 2);
    entries[at] = first - start;
    entries[at + 1] = weights.length;
    for (let tap = 0; tap < weights.length; tap++) weightView[at + 2 + tap] = weights[tap]!;
  });
  return { entries, taps: count, start, length: last - start + 1 };
}

function tapTable(rule: taps.TapRule, from: number, to: number, offset: number, count: number, vertical: boolean) {
  const cache = cachedTables.get(rule) ?? new Map<string, TapTable>();
  cachedTables.set(rule, cache);
  const key = `${from} ${to} ${offset} ${count} ${vertical}`;
  let table = cache.get(key);
  if (!table) {
    const all = Array.from({ length: count }, (_, i) => rule(offset + i, from, to, vertical));
    table = packTaps(all, from, rule === taps.openCvAreaShrinking);
    if (cache.size >= MAX_CACHED_TABLES) cache.clear();
    cache.set(key, table);
  }
  return table;
}

function resampled(source: Raster, size: Size, rule: taps.TapRule, arithmetic: number): Raster {
  return {
    width: size.width,
    height: size.height,
    async read(region) {
      if (region.width * region.height > MAX_PIXELS) {
        throw new DataError(
          `would be resized to ${region.width}x${region.height}; the limit is ${grouped(MAX_PIXELS)} pixels`,
        );
      }
      const x = tapTable(rule, source.width, size.width, region.left, region.width, false);
      const y = tapTable(rule, source.height, size.height, region.top, region.height, true);
      const input = await source.read({ left: x.start, top: y.start, width: x.length, height: y.length });
      const padded = Math.ceil(region.width / 4) * 4;
      const frame = newFrame(region, padded * 4);
      const scratch = reserve((y.taps + 6) * (padded * 16 + 4) + y.length * 8);
      const job = Int32Array.of(
        ...[input.address, input.stride, input.width, input.height],
        ...[copyIn(x.entries), x.taps, copyIn(y.entries), y.taps],
        ...[frame.address, frame.width, frame.height, scratch],
        (source.width * source.height) / (size.width * size.height),
      );
      kernel('resample')(arithmetic, copyIn(job));
      return frame;
    },
  };
}

const openCvLinear = (source: Raster, size: Size) => resampled(source, size, taps.openCvLinear, Arithmetic.opencvFixed);

function openCvArea(source: Raster, size: Size): Raster {
  if (size.width > source.width || size.height > source.height) {
    return resampled(source, size, taps.openCvAreaGrowing, Arithmetic.opencvFixed);
  }
  // Halving rounds ties up, unlike other whole factors, and is exactly what the linear kernel computes.
  if (source.width === 2 * size.width && source.height === 2 * size.height) return openCvLinear(source, size);
  return taps.isWholeFactor(source.width, size.width) && taps.isWholeFactor(source.height, size.height)
    ? resampled(source, size, taps.openCvBlock, Arithmetic.opencvBlock)
    : resampled(source, size, taps.openCvAreaShrinking, Arithmetic.opencvFloat);
}

/** Pillow rounds between its two passes, so their order changes bytes. */
function isVerticalFirst(from: Size, to: Size, version: number): boolean {
  const shrinking = from.height - to.height;
  return shrinking > 0 && (version < 13 ? from.height > 100 * from.width : shrinking > 2 * (from.width - to.width));
}

function pillow(rule: taps.TapRule) {
  return (source: Raster, size: Size, version: number): Raster => {
    const input = isVerticalFirst(source, size, version)
      ? resampled(source, { width: source.width, height: size.height }, rule, Arithmetic.pillow)
      : source;
    return resampled(input, size, rule, Arithmetic.pillow);
  };
}

const nearest = (rule: taps.TapRule) => (source: Raster, size: Size) =>
  resampled(source, size, rule, Arithmetic.pillow);

const resamplers = {
  'opencv-linear': openCvLinear,
  'opencv-area': openCvArea,
  'opencv-nearest': nearest(taps.openCvNearest),
  'pillow-nearest': nearest(taps.pillowNearest),
  'pillow-bilinear': pillow(taps.pillowBilinear),
  'pillow-bicubic': pillow(taps.pillowBicubic),
  'pillow-lanczos': pillow(taps.pillowLanczos),
};

export type ResizeMethod = keyof typeof resamplers;
export const resizeMethods = Object.keys(resamplers) as [ResizeMethod, ...ResizeMethod[]];

export function resized(source: Raster, size: Size, method: ResizeMethod, pillowVersion = 12): Raster {
  if (Math.max(size.width, size.height) > MAX_RESIZED_SIDE) {
    throw new DataError(
      `would be resized to ${size.width}x${size.height}; the limit for a side is ${grouped(MAX_RESIZED_SIDE)}`,
    );
  }
  return source.width === size.width && source.height === size.height
    ? source
    : resamplers[method](source, size, pillowVersion);
}
