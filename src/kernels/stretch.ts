// Bilinear stretching of float32 planes, as torch's interpolate and OpenCV's resize do it.

import { integerRange } from '../tensor/dtype.js';
import { clamp } from '../tensor/rounding.js';
import { forChannel } from '../tensor/tensor.js';
import { scratchSingles } from './floats.js';
import { copyIn, kernel, reserve } from './memory.js';
import { type ClippedLevels, clipping, type QuantizeOptions } from './quantize.js';
import type { Size } from './raster.js';
import type { Taps } from './taps.js';

const { fround } = Math;

/** A place is a float32 in both libraries, and how it is rounded shows in the fifth decimal of the result. */
const places = {
  torch: (index: number, from: number, to: number) => fround(fround(fround(from / to) * (index + 0.5)) - 0.5),
  opencv: (index: number, from: number, to: number) => fround((index + 0.5) * (1 / (to / from)) - 0.5),
};

export interface Stretch {
  /** In kernel memory, one plane after another. */
  planes: Float32Array;
  from: Size;
  to: Size;
  like: keyof typeof places;
}

const areaOf = ({ width, height }: Size) => width * height;
const planeCount = ({ planes, from }: Stretch) => planes.length / areaOf(from);

export function stretchTaps(like: Stretch['like'], index: number, from: number, to: number): Taps {
  const place = clamp(places[like](index, from, to), 0, from - 1);
  const first = Math.floor(place);
  return { first, weights: [1 - (place - first), place - first] };
}

/** The address of a table with two source indices for each output position, and then two weights for each. */
function tableOf(from: number, to: number, like: Stretch['like']): number {
  const indices = new Int32Array(to * 4);
  const weights = new Float32Array(indices.buffer, to * 8);
  for (let index = 0, at = 0; index < to; index++, at += 2) {
    const taps = stretchTaps(like, index, from, to);
    indices[at] = taps.first;
    indices[at + 1] = Math.min(taps.first + 1, from - 1);
    weights[at] = taps.weights[0]!;
    weights[at + 1] = taps.weights[1]!;
  }
  return copyIn(indices);
}

/** Gives a function that runs a kernel on one plane, with its target and any further arguments. */
function kernelFor(name: string, { planes, from, to, like }: Stretch) {
  const across = tableOf(from.width, to.width, like);
  const down = tableOf(from.height, to.height, like);
  const scratch = reserve((to.width + 16) * 12);
  return (plane: number, ...more: number[]) => {
    const source = planes.byteOffset + plane * areaOf(from) * 4;
    return kernel(name)(source, from.width, across, to.width, down, to.height, scratch, ...more);
  };
}

export function stretched(stretch: Stretch): Float32Array {
  const run = kernelFor('stretchPlane', stretch);
  const area = areaOf(stretch.to);
  const count = planeCount(stretch);
  const values = scratchSingles(count * area);
  for (let plane = 0; plane < count; plane++) run(plane, values.byteOffset + plane * area * 4);
  return values;
}

/** Well within an int16, whatever the zero point. */
const MAX_STEPS = 30000;

/**
 * The levels that quantising the stretched planes gives, with no floats stored in between.
 * Undefined where the rounding or a value is one that the kernel leaves to the separate stages.
 */
export function stretchedLevels(
  stretch: Stretch,
  { dtype, scale, zeroPoint, rounding }: QuantizeOptions,
): ClippedLevels | undefined {
  if (rounding !== 'half-even' && rounding !== 'toward-zero') return undefined;
  const { byteOffset, length } = stretch.planes;
  if (!(kernel('greatestMagnitude')(byteOffset, length) / fround(Math.min(...scale)) < MAX_STEPS)) return undefined;
  const run = kernelFor('stretchToLevels', stretch);
  const area = areaOf(stretch.to);
  const count = planeCount(stretch);
  const [min, max] = integerRange(dtype);
  return clipping(count * area, min, max, (target, results) => {
    let clipped = 0;
    for (let plane = 0; plane < count; plane++) {
      const terms = [forChannel(scale, plane), forChannel(zeroPoint, plane), Number(rounding === 'toward-zero')];
      clipped += run(plane, target + plane * area, ...terms, min, max, results);
    }
    return clipped;
  });
}
