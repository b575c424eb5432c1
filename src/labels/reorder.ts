// --classes for a dataset that is labelled already.
import { UsageError } from '../errors.js';
import { readClassNames } from './class-list.js';
import { placesIn } from './class-names.js';
import type { AboutLabels } from './format.js';
import type { Truth } from './truth.js';
import { kindOfTruth } from './wanted.js';

type Classes = Pick<AboutLabels, 'classes' | 'classOrigin' | 'categoryIds'>;

/**
 * A list of the dataset's own classes renumbers its truths by name. A list that moves none of them only gives the
 * numbers other names.
 */
export function reordered(
  { classes: own = [], categoryIds }: Classes,
  list: string,
): Classes & { renumber?(truth: Truth): Truth } {
  const classes = readClassNames(list);
  const places = placesIn(classes, own).map((place) => place ?? -1);
  if (places.every((place, index) => place < 0 || place === index)) return { classes, classOrigin: 'list' };
  const refusal = new UsageError([
    `--classes ${list} puts the dataset's classes in another order.`,
    'Give --labels too, or repeat the run with --classes.',
  ]);
  const origins = classes.map((_, place) => places.indexOf(place));
  if (places.includes(-1)) throw refusal;
  return {
    classes,
    classOrigin: 'list',
    categoryIds: categoryIds && origins.map((index) => categoryIds[index] ?? -1),
    renumber(truth) {
      const moved = kindOfTruth(truth).renumber(truth, (label) => places[label] ?? label);
      if (!moved) throw refusal;
      return moved;
    },
  };
}
