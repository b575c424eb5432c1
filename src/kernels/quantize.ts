import { DataError } from '../errors.js';
import type { NumberArray } from '../tensor/dtype.js';
import { clamp } from '../tensor/rounding.js';
import { residentFloats } from './floats.js';
import { bytesAt, copyIn, kernel, reserve } from './memory.js';

/** As numbered in `assembly/signal/quantize.ts`. */
export const ROUNDINGS = ['half-even', 'half-away', 'toward-zero', 'floor', 'truncate-sum'] as const;
export type Rounding = (typeof ROUNDINGS)[number];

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
  const [source, target] = [residentFloats(values).byteOffset, reserve(values.length * 2)];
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

/** The bytes are a view of kernel memory. */
export function clipLevels(levels: Int16Array, min: number, max: number) {
  const [target, results] = [reserve(levels.length), reserve(32)];
  const clipped = kernel('clipLevels')(levels.byteOffset, levels.length, min, max, target, results);
  const [least, greatest] = [Math.min(...levelsAt(results, 8)), Math.max(...levelsAt(results + 16, 8))];
  if (least === NOT_A_NUMBER) throw new DataError('holds NaN, which cannot be quantised.');
  return {
    bytes: bytesAt(target, levels.length),
    clipped,
    lowest: clamp(least, min, max),
    highest: clamp(greatest, min, max),
  };
}
