// The classes of a model that gives one to each sample or pixel. There, a class that the labels lack is a wrong answer.
import { DataError } from '../../errors.js';
import type { AboutLabels } from '../../labels/format.js';
import { IMAGENET_CLASSES, imagenetNames } from '../../labels/imagenet.js';
import type { Model } from '../../models/model.js';
import { counted, some } from '../../wording.js';
import type { Context } from '../task.js';
import { type ClassMatching, type ModelClasses, matchClasses } from './matching.js';

export interface ClassChoices extends ClassMatching {
  /** The label for a class of the model. One that the labels lack gets a number after theirs. */
  choiceOf(index: number): number;
  nameOf(label: number): string | undefined;
}

/** TensorFlow's ImageNet models put a background class first. The labels may count it too. */
function modelClassesOf(count: number | undefined, { model, classes, highestLabel = 0 }: Context): ModelClasses {
  const hasBackground = count === IMAGENET_CLASSES + 1;
  const padded = (names: readonly string[]) =>
    hasBackground && names.length === IMAGENET_CLASSES ? ['background', ...names] : names;
  const names = model?.classes && padded(model.classes);
  const isCounted = Math.max(highestLabel + 1, classes?.length ?? 0) > IMAGENET_CLASSES;
  return {
    count,
    names: count === undefined || names?.length === count ? names : undefined,
    usual:
      hasBackground || count === IMAGENET_CLASSES ? { title: 'ImageNet', names: padded(imagenetNames()) } : undefined,
    background: Number(hasBackground && !isCounted),
  };
}

/** `count` is absent where the model gives only its choice. */
export function choicesOf(count: number | undefined, context: Context): ClassChoices {
  const model = modelClassesOf(count, context);
  const matching = matchClasses(model, context);
  const { labelOf, offset } = matching;
  const ownNames = model.names ?? model.usual?.names ?? [];
  const labels = ownNames.map((_, index) => labelOf(index));
  let next = labels.reduce<number>(
    (most, label = 0) => Math.max(most, label + 1),
    context.classes?.length ?? (context.highestLabel ?? 0) + 1,
  );
  const choices = labels.map((label) => label ?? next++);
  const names = new Map(choices.map((choice, index) => [choice, ownNames[index]]));
  return {
    ...matching,
    choiceOf: (index) => (offset === undefined ? (choices[index] ?? Number.NaN) : index - offset),
    nameOf: (label) => context.classes?.[label] ?? names.get(label),
  };
}

/** Names a label for a reader, as in "goldfish (1)". */
export function labelText(label: number, name: string | undefined): string {
  if (Number.isNaN(label)) return 'no class';
  return name === undefined ? `class ${label}` : `${name.split(',')[0]} (${label})`;
}

/** The warning for what was not scored, where `amount` is such as "12 samples". */
export const leftOutWarning = (names: readonly string[], amount: string): string =>
  `the model lacks ${counted(names.length, 'class', 'classes')} of the labels (${some(names, 5)}), so the figures leave out ${amount}.`;

/** How many scores a model gives a sample, where its outputs are those of a classifier. */
function classCountOf({ outputs }: Model): number | undefined {
  const vectors = outputs.map(({ shape }) => shape?.slice(1).filter((length) => length !== 1));
  if (!vectors.every((lengths) => lengths && lengths.length <= 1)) return undefined;
  return vectors.find((lengths) => lengths?.length === 1)?.[0] ?? undefined;
}

/**
 * Before anything is written, throws where a classifier's classes cannot be matched to the labels'. Returns a warning
 * where those labels were not asked for, or where a harness could not use their numbers as they are.
 */
export function checkClasses(
  model: Model,
  labels: AboutLabels & { unasked?: boolean },
  task = 'classification',
  labelOffset?: number,
) {
  if (task !== 'classification' || (labels.kind ?? 'class') !== 'class') return undefined;
  const count = classCountOf(model);
  if (count === undefined || !labels.classes) return undefined;
  try {
    const { offset, labelOf } = choicesOf(count, { ...labels, labelOffset, model });
    const isSameOrder = (first: number) => labels.classes?.every((_, label) => labelOf(first + label) === label);
    if (offset !== undefined || isSameOrder(0) || isSameOrder(1)) return undefined;
    return "the map numbers the classes otherwise than the model does. verify and score match them by name. For another program, list the model's classes in a file for --classes.";
  } catch (error) {
    if (!labels.unasked || !(error instanceof DataError)) throw error;
    return `the pictures have ImageNet's labels, and the model has ${counted(count, 'class', 'classes')}.`;
  }
}

/** Names the labels for a reader. A model of ImageNet's size names bare numbers. */
export function labelNamer(classes: readonly string[] | undefined, count?: number): (label: number) => string {
  const names = classes ?? (count === IMAGENET_CLASSES || count === IMAGENET_CLASSES + 1 ? imagenetNames() : []);
  return (label) => labelText(label, names[label]);
}
