// Gives sources their truths, and says how their samples get theirs.

import { resolve } from 'node:path';
import { DataError } from '../errors.js';
import type { WrittenLabel } from '../formats/written-labels.js';
import { counted, some } from '../wording.js';
import { readClassNames } from './class-list.js';
import { type FieldTable, fieldLabels } from './fields.js';
import type { AboutLabels, LabelOptions, LabelSet, Subject } from './format.js';
import { validationNumber } from './imagenet.js';
import { meaningOf } from './meaning.js';
import { readLabels } from './read.js';
import { type SampleTruths, type SavedLabelling, sampleTruths, type WrittenSample } from './samples.js';
import { type LabelSpec, type ListedLabels, placeOf } from './spec.js';
import type { Truth } from './truth.js';
import { kindWantedBy, taskWanting } from './wanted.js';

export { readClassNames } from './class-list.js';
export type { AboutLabels, LabelOptions } from './format.js';
export type { SampleTruths, SavedLabelling } from './samples.js';

export interface Labelling extends AboutLabels {
  /** Where the labels came from, for the summary. It is empty where there are none. */
  origin: string;
  /** The labels were not asked for, so a model that is no such classifier is no error. */
  unasked?: boolean;
  /** Whether the samples' truths depend on more than their sources' truths. */
  perSample: boolean;
  saved: SavedLabelling;
  /** `samples` is walked only if the sources have labels written inside, to learn all of their classes first. */
  forSamples(samples: () => Iterable<Pick<WrittenSample, 'written'>>): SampleTruths;
}

export interface LabelContext {
  /** The sources before any selection, which decide the classes. */
  all: readonly Subject[];
  /** Whether a source may be cut into several samples, so that the labels may be the samples'. */
  cut: boolean;
  /** What the input itself says of its sources. */
  own?: FieldTable;
}

/** The options about labels, with --labels parsed. It is absent where it was not given. */
export interface LabelChoice extends Omit<LabelOptions, 'labels'> {
  labels?: LabelSpec;
}

export interface LabelledSources<Item extends Subject> {
  sources: Item[];
  labelling: Labelling;
}

function aboutOf({ kind, classes, categoryIds, decisions, warnings }: AboutLabels, choice: LabelChoice): AboutLabels {
  const byFolders = choice.labels?.kind === 'keyword' && choice.labels.path === 'folders' ? 'folders' : undefined;
  return { kind, classes, classOrigin: choice.classes ? 'list' : byFolders, categoryIds, decisions, warnings };
}

function labellingOf(origin: string, saved: SavedLabelling, ofSamples?: LabelSet): Labelling {
  const { about, inside, classes } = saved;
  return {
    ...about,
    origin,
    perSample:
      Boolean(ofSamples || inside || (classes && (about.kind ?? 'events') === 'events')) || about.kind === 'mask',
    saved,
    forSamples: (samples) => sampleTruths(saved, ofSamples, samples),
  };
}

function unlabelledError(set: LabelSet, path: string, lacking: readonly string[], total: number): DataError {
  const listed = set.names().filter(Boolean);
  if (lacking.length < total || listed.length === 0)
    return new DataError([
      `${path} has no label for ${counted(lacking.length, 'sample')}: ${some(lacking)}.`,
      set.advice ?? 'Take only the labelled ones with --select.',
    ]);
  return new DataError([
    `${path} has no label for ${counted(total, 'sample')}: ${some(lacking)}.`,
    `Its names match no sample: it lists ${some(listed)}.`,
    set.advice ?? '',
  ]);
}

interface OpenedLabels {
  set?: LabelSet;
  /** What to call them in an error. */
  name: string;
  unasked?: boolean;
  warnings?: string[];
}

/** Without --labels, they are those of the input itself, or ImageNet's for its validation pictures. */
function openLabels(sources: readonly Subject[], choice: LabelChoice, { all, own }: LabelContext): OpenedLabels {
  const { labels, classes, labelColumn, task } = choice;
  if (labels) return 'path' in labels ? { set: readLabels(labels, choice, all), name: labels.path } : { name: '' };
  const { set, candidates = [] } = own
    ? fieldLabels(own, { all, classes, labelColumn, wanted: kindWantedBy(task) })
    : {};
  const name = own?.origin ?? '';
  if (set) return { set: { ...set, advice: 'Give --labels none to go on without labels.' }, name };
  if (!classes && !task && sources.every((source) => validationNumber(source.name)))
    return { set: readLabels({ kind: 'keyword', path: 'imagenet' }, choice, all), name: 'imagenet', unasked: true };
  const warning = `${name}: the labels could be in ${candidates.join(' or ')}, so none are taken. Name one with --label-column.`;
  return { name, warnings: candidates.length > 0 ? [warning] : [] };
}

/** The sources with their truths. A source that the labels do not cover is an error. */
export function labelSources<Item extends Subject>(
  sources: Item[],
  choice: LabelChoice,
  context: LabelContext,
): LabelledSources<Item> {
  const { labelColumn, task } = choice;
  kindWantedBy(task);
  const classes = choice.classes && resolve(choice.classes);
  const { set, name, unasked, warnings = [] } = openLabels(sources, choice, context);
  if (!set) {
    const about = aboutOf({ classes: choice.classes ? readClassNames(choice.classes) : undefined, warnings }, choice);
    const inside = placeOf(choice.labels);
    return { sources, labelling: labellingOf(inside ?? '', { about, classes, task, inside }) };
  }

  const about = aboutOf(set, choice);
  const ofSamples = () => labellingOf(set.origin, { about, labels: resolve(name), classes, labelColumn, task }, set);
  if (set.inOrder) {
    if (context.cut) return { sources, labelling: ofSamples() };
    throw new DataError(
      `${name} holds labels and no names, so it does not say which file has which. Put the file's name before each label.`,
    );
  }
  const labelled = sources.map((source) => ({ ...source, truth: set.truthOf(source) }));
  const lacking = labelled.filter(({ truth }) => !truth).map((source) => source.name);
  if (lacking.length === 0)
    return { sources: labelled, labelling: { ...labellingOf(set.origin, { about, classes, task }), unasked } };
  const namesSamples =
    context.cut && choice.labels?.kind === 'file' && set.names().some((each) => /_\d{6,}(\.\w+)?$/.test(each));
  if (namesSamples) return { sources: labelled, labelling: ofSamples() };
  throw unlabelledError(set, name, lacking, sources.length);
}

/** For sources whose truths are the events that they hold themselves. */
export function withEvents({ saved }: Labelling, origin: string): Labelling {
  return labellingOf(origin, { ...saved, about: { ...saved.about, kind: 'events' }, inside: origin });
}

/** Settles the classes by all the labels inside a stack, so that taking some of its samples does not renumber them. */
export function knowingAll({ saved, origin }: Labelling, labels: readonly WrittenLabel[]): Labelling {
  const { kind } = meaningOf(labels, origin, { classes: saved.classes, wanted: kindWantedBy(saved.task) });
  if (kind !== 'class') return labellingOf(origin, { ...saved, task: taskWanting(kind) });
  return labellingOf(origin, {
    ...saved,
    distinct: [...new Map(labels.map((label) => [String(label), label])).values()],
  });
}

/** The labelling of sources that already have their truths, as `merge` finds them. */
export function restoreLabelling(saved: SavedLabelling, sources: readonly Subject[]): Labelling {
  return labellingOf(
    '',
    saved,
    saved.labels ? readLabels({ kind: 'file', path: saved.labels }, saved, sources) : undefined,
  );
}

/** Every sample that the labels list, in their order. A prepared dataset stands for its val_map. */
export function listLabels(
  labels: ListedLabels,
  options: Omit<LabelOptions, 'labels'> = {},
): AboutLabels & {
  samples: { name: string; truth: Truth }[];
} {
  const set = readLabels(labels, options, []);
  if (set.inOrder) throw new DataError(`${labels.path} needs a name and a label on each line.`);
  const samples = set.names().map((name) => {
    const truth = set.truthOf({ name });
    if (!truth) throw new DataError(`${labels.path} needs a name and a label on each line, and ${name} has no label.`);
    return { name, truth };
  });
  return { ...aboutOf(set, { ...options, labels }), samples };
}
