import { DataError } from '../errors.js';
import type { Labelling } from '../labels/labels.js';
import type { Model } from '../models/model.js';
import { grouped } from '../wording.js';

/** How many scores a model gives a sample, where its outputs are those of a classifier. */
export function classCountOf({ outputs }: Model): number | undefined {
  const vectors = outputs.map(({ shape }) => shape?.slice(1).filter((length) => length !== 1));
  return vectors.every((lengths) => lengths && lengths.length <= 1)
    ? (vectors.find((lengths) => lengths!.length === 1)?.[0] ?? undefined)
    : undefined;
}

/** TensorFlow's ImageNet models have one class more, for background. Returns a warning where an error would be too much. */
export function checkClassCount(
  count: number | undefined,
  { classes, unasked }: Pick<Labelling, 'classes' | 'unasked'>,
): string | undefined {
  if (!classes || count === undefined || count === classes.length || (count === 1001 && classes.length === 1000))
    return undefined;
  const mismatch = `the labels have ${grouped(classes.length)} classes, and the model has ${grouped(count)}.`;
  if (unasked) return mismatch;
  throw new DataError([mismatch, "List all of the model's classes, in its order, in a file for --classes."]);
}
