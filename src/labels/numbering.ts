// From the names or numbers of classes, as labels write them, to the indices that a model gives.
import { DataError, suggest } from '../errors.js';
import { compareBytewise } from '../formats/folder.js';
import { isInteger, isWordNetId, numberIn } from '../formats/tables/cells.js';
import { some } from '../wording.js';
import { folded, readClassList } from './class-list.js';
import { placesIn } from './class-names.js';
import { imagenetIds, imagenetNames } from './imagenet.js';

export interface Numbering {
  /** The name of each class, where their order is known. */
  classes?: string[];
  /** An error's message is worded to follow the place of the label. */
  indexOf(label: string): number;
  /** How the order was settled, for the summary. */
  how?: string;
}

export interface Ordering {
  /** The path of a list of the classes. */
  classes?: string;
  /** Folders sort by their bytes, as in torchvision. A table's words match in any case, since people type them. */
  caseMatters?: boolean;
}

/** 1, 1.0 and +1 are one label, and so are 0.1 and the float32 nearest to it. */
function keyOf(label: string): string {
  const number = numberIn(label);
  if (number === undefined) return folded(label);
  return String(Number.isInteger(number) ? number : Math.fround(number));
}

function asIndex(label: string): number {
  const value = numberIn(label) ?? Number.NaN;
  if (isInteger(label) && value >= 0 && value < 2 ** 31) return value;
  throw new DataError([
    `the label "${label}" is not a whole number from 0.`,
    "If the labels are classes, list them in the model's order in a file for --classes. If they are values to predict, give --task regression.",
  ]);
}

function byClassList(path: string, labels: readonly string[]): Numbering {
  const listed = readClassList(path, new Set(labels.map(folded)));
  const classes = listed.map(({ name }) => name);
  const indices = new Map<string, number[]>();
  for (const [index, { id = '', name }] of listed.entries()) {
    for (const key of new Set([id, name].filter(Boolean).map(keyOf)))
      indices.set(key, [...(indices.get(key) ?? []), index]);
  }
  // Whole numbers are either all names or all indices. A mixture would give two classes one index.
  const wholes = labels.filter(isInteger);
  const areNames =
    wholes.every((label) => indices.has(keyOf(label))) ||
    listed.every(({ id = '', name }) => isInteger(id) || numberIn(name) !== undefined);
  const fromOne = wholes.length > 0 && wholes.every((label) => Number(keyOf(label)) > 0);

  const spelledOtherwise = new Map(placesIn(classes, labels).map((place, index) => [labels[index], place]));

  const indexOf = (label: string) => {
    const value = Number(keyOf(label));
    const alike = indices.get(keyOf(label)) ?? [];
    const exact = alike.filter((index) => classes[index] === label);
    const named = [exact, alike].find((each) => each.length > 0) ?? [spelledOtherwise.get(label)];
    const [index, other] = isInteger(label) && !areNames ? [value] : named;
    if (other !== undefined)
      throw new DataError(`${path} lists "${label}" twice, as class ${index} and class ${other}.`);
    if (index !== undefined && index >= 0 && index < classes.length) return index;
    throw new DataError([
      `it has the label "${label}", which is not among the ${classes.length} classes of ${path}.`,
      index === undefined && classes.length <= 30 ? suggest(label, classes) : '',
      index === classes.length && fromOne
        ? `The labels look 1-based. Put each class's label before its name, as in "1 ${classes[0]}".`
        : '',
      index !== undefined && index < 0 ? `Put each class's label before its name, as in "${label} ${classes[0]}".` : '',
    ]);
  };
  return { classes, indexOf, how: `in the order of ${path}` };
}

/** Numbers the classes by a list that is known to hold every label. */
function inOrderOf(classes: string[], how: string, keys = classes, key = (label: string) => label): Numbering {
  const indices = new Map(keys.map((label, index) => [key(label), index]));
  const indexOf = (label: string) => {
    const index = indices.get(key(label));
    if (index === undefined) throw new DataError(`the label "${label}" is not among ${some(classes, 10)}.`);
    return index;
  };
  return { classes, indexOf, how };
}

function byWordNetId(labels: readonly string[], origin: string): Numbering | undefined {
  if (!labels.some(isWordNetId)) return undefined;
  const ids = imagenetIds();
  const known = new Set(ids);
  const strangers = labels.filter((label) => !known.has(folded(label)));
  if (strangers.length === 0) return inOrderOf(imagenetNames(), "with ImageNet's own indices", ids, folded);
  if (strangers.length * 2 > labels.length || strangers.every(isWordNetId)) return undefined;
  throw new DataError(
    `${origin} has ImageNet's WordNet ids as classes, and also "${strangers[0]}". Remove it, or fix the order with --classes.`,
  );
}

function inSortedOrder(labels: readonly string[], caseMatters = false): Numbering {
  // Single letters are classes such as handwritten characters or chess pieces, where the case counts.
  const key = (label: string) => (caseMatters || label.length === 1 ? label : folded(label));
  const spellings = new Map(labels.toReversed().map((label) => [key(label), label]));
  const classes = [...spellings].sort(([a], [b]) => compareBytewise(a, b)).map(([, label]) => label);
  return inOrderOf(classes, `in sorted order: ${some(classes, 5)} (--classes gives another)`, classes, key);
}

/** `counts` says how often each label occurs. */
export function numbering(counts: ReadonlyMap<string, number>, origin: string, ordering: Ordering): Numbering {
  const labels = [...counts.keys()];
  if (ordering.classes) return byClassList(ordering.classes, labels);
  // A stray word among numbers is a mistake, not a reason to take the numbers for names.
  let lead = 0;
  for (const [label, count] of counts) lead += /^[+-]?[\d.,]+(e[+-]?\d+)?$/i.test(label) ? count : -count;
  if (ordering.caseMatters ? labels.every((label) => isInteger(label) && !label.startsWith('-')) : lead >= 0)
    return { indexOf: asIndex };
  return byWordNetId(labels, origin) ?? inSortedOrder(labels, ordering.caseMatters);
}
