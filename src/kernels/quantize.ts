import { DataError } from '../errors.js';
import type { NumberArray } from '../tensor/dtype.js';
import { clamp } from '../tensor/rounding.js';
import type { Quantization } from '../tensor/tensor.js';
import { residentFloats } from './floats.js';
import { bytesAt, copyIn, kernel, reserve } from './memory.js';

/** As numbered in `assembly/signal/quantize.ts`. */
export const ROUNDINGS = ['half-even', 'half-away', 'toward-zero', 'floor', 'truncate-sum'] as const;
export type Rounding = (typeof ROUNDINGS)[number];

export interface QuantizeOptions extends Quantization {
  dtype: 'int8' | 'uint8';
  rounding: Rounding;
}

const NOT_A_NUMBER = -32768;

const levelsAt = (address: number, length: number) => new Int16Array(bytesAt(address, 0).buffer, address, length);

/**
 * The levels before they are clipped to a type, as a view of kernel memory. `channels` has the scale and zero point of
 * each, and they take turns after `run` values.
 */
export function toLevels(
  values: NumberArray,
  channels: readonly { scale: number; zeroPoint: number }[],
  run: number,
  rounding: Rounding,
): Int16Array {
  const source = residentFloats(values).byteOffset;
  const target = reserve(values.length * 2);
  const together = run === 1 || channels.length === 1;
  const patterns = (together ? [channels] : channels.map((channel) => [channel])).map((group) => {
    const lanes = [group, group, group, group].flat();
    const scales = copyIn(new Float32Array(lanes.map(({ scale }) => scale)));
    return [scales, copyIn(new Int32Array(lanes.map(({ zeroPoint }) => zeroPoint))), lanes.length];
  });
  const step = together ? values.length : run;
  for (let at = 0, turn = 0; at < values.length; at += step, turn++) {
    const pattern = patterns[turn % patterns.length]!;
    kernel('toLevels')(source + at * 4, step, ...pattern, ROUNDINGS.indexOf(rounding), target + at * 2);
  }
  return levelsAt(target, values.length);
}

export interface ClippedLevels {
  /** A view of kernel memory. */
  bytes: Uint8Array;
  /** How many levels were changed. */
  clipped: number;
  lowest: number;
  highest: number;
}

const NO_EXTREMES = new Int16Array(16).fill(32767, 0, 8).fill(-32768, 8);

/** `clip` runs kernels that write `count` bytes at `target` and keep the extremes at `results`. It returns their count. */
export function clipping(
  count: number,
  min: number,
  max: number,
  clip: (target: number, results: number) => number,
): ClippedLevels {
  const target = reserve(count);
  const results = copyIn(NO_EXTREMES);
  const clipped = clip(target, results);
  const least = Math.min(...levelsAt(results, 8));
  const greatest = Math.max(...levelsAt(results + 16, 8));
  if (least === NOT_A_NUMBER) throw new DataError('holds NaN, which cannot be quantised.');
  return { bytes: bytesAt(target, count), clipped, lowest: clamp(least, min, max), highest: clamp(greatest, min, max) };
}

export const clipLevels = ({ byteOffset, length }: Int16Array, min: number, max: number): ClippedLevels =>
  clipping(length, min, max, (target, results) => kernel('clipLevels')(byteOffset, length, min, max, target, results));
