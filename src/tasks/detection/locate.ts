// From a head's own coordinates to the source picture's pixels.
import { DataError } from '../../errors.js';
import { type PointMap, UNMOVED } from '../../stages/placement.js';
import {
  type Fit,
  inputSizeOf,
  type PicturePlacement,
  recordedPlacement,
  type Size,
  sizeIn,
  unplaceable,
  usualPlacement,
} from '../placement.js';
import type { Sample } from '../task.js';
import { type Box, clipped } from './boxes.js';
import type { Decoded } from './heads/head.js';

/** A negative scale mirrors, so the box's far edge becomes its near one. */
const mapped = ([x, y, width, height]: Box, [scaleX, offsetX, scaleY, offsetY]: PointMap): Box => [
  (scaleX < 0 ? x + width : x) * scaleX + offsetX,
  (scaleY < 0 ? y + height : y) * scaleY + offsetY,
  width * Math.abs(scaleX),
  height * Math.abs(scaleY),
];

export interface Located {
  /** Absent only for detections that came in source pixels, with labels that state no size. */
  size?: Size;
  /** Whether the head's usual fit stood in for a dataset's record. */
  assumed: boolean;
  toSource(box: Box): Box;
}

function toSourceFrom(units: Decoded['units'], { source, input, toSource }: PicturePlacement): (box: Box) => Box {
  if (units === 'input') return (box) => mapped(box, toSource);
  const whole = mapped([0, 0, input.width, input.height], toSource);
  const [x, y, width, height] = units === 'content' ? clipped(whole, source) : whole;
  const [scaleX, , scaleY] = toSource;
  const across = scaleX < 0 ? ([-width, x + width] as const) : ([width, x] as const);
  const down = scaleY < 0 ? ([-height, y + height] as const) : ([height, y] as const);
  return (box) => mapped(box, [...across, ...down]);
}

/** `exact` is false where the boxes are only counted, so that a dataset with no record of its geometry will do. */
export function locate(sample: Sample, units: Decoded['units'], fit: Fit, exact: boolean): Located {
  const labelled = sample.truth?.kind === 'boxes' ? sizeIn(sample.truth) : undefined;
  if (units === 'source') return { size: sizeIn(sample.facts) ?? labelled, assumed: false, toSource: (box) => box };
  const recorded = recordedPlacement(sample);
  if (recorded) return { size: recorded.source, assumed: false, toSource: toSourceFrom(units, recorded) };
  const input = inputSizeOf(sample) ?? (units !== 'input' && fit === 'stretched' ? labelled : undefined);
  if (!exact) {
    const size = input ?? { width: 1, height: 1 };
    return { size, assumed: false, toSource: toSourceFrom(units, { source: size, input: size, toSource: UNMOVED }) };
  }
  if (sizeIn(sample.facts)) throw unplaceable(sample);
  if (!labelled || !input) {
    throw new DataError([
      `the boxes of ${sample.name} cannot be mapped back to its picture without the dataset that the model was given.`,
      'Give that with --dataset.',
    ]);
  }
  // Fractions of the picture itself are the same however it was fitted.
  const assumed = inputSizeOf(sample) !== undefined && units !== 'content';
  return { size: labelled, assumed, toSource: toSourceFrom(units, usualPlacement(labelled, input, fit)) };
}
