// How a classifier's outputs line up with the classes of the labels.
import { DataError } from '../errors.js';
import { IMAGENET_CLASSES, imagenetNames } from '../labels/imagenet.js';
import type { Model } from '../models/model.js';
import { grouped } from '../wording.js';

/** 1 for TensorFlow's ImageNet models, which put a background class first, unless the labels already count it. */
export const backgroundOffset = (count: number | undefined, highestLabel = 0): number =>
  count === IMAGENET_CLASSES + 1 && highestLabel < IMAGENET_CLASSES ? 1 : 0;

/** How many scores a model gives a sample, where its outputs are those of a classifier. */
export function classCountOf({ outputs }: Model): number | undefined {
  const vectors = outputs.map(({ shape }) => shape?.slice(1).filter((length) => length !== 1));
  if (!vectors.every((lengths) => lengths && lengths.length <= 1)) return undefined;
  return vectors.find((lengths) => lengths?.length === 1)?.[0] ?? undefined;
}

/** Throws where the labels list other classes than the model has. Labels that were not asked for get a warning. */
export function checkClassCount(
  count: number | undefined,
  { classes, unasked }: { classes?: readonly string[]; unasked?: boolean },
): string | undefined {
  if (!classes || count === undefined) return undefined;
  if (count - backgroundOffset(count, classes.length - 1) === classes.length) return undefined;
  const mismatch = `the labels have ${grouped(classes.length)} classes, and the model has ${grouped(count)}.`;
  if (unasked) return mismatch;
  throw new DataError([mismatch, "List all of the model's classes, in its order, in a file for --classes."]);
}

/** The stated names or, for a model with as many classes as ImageNet, ImageNet's. */
export function classNames(stated: readonly string[] | undefined, count: number | undefined): readonly string[] {
  return stated ?? (count === IMAGENET_CLASSES + backgroundOffset(count) ? imagenetNames() : []);
}

/** Names a label for a reader, as in "goldfish (1)". */
export function classNamer(stated: readonly string[] | undefined, count?: number): (label: number) => string {
  const names = classNames(stated, count);
  return (label) => {
    if (Number.isNaN(label)) return 'no class';
    const name = names[label];
    return name === undefined ? `class ${label}` : `${name.split(',')[0]} (${label})`;
  };
}
