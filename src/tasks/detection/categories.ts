// From the class that a detector gives to a class of the labels, and to a category id.
import { DataError } from '../../errors.js';
import { nameKey } from '../../labels/class-names.js';
import { sum } from '../../lists.js';
import {
  byPosition,
  byUsualNames,
  type ClassMatching,
  classDecision,
  matchClasses,
  NO_BETTER_ORDER,
  realNames,
  statedMatching,
} from '../classes/matching.js';
import type { Context } from '../task.js';
import { COCO_IDS, COCO_NAMES } from './coco-names.js';

/** What a look through saved detections shows of their category ids. */
export interface SeenIds {
  ids: ReadonlySet<number>;
  /** The id of each detection that lies on a true object, with that object's label. */
  pairs: readonly { id: number; label: number }[];
}

/** What is known of the classes that a detector gives. */
export interface DetectorClasses {
  count?: number;
  /** Where they are category ids, what to add to get the id. */
  idOffset?: number;
  /** The user has said how they are numbered. */
  stated: boolean;
  /** Present for detections that another program has finished, which may number their classes in any way. */
  seen?(): SeenIds;
}

export interface DetectorCategories extends ClassMatching {
  idOf(index: number): number;
  nameOf(index: number): string;
}

/** The names and ids that the model's classes have if they are COCO's: 80 in order, or the ids with their gaps. */
function asCoco({ count, idOffset }: Pick<DetectorClasses, 'count' | 'idOffset'>) {
  if (idOffset === undefined && (count ?? COCO_IDS.length) === COCO_IDS.length)
    return { title: 'COCO', names: COCO_NAMES, ids: COCO_IDS };
  const offset = idOffset ?? { 90: 1, 91: 0 }[count ?? 0];
  if (offset === undefined) return undefined;
  const ids = Array.from({ length: 91 }, (_, index) => index + offset);
  return { title: 'COCO', names: ids.map((id) => COCO_NAMES[COCO_IDS.indexOf(id)] ?? ''), ids };
}

function byId(ids: readonly number[], offset: number): ClassMatching {
  const labels = new Map(ids.map((id, label) => [id, label]));
  const choice = `the model's class${offset ? ` plus ${offset}` : ''} is the category id`;
  return {
    labelOf: (index) => labels.get(index + offset),
    knows: () => true,
    unconfirmed: true,
    decision: classDecision(choice, 'shown', NO_BETTER_ORDER),
  };
}

const countingFrom = (first: number) =>
  byPosition(first, classDecision(`the results count the labels' classes from ${first}`, 'shown', NO_BETTER_ORDER));

/** A detection whose class is none of the labels' is left out. */
function withinLabels(matching: ClassMatching, { classes }: Context): ClassMatching {
  function labelOf(index: number): number | undefined {
    const label = matching.labelOf(index) ?? -1;
    return label >= 0 && label < (classes?.length ?? Number.POSITIVE_INFINITY) ? label : undefined;
  }
  return { ...matching, labelOf };
}

/** Finished detections have category ids, or count from 0 or 1. The objects that they lie on show which. */
function byResults({ ids, pairs }: SeenIds, context: Context): ClassMatching {
  const { classes, categoryIds, model } = context;
  const explains = (matching: ClassMatching) => [...ids].every((id) => matching.labelOf(id) !== undefined);
  const own = categoryIds && byId(categoryIds, 0);
  if (own && explains(own))
    return { ...own, decision: classDecision('matched by category id', 'stated', "COCO's results format") };
  const names = realNames(model?.classes);
  const readings = [
    own,
    byUsualNames(asCoco({ idOffset: 0 }), classes),
    countingFrom(1),
    countingFrom(0),
    names && byUsualNames({ title: 'the model', names }, classes),
  ].flatMap((matching) => (matching ? withinLabels(matching, context) : []));
  const hits = (matching: ClassMatching, without?: ClassMatching) =>
    sum(pairs.map(({ id, label }) => Number(matching.labelOf(id) === label && without?.labelOf(id) !== label)));
  const [best, ...rivals] = readings.sort((a, b) => hits(b) - hits(a) || Number(explains(b)) - Number(explains(a)));
  if (!best) throw new Error('there is always a reading');
  const isClose = (rival: ClassMatching) => hits(rival, best) > 0 && hits(best, rival) <= 2 * hits(rival, best);
  const close = rivals.find((rival) => isClose(rival) && explains(rival) >= explains(best));
  if (!close) return best;
  throw new DataError([
    `the results do not show how their categories are numbered. Two readings fit: ${best.decision?.choice}, or ${close.decision?.choice}.`,
    '--label-offset 0 or 1 says what they count from, and --set detection.classes=id that they are category ids.',
  ]);
}

function match(model: DetectorClasses, context: Context): ClassMatching {
  const { count, idOffset, stated, seen } = model;
  const { classes, categoryIds, labelOffset } = context;
  if (seen && !stated && labelOffset === undefined) return byResults(seen(), context);
  const named = statedMatching({ count, names: stated ? undefined : context.model?.classes }, context);
  if (named) return named;
  // Ids that start at 0 leave no room for a background class.
  if (idOffset !== undefined && categoryIds) return byId(categoryIds, categoryIds.includes(0) ? 0 : idOffset);
  // A few classes that happen to have COCO's names do not make a model of unknown size a COCO model.
  const usual = count !== undefined || (classes?.length ?? 0) > 20 ? asCoco(model) : undefined;
  const asUsual = byUsualNames(usual, classes);
  if (idOffset !== undefined && (!classes || count === undefined)) return asUsual ?? countingFrom(1 - idOffset);
  const highest = categoryIds?.at(-1);
  const hasRoomForIds =
    count !== undefined && count !== classes?.length && (count === highest || count - 1 === highest);
  if (!asUsual && categoryIds && hasRoomForIds) return byId(categoryIds, Number(count === highest));
  return matchClasses({ count, usual }, context);
}

export function categoriesOf(model: DetectorClasses, context: Context): DetectorCategories {
  const matching = withinLabels(match(model, context), context);
  const { labelOf } = matching;
  const { classes, categoryIds } = context;
  const names = model.seen ? undefined : realNames(context.model?.classes);
  const coco = model.count === undefined && !(names ?? classes) ? undefined : asCoco(model);
  function nameOf(index: number): string {
    const known = classes?.[labelOf(index) ?? -1] ?? names?.[index];
    return known || (model.count !== undefined && coco?.names[index]) || `class ${index}`;
  }
  function idOf(index: number): number {
    const label = labelOf(index);
    const stated = categoryIds?.[label ?? -1] ?? -1;
    if (stated !== -1) return stated;
    const isCoco = nameKey(coco?.names[index] ?? '') === nameKey(nameOf(index));
    return (isCoco ? coco?.ids[index] : undefined) ?? (classes && label) ?? index + (model.idOffset ?? 0);
  }
  return { ...matching, idOf, nameOf };
}
