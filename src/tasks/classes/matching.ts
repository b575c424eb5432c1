// Which of the labels' classes a model means by each of its own. Every task starts from this.
import type { Decision } from '../../decisions.js';
import { DataError } from '../../errors.js';
import { placesIn } from '../../labels/class-names.js';
import { IMAGENET_CLASSES, imagenetNames, withoutWordNetIds } from '../../labels/imagenet.js';
import { counted, grouped, some } from '../../wording.js';
import type { Context } from '../task.js';

export interface ClassMatching {
  /** Undefined where the labels do not have the model's class. */
  labelOf(index: number): number | undefined;
  /** Whether the model can give this class of the labels. Only those that it can are scored. */
  knows(label: number): boolean;
  /** What is subtracted from the model's index to get a label, where they are matched by position. */
  offset?: number;
  /** Nothing vouches for the match, so it stands only if the results show no better one. */
  unconfirmed?: boolean;
  /** Absent where the labels are simply the model's indices. */
  decision?: Decision;
}

/** The classes of a well-known dataset, which a model of that size has unless it says otherwise. */
export interface UsualClasses {
  title: string;
  names: readonly string[];
}

export interface ModelClasses {
  /** Absent where the model gives only its choice. */
  count?: number;
  /** The model's own list. */
  names?: readonly string[];
  usual?: UsualClasses;
  /** How many background classes come before the others. */
  background?: number;
}

const isPlaceholder = (name: string, index: number) =>
  name === String(index) || /^((class|label)[ _]?\d+|\?+|n\/a|)$/i.test(name);

export const realNames = (names: readonly string[] | undefined) => (names?.every(isPlaceholder) ? undefined : names);

export const classDecision = (choice: string, evidence: Decision['evidence'], source: string): Decision => ({
  subject: 'classes',
  choice,
  evidence,
  source,
});

export const NO_BETTER_ORDER = 'no other order fits the results better';
const OWN_LIST = classDecision('matched by name', 'stated', "the model's own list");

export function byPosition(offset: number, decision?: Decision): ClassMatching {
  return {
    labelOf: (index) => index - offset,
    knows: () => true,
    offset,
    unconfirmed: decision?.evidence !== 'stated',
    decision,
  };
}

function byTable(labels: readonly (number | undefined)[], decision: Decision): ClassMatching {
  const known = new Set(labels);
  const unconfirmed = decision.evidence !== 'stated';
  return { labelOf: (index) => labels[index], knows: (label) => known.has(label), unconfirmed, decision };
}

const positionText = (offset: number) =>
  offset === 0
    ? 'matched by position'
    : `a label is the model's class ${offset > 0 ? 'minus' : 'plus'} ${Math.abs(offset)}`;

/** Undefined unless most of the labels' classes are among the usual ones, or all of those among the labels'. */
export function byUsualNames(usual: UsualClasses | undefined, classes: readonly string[] | undefined) {
  if (!usual || !classes) return undefined;
  const labels = placesIn(classes, usual.names);
  const found = new Set(labels.filter((label) => label !== undefined)).size;
  if (found * 2 <= Math.min(classes.length, usual.names.length)) return undefined;
  return byTable(labels, classDecision(`matched by name, as ${usual.title}'s`, 'shown', NO_BETTER_ORDER));
}

/** Whole numbers are a model's indices, unless they are folders' names or could only be names in its list. */
function byNumbersAsNames(names: readonly string[], { classOrigin, highestLabel = 0, model }: Context) {
  const labels = names.map((name) => (/^\d+$/.test(name) ? Number(name) : undefined));
  if (model?.answersByName && !labels.includes(undefined)) return byTable(labels, OWN_LIST);
  const isListed = labels.includes(highestLabel);
  const areNames =
    classOrigin === 'folders' ? isListed || !labels.includes(undefined) : isListed && highestLabel >= names.length;
  return areNames ? byTable(labels, OWN_LIST) : undefined;
}

/** What states that the labels' classes are in the model's order. */
function orderStatedBy({ classes, classOrigin }: Context): string | undefined {
  if (classOrigin === 'list') return '--classes';
  const isImagenet = classes?.length === IMAGENET_CLASSES && classes.join() === imagenetNames().join();
  return isImagenet ? "ImageNet's own order" : undefined;
}

/** `stated` is the match in the stated order, where there is one and the counts allow it. */
function byOwnNames(names: readonly string[], classes: readonly string[], stated: ClassMatching | undefined) {
  const labels = placesIn(withoutWordNetIds(classes), withoutWordNetIds(names));
  const found = new Set(labels.filter((label) => label !== undefined)).size;
  if (found === classes.length) return byTable(labels, OWN_LIST);
  // Among the many spellings of ImageNet's classes, a few are taken for a namesake.
  const moved = labels.filter((label, index) => label !== undefined && label !== stated?.labelOf(index)).length;
  if (stated && moved * 100 <= found) return stated;
  if (found > 0) return byTable(labels, OWN_LIST);
  if (!realNames(classes)) return undefined;
  throw new DataError([
    `the labels have classes that the model lacks: ${some(classes, 5)}. The model's are ${some(names, 5)}.`,
    "If they are the same classes under other names, list the labels' names in the model's order in a file for --classes.",
  ]);
}

/** The match that the user or the names state, if any. It throws where both sides have names and share none. */
export function statedMatching(model: ModelClasses, context: Context): ClassMatching | undefined {
  const { classes, labelOffset } = context;
  if (labelOffset !== undefined)
    return byPosition(labelOffset, classDecision(positionText(labelOffset), 'stated', '--label-offset'));
  const names = realNames(model.names);
  if (!names) return undefined;
  if (!classes) return byNumbersAsNames(names, context);
  return byOwnNames(names, classes, inStatedOrder({ ...model, count: model.count ?? names.length }, context));
}

function inStatedOrder({ count, background = 0 }: ModelClasses, context: Context): ClassMatching | undefined {
  const source = orderStatedBy(context);
  if (!source || (count !== undefined && count - background !== context.classes?.length)) return undefined;
  return byPosition(background, classDecision(positionText(0), 'stated', source));
}

/** Throws where nothing says which class is which, and the counts differ. */
export function matchClasses(model: ModelClasses, context: Context): ClassMatching {
  const { count, usual, background = 0 } = model;
  const { classes } = context;
  const matching =
    statedMatching(model, context) ??
    (count === undefined ? undefined : inStatedOrder(model, context)) ??
    byUsualNames(usual, classes) ??
    inStatedOrder(model, context);
  if (matching) return matching;
  if (!classes) return byPosition(background);
  if (count === undefined || count - background === classes.length)
    return byPosition(background, classDecision("matched in the labels' order", 'shown', NO_BETTER_ORDER));
  throw new DataError([
    `the labels have ${counted(classes.length, 'class', 'classes')}, and the model has ${grouped(count)}, which it does not name. The labels' are ${some(classes)}.`,
    "List all of the model's classes, in its order, in a file for --classes. If the labels' are its first classes, --label-offset 0 says so. If it gives embeddings, give --task embedding.",
  ]);
}
