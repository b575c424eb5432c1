// The classes of labels that name their own, as detection formats do.
import { DataError } from '../errors.js';
import { counted, some } from '../wording.js';
import { folded, readClassList } from './class-list.js';
import { placesIn } from './class-names.js';
import type { TrueBox } from './truth.js';

export interface Categories {
  classes: string[];
  /** For each class, its index among the labels' own; -1 where the labels lack it. */
  own: number[];
  /** Renumbers boxes from the labels' own order, and leaves out those of other classes. */
  renumber(boxes: readonly TrueBox[]): TrueBox[];
  warnings: string[];
}

/** The labels' own classes in their own order, or in that of the --classes file at `list`. */
export function categoriesOf(names: readonly string[], list: string | undefined, origin: string): Categories {
  if (!list) return { classes: [...names], own: [...names.keys()], renumber: (boxes) => [...boxes], warnings: [] };
  const classes = readClassList(list, new Set(names.map(folded))).map(({ name }) => name);
  const indices = placesIn(classes, names).map((place) => place ?? -1);
  const left = names.filter((_, index) => indices[index] === -1);
  if (left.length === names.length)
    throw new DataError(
      `${origin} has the categories ${some(names, 5)}, and ${list} lists none of them: ${some(classes, 5)}.`,
    );
  const renumber = (boxes: readonly TrueBox[]) =>
    boxes.map((box) => ({ ...box, label: indices[box.label] ?? -1 })).filter(({ label }) => label >= 0);
  const warning = `${list} lacks ${counted(left.length, 'category', 'categories')} of ${origin}, whose objects are left out: ${some(left, 5)}.`;
  return {
    classes,
    own: classes.map((_, place) => indices.indexOf(place)),
    renumber,
    warnings: left.length > 0 ? [warning] : [],
  };
}
