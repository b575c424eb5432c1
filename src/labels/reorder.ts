// --classes for a dataset that is labelled already.
import { DataError, UsageError } from '../errors.js';
import { readClassNames } from './class-list.js';
import { placesIn } from './class-names.js';
import type { AboutLabels } from './format.js';
import type { Truth } from './truth.js';
import { kindOfTruth } from './wanted.js';

type Classes = Pick<AboutLabels, 'classes' | 'classOrigin' | 'categoryIds'>;

/**
 * A list of the dataset's own classes renumbers its truths by name, and so does a list of its bare numbers. A list that
 * moves none of them only gives the numbers other names.
 */
export function reordered(
  { classes: own, categoryIds }: Classes,
  list: string,
): Classes & { renumber?(truth: Truth): Truth } {
  const classes = readClassNames(list);
  const listed = { classes, classOrigin: 'list' } as const;
  const numbers = classes.every((name) => /^\d+$/.test(name)) ? classes.map(Number) : [];
  const places = new Map(own ? placesIn(classes, own).entries() : numbers.map((number, place) => [number, place]));
  if ([...places].every(([label, place = label]) => place === label)) return { ...listed, categoryIds };
  const refusal = new UsageError([
    `--classes ${list} puts the dataset's classes in another order.`,
    'Give --labels too, or repeat the run with --classes.',
  ]);
  if ([...places.values()].includes(undefined)) throw refusal;

  function placeOf(label: number): number {
    const place = places.get(label);
    if (place === undefined) throw new DataError(`the label ${label} is not among the classes of ${list}.`);
    return place;
  }
  const ids = new Map(categoryIds?.map((id, label) => [places.get(label), id]));
  return {
    ...listed,
    categoryIds: categoryIds && classes.map((_, place) => ids.get(place) ?? -1),
    renumber(truth) {
      const moved = kindOfTruth(truth).renumber(truth, placeOf);
      if (!moved) throw refusal;
      return moved;
    },
  };
}
