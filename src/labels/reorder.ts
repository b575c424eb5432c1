// --classes for a dataset that is labelled already.
import { UsageError } from '../errors.js';
import { folded, readClassNames } from './class-list.js';
import type { AboutLabels } from './format.js';
import type { Truth } from './truth.js';

type Classes = Pick<AboutLabels, 'classes' | 'categoryIds'>;

/**
 * A list of the dataset's own classes renumbers its truths by name. A list that moves none of them only gives the
 * numbers other names.
 */
export function reordered(
  { classes: own = [], categoryIds }: Classes,
  list: string,
): Classes & { renumber?(truth: Truth): Truth } {
  const classes = readClassNames(list);
  const keys = classes.map(folded);
  // Names may repeat, as "crane" does in ImageNet, so they are looked up only where the order differs.
  const places = own.map(folded).map((key, index) => (keys[index] === key ? index : keys.indexOf(key)));
  if (places.every((place, index) => place < 0 || place === index)) return { classes };
  const refusal = new UsageError([
    `--classes ${list} puts the dataset's classes in another order.`,
    'Give --labels too, or repeat the run with --classes.',
  ]);
  const origins = classes.map((_, place) => places.indexOf(place));
  if (classes.length !== own.length || origins.includes(-1)) throw refusal;
  const moved = <T extends { label: number }>(each: T): T => ({ ...each, label: places[each.label] ?? each.label });
  return {
    classes,
    categoryIds: categoryIds && origins.map((index) => categoryIds[index] ?? -1),
    renumber(truth) {
      if (truth.kind === 'mask') throw refusal;
      if (truth.kind === 'boxes') return { ...truth, boxes: truth.boxes.map(moved) };
      return truth.kind === 'class' ? moved(truth) : truth;
    },
  };
}
