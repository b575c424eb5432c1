// Where a model's input lies in the source picture.
import { DataError } from '../errors.js';
import type { Size } from '../kernels/raster.js';
import { type PointMap, scaledFrom } from '../stages/placement.js';
import { lengthOf } from '../tensor/tensor.js';
import type { Sample } from './task.js';

export type { Size };

export interface Placement {
  source: Size;
  input: Size;
  toSource: PointMap;
}

/** How a family of models usually gets its pictures. */
export type Fit = 'stretched' | 'letterboxed at the top left' | 'letterboxed in the centre';

const sizeText = ({ width, height }: Size): string => `${width}x${height}`;

export const sizeIn = ({ width, height }: { width?: unknown; height?: unknown }): Size | undefined =>
  typeof width === 'number' && typeof height === 'number' ? { width, height } : undefined;

export function inputSizeOf({ input }: Sample): Size | undefined {
  if (!input?.axes.includes('height')) return undefined;
  return { width: lengthOf(input, 'width'), height: lengthOf(input, 'height') };
}

const isToSource = (value: unknown): value is PointMap => Array.isArray(value) && value.length === 4;

/** The placement that the dataset recorded, if it did. */
export function recordedPlacement(sample: Sample): Placement | undefined {
  const [source, input, { toSource }] = [sizeIn(sample.facts), inputSizeOf(sample), sample.facts];
  return source && input && isToSource(toSource) ? { source, input, toSource } : undefined;
}

export function usualPlacement(source: Size, input: Size, fit: Fit): Placement {
  if (fit === 'stretched') return { source, input, toSource: scaledFrom(source, input) };
  const ratio = Math.min(input.width / source.width, input.height / source.height);
  const offset = (side: keyof Size) =>
    fit === 'letterboxed in the centre' ? -((input[side] - Math.round(source[side] * ratio)) >> 1) / ratio : 0;
  return { source, input, toSource: [1 / ratio, offset('width'), 1 / ratio, offset('height')] };
}

export const unplaceable = ({ name }: Sample): DataError =>
  new DataError([
    `the dataset does not say where the tensor of ${name} lies in its picture, so results cannot be mapped back.`,
    'Repeat the run command with --overwrite, which records that.',
  ]);

/** Throws where the labels were made for a picture of another size. */
export function checkLabelSize(sample: Sample, labelled: Size | undefined, what: string): void {
  const actual = sizeIn(sample.facts);
  if (!actual || !labelled || sizeText(actual) === sizeText(labelled)) return;
  const turned = actual.width === labelled.height && actual.height === labelled.width;
  throw new DataError([
    `${sample.name} is ${sizeText(actual)}, and ${what} ${sizeText(labelled)}.`,
    turned
      ? 'One of them follows the EXIF orientation. Prepare again with --set decode-image.upright=true or =false.'
      : 'Use the pictures that the labels were made for.',
  ]);
}
