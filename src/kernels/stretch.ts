// Bilinear stretching of float32 planes, as torch's interpolate and OpenCV's resize do it.
import { clamp } from '../tensor/rounding.js';
import { forChannel, type Quantization } from '../tensor/tensor.js';
import { bytesAt, copyIn, kernel, reserve } from './memory.js';
import type { Rounding } from './quantize.js';
import type { Size } from './raster.js';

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

/** The address of a table with two source indices for each output position, and then two weights for each. */
function tableOf(from: number, to: number, like: Stretch['like']): number {
  const indices = new Int32Array(to * 4);
  const weights = new Float32Array(indices.buffer, to * 8);
  for (let index = 0, at = 0; index < to; index++, at += 2) {
    const place = clamp(places[like](index, from, to), 0, from - 1);
    const fraction = place - Math.floor(place);
    indices[at] = place;
    indices[at + 1] = Math.min(place + 1, from - 1);
    weights[at] = 1 - fraction;
    weights[at + 1] = fraction;
  }
  return copyIn(indices);
}

/** Runs a kernel on each plane. Its results have `size` bytes each, and `more` gives its further arguments. */
function eachPlane(
  { planes, from, to, like }: Stretch,
  name: string,
  size: number,
  more = (_plane: number): number[] => [],
) {
  const [before, after] = [from.width * from.height, to.width * to.height];
  const count = planes.length / before;
  const [across, down] = [tableOf(from.width, to.width, like), tableOf(from.height, to.height, like)];
  const [scratch, address] = [reserve((to.width + 16) * 8), reserve(count * after * size)];
  for (let plane = 0; plane < count; plane++) {
    const [source, target] = [planes.byteOffset + plane * before * 4, address + plane * after * size];
    kernel(name)(source, from.width, across, to.width, down, to.height, scratch, target, ...more(plane));
  }
  return [bytesAt(address, 0).buffer, address, count * after] as const;
}

export const stretched = (stretch: Stretch): Float32Array => new Float32Array(...eachPlane(stretch, 'stretchPlane', 4));

/** Well within an int16, whatever the zero point. */
const MAX_STEPS = 30000;

/**
 * The levels that quantising the stretched planes gives before they are clipped, with no floats stored in between.
 * Undefined where the rounding or a value is one that the kernel leaves to the separate stages.
 */
export function stretchedLevels(
  stretch: Stretch,
  { scale, zeroPoint, rounding }: Quantization & { rounding: Rounding },
): Int16Array | undefined {
  if (rounding !== 'half-even' && rounding !== 'toward-zero') return undefined;
  const { byteOffset, length } = stretch.planes;
  if (!(kernel('greatestMagnitude')(byteOffset, length) / fround(Math.min(...scale)) < MAX_STEPS)) return undefined;
  const terms = (plane: number) => [
    forChannel(scale, plane),
    forChannel(zeroPoint, plane),
    Number(rounding === 'toward-zero'),
  ];
  return new Int16Array(...eachPlane(stretch, 'stretchToLevels', 2, terms));
}
