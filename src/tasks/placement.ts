// Where a model's input lies in the source picture.
import type { Decision } from '../decisions.js';
import { DataError } from '../errors.js';
import type { Size } from '../kernels/raster.js';
import { type PointMap, scaledFrom } from '../stages/placement.js';
import { lengthOf } from '../tensor/tensor.js';
import { Counts } from './figures.js';
import { FITS, type Fit } from './fit.js';
import type { Sample } from './task.js';

export type { Fit, Size };

export interface PicturePlacement {
  source: Size;
  input: Size;
  toSource: PointMap;
}

export const sizeText = ({ width, height }: Size): string => `${width}x${height}`;

export const sizeIn = ({ width, height }: { width?: unknown; height?: unknown }): Size | undefined =>
  typeof width === 'number' && typeof height === 'number' ? { width, height } : undefined;

export function inputSizeOf({ input }: Sample): Size | undefined {
  if (!input?.axes.includes('height')) return undefined;
  return { width: lengthOf(input, 'width'), height: lengthOf(input, 'height') };
}

const isToSource = (value: unknown): value is PointMap => Array.isArray(value) && value.length === 4;

/** The placement that the dataset recorded, if it did. */
export function recordedPlacement(sample: Sample): PicturePlacement | undefined {
  const source = sizeIn(sample.facts);
  const input = inputSizeOf(sample);
  const { toSource } = sample.facts;
  return source && input && isToSource(toSource) ? { source, input, toSource } : undefined;
}

export function usualPlacement(source: Size, input: Size, fit: Fit): PicturePlacement {
  if (fit === 'stretched') return { source, input, toSource: scaledFrom(source, input) };
  const ratios = [input.width / source.width, input.height / source.height];
  const ratio = fit === 'cropped in the centre' ? Math.max(...ratios) : Math.min(...ratios);
  const offset = (side: keyof Size) =>
    fit.endsWith('centre') ? -((input[side] - Math.round(source[side] * ratio)) >> 1) / ratio : 0;
  return { source, input, toSource: [1 / ratio, offset('width'), 1 / ratio, offset('height')] };
}

export const unplaceable = ({ name }: Sample): DataError =>
  new DataError([
    `the dataset does not say where the tensor of ${name} lies in its picture, so results cannot be mapped back.`,
    'Repeat the run command with --overwrite, which records that.',
  ]);

/** Without a dataset, the usual fit stands in for its record. It must suit the results as well as any other does. */
export class FitCheck {
  readonly #totals = new Counts<Fit>();
  #pictures = 0;

  constructor(private readonly usual: Fit) {}

  /** `qualityWith` says how well one picture's result suits its labels, from 0 to 1. */
  add(qualityWith: (fit: Fit) => number): void {
    for (const fit of FITS) this.#totals.add(fit, qualityWith(fit));
    this.#pictures++;
  }

  get refusal(): string | undefined {
    const better = FITS.find((fit) => this.#totals.of(fit) > this.#totals.of(this.usual) + 0.02 * this.#pictures);
    return (
      better &&
      `the results suit pictures that were ${better} better than ones that were ${this.usual}, as is usual for this model. Give the prepared dataset with --dataset, which records how they were fitted.`
    );
  }

  get decisions(): Decision[] {
    const source = 'no other fit suits the results better; --dataset would state it';
    return this.#pictures > 0 ? [{ subject: 'pictures', choice: this.usual, evidence: 'shown', source }] : [];
  }
}
