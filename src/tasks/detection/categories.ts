// From the class that a detector gives to a class of the labels, and to a category id.
import { DataError } from '../../errors.js';
import { counted, some } from '../../wording.js';
import type { Context } from '../task.js';
import { COCO_IDS, COCO_NAMES, nameKey } from './coco-names.js';

/** What is known of the classes that the model gives. */
export interface ModelClasses {
  count?: number;
  /** Where they are category ids, what to add to get the id. */
  idOffset?: number;
  /** Those ids start at 0, and not at 1. */
  fromZero?: boolean;
  /** The user has said how they are numbered. */
  stated: boolean;
}

export interface Categories {
  /** How they were matched, for the summary. */
  how: string;
  /** Undefined where the labels do not have the class. */
  labelOf(index: number): number | undefined;
  idOf(index: number): number;
  nameOf(index: number): string;
  /** Whether the model can give this class of the labels. Only those that it can are scored. */
  knows(label: number): boolean;
}

type Names = readonly (string | undefined)[];

const isPlaceholder = (name: string | undefined) => !name || /^((class|label)[ _]?)?\d+$|^(\?+|n\/a)$/i.test(name);
const realNames = (names: Names | undefined) => (names?.some((name) => !isPlaceholder(name)) ? names : undefined);

/** The names and ids that the model's classes have if they are COCO's: 80 in order, or the ids with their gaps. */
function asCoco({ count, idOffset }: ModelClasses): { names: Names; ids: readonly number[] } | undefined {
  if (idOffset === undefined && (count ?? COCO_IDS.length) === COCO_IDS.length)
    return { names: COCO_NAMES, ids: COCO_IDS };
  const offset = idOffset ?? { 90: 1, 91: 0 }[count ?? 0];
  if (offset === undefined) return undefined;
  const ids = Array.from({ length: 91 }, (_, index) => index + offset);
  return { names: ids.map((id) => COCO_NAMES[COCO_IDS.indexOf(id)]), ids };
}

type Matching = Pick<Categories, 'how' | 'labelOf'> & Partial<Pick<Categories, 'knows'>>;

/** Undefined unless one side's names are all among the other's. */
function byName(names: Names, classes: readonly string[], how: string): Matching | undefined {
  const labels = new Map(classes.map((name, label) => [nameKey(name), label]));
  const table = names.map((name) => (name === undefined ? undefined : labels.get(nameKey(name))));
  const found = new Set(table.filter((label) => label !== undefined));
  const named = names.filter((name) => !isPlaceholder(name) && !/background/i.test(String(name)));
  if (found.size === 0 || found.size < Math.min(labels.size, named.length)) return undefined;
  return { how, labelOf: (index) => table[index], knows: (label) => found.has(label) };
}

function byId(ids: readonly number[], offset: number): Matching {
  const labels = new Map(ids.map((id, label) => [id, label]));
  return {
    how: `the model's class${offset ? ` plus ${offset}` : ''} is the category id`,
    labelOf: (index) => labels.get(index + offset),
  };
}

function byPosition(classes: number | undefined, offset = 0): Matching {
  const labelOf = (index: number) =>
    index >= offset && index - offset < (classes ?? Number.POSITIVE_INFINITY) ? index - offset : undefined;
  return { how: `the model's class${offset ? ` minus ${offset}` : ''} counts the labels' classes from 0`, labelOf };
}

function match(model: ModelClasses, { classes, categoryIds, labelOffset, model: file }: Context): Matching {
  const { count, idOffset, fromZero, stated } = model;
  if (labelOffset !== undefined) return byPosition(classes?.length, labelOffset);
  const [own, theirs] = [stated ? undefined : realNames(file?.classes), realNames(classes) && classes];
  const named = own && theirs && byName(own, theirs, 'matched by name');
  if (named) return named;
  if (own && theirs) {
    const keys = new Set(own.map((name) => nameKey(name ?? '')));
    const strangers = theirs.filter((name) => !keys.has(nameKey(name)));
    if (own.length === theirs.length && strangers.length * 2 <= theirs.length) return byPosition(theirs.length);
    throw new DataError([
      `the labels have categories that the model lacks: ${some(strangers, 5)}. The model's are ${some(own.filter((name) => !isPlaceholder(name)).map(String), 5)}.`,
      'If they are the same classes in the same order, give --label-offset 0.',
    ]);
  }
  // Ids that start at 0 leave no room for a background class.
  if (idOffset !== undefined && categoryIds) return byId(categoryIds, categoryIds.includes(0) ? 0 : idOffset);
  // A few classes that happen to have COCO's names do not make a model of unknown size a COCO model.
  const coco = count !== undefined || (classes?.length ?? 0) > 20 ? asCoco(model) : undefined;
  const assumed =
    coco && theirs && byName(coco.names, theirs, "matched by name, taking the model's classes for COCO's");
  if (assumed) return assumed;
  if (!classes || count === undefined)
    return byPosition(classes?.length, idOffset === undefined || fromZero ? 0 : 1 - idOffset);
  if (count === classes.length) return byPosition(count);
  const highest = categoryIds?.at(-1);
  if (categoryIds && (count === highest || count - 1 === highest)) return byId(categoryIds, Number(count === highest));
  throw new DataError([
    `the labels have ${counted(classes.length, 'category', 'categories')} (${some(classes)}), and the model has ${counted(count, 'class', 'classes')}.`,
    "If they are the model's first classes, in its order, give --label-offset 0.",
  ]);
}

export function categoriesOf(model: ModelClasses, context: Context): Categories {
  const { how, labelOf, knows = () => true } = match(model, context);
  const { classes, categoryIds } = context;
  const names = realNames(context.model?.classes);
  const coco = model.count === undefined && !(names ?? classes) ? undefined : asCoco(model);
  function nameOf(index: number): string {
    const label = labelOf(index);
    const known = (label === undefined ? undefined : classes?.[label]) ?? names?.[index];
    return known ?? (model.count === undefined ? undefined : coco?.names[index]) ?? `class ${index}`;
  }
  const isCoco = (index: number) => nameKey(coco?.names[index] ?? '') === nameKey(nameOf(index));
  function idOf(index: number): number {
    const label = labelOf(index);
    const stated = label === undefined ? undefined : categoryIds?.[label];
    return (
      (stated === -1 ? undefined : stated) ??
      (isCoco(index) ? coco?.ids[index] : undefined) ??
      index + (model.idOffset ?? 0)
    );
  }
  return { how, labelOf, idOf, nameOf, knows };
}
