// Gives sources their truths, and says how their samples get theirs.

import { resolve } from 'node:path';
import { DataError } from '../errors.js';
import type { WrittenLabel } from '../formats/written-labels.js';
import { counted, some } from '../wording.js';
import { readClassNames } from './class-list.js';
import type { AboutLabels, ClassOrigin, LabelOptions, LabelSet, Subject } from './format.js';
import { validationNumber } from './imagenet.js';
import { type Hints, meaningOf } from './meaning.js';
import { LABEL_KEYWORDS, readLabels } from './read.js';
import { labelSetOf } from './rows.js';
import { type Sample, type SampleTruths, type SavedLabelling, sampleTruths } from './samples.js';
import type { Truth } from './truth.js';
import { kindWantedBy, taskWanting } from './wanted.js';

export { readClassNames } from './class-list.js';
export type { AboutLabels, LabelOptions } from './format.js';
export type { Sample, SampleTruths, SavedLabelling } from './samples.js';

export interface Labelling extends AboutLabels {
  /** Where the labels came from, for the summary. It is empty where there are none. */
  origin: string;
  /** The labels were not asked for, so a model that is no such classifier is no error. */
  unasked?: boolean;
  /** Whether the samples' truths depend on more than their sources' truths. */
  perSample: boolean;
  saved: SavedLabelling;
  /** `samples` is walked only if the sources have labels written inside, to learn all of their classes first. */
  forSamples(samples: () => Iterable<Pick<Sample, 'written'>>): SampleTruths;
}

export interface LabelContext {
  /** The sources before any selection, which decide the classes. */
  all: readonly Subject[];
  /** Whether a source may be cut into several samples, so that the labels may be the samples'. */
  cut: boolean;
  /** The place inside each source that the reader takes labels from. */
  inside?: string;
  /** What the containers say of the labels that they give. */
  container?: { origin: string; names?: string[] };
}

function classOriginOf({ labels, classes }: LabelOptions): ClassOrigin | undefined {
  if (classes) return 'list';
  return labels === 'folders' ? 'folders' : undefined;
}

function aboutOf({ kind, classes, categoryIds, warnings }: AboutLabels, options: LabelOptions): AboutLabels {
  return { kind, classes, classOrigin: classOriginOf(options), categoryIds, warnings };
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

function containerLabels({ all, container }: LabelContext, hints: Hints): LabelSet | undefined {
  if (!container) return undefined;
  const rows = all.map(({ name, written }) => ({ name, label: written, line: 0 }));
  const set = labelSetOf(rows, container.origin, { ...hints, all, names: container.names });
  return { ...set, advice: 'Give --labels none to go on without labels.' };
}

/** Sets the `truth` of each source. A source that the labels do not cover is an error. */
export function labelSources(sources: readonly Subject[], options: LabelOptions, context: LabelContext): Labelling {
  const { all, cut, inside } = context;
  const { labelColumn, task } = options;
  const wanted = kindWantedBy(task);
  const classes = options.classes && resolve(options.classes);
  const own = options.labels === undefined ? containerLabels(context, { classes: options.classes, wanted }) : undefined;
  const unasked = !options.labels && !own && !classes && !task && sources.every(({ name }) => validationNumber(name));
  const path = unasked ? 'imagenet' : (options.labels ?? 'none');
  const set = path === 'none' ? own : readLabels(path, options, all);
  if (!set) {
    const about = aboutOf(
      { classes: options.classes ? readClassNames(options.classes) : undefined, warnings: [] },
      options,
    );
    return labellingOf(inside ?? '', { about, classes, task, inside });
  }

  const about = aboutOf(set, options);
  const labels = LABEL_KEYWORDS.includes(path) ? path : resolve(path);
  const ofSamples = () => labellingOf(set.origin, { about, labels, classes, labelColumn, task }, set);
  if (set.inOrder) {
    if (cut) return ofSamples();
    throw new DataError(
      `${path} holds labels and no names, so it does not say which file has which. Put the file's name before each label.`,
    );
  }
  for (const source of sources) source.truth = set.truthOf(source);
  const lacking = sources.filter(({ truth }) => !truth).map(({ name }) => name);
  if (lacking.length === 0) return { ...labellingOf(set.origin, { about, classes, task }), unasked };
  if (cut && set.names().some((name) => /_\d{6,}(\.\w+)?$/.test(name))) return ofSamples();
  throw unlabelledError(set, context.container && own ? context.container.origin : path, lacking, sources.length);
}

/** For sources whose truths are the events that they hold themselves. */
export function withEvents({ saved }: Labelling, origin: string): Labelling {
  return labellingOf(origin, { ...saved, about: { ...saved.about, kind: 'events' }, inside: origin });
}

/** Settles the classes by all the labels inside a stack, so that taking some of its samples does not renumber them. */
export function knowingAll({ saved, origin }: Labelling, labels: readonly WrittenLabel[]): Labelling {
  const { kind } = meaningOf(labels, origin, { classes: saved.classes, wanted: kindWantedBy(saved.task) });
  if (kind === 'values') return labellingOf(origin, { ...saved, task: taskWanting(kind) });
  return labellingOf(origin, {
    ...saved,
    distinct: [...new Map(labels.map((label) => [String(label), label])).values()],
  });
}

/** The labelling of sources that already have their truths, as `merge` finds them. */
export function restoreLabelling(saved: SavedLabelling, sources: readonly Subject[]): Labelling {
  return labellingOf('', saved, saved.labels ? readLabels(saved.labels, saved, sources) : undefined);
}

/** Every sample that the labels list, in their order. A prepared dataset stands for its val_map. */
export function listLabels(options: LabelOptions & { labels: string }): AboutLabels & {
  samples: { name: string; truth: Truth }[];
} {
  const set = readLabels(options.labels, options, []);
  if (set.inOrder) throw new DataError(`${options.labels} needs a name and a label on each line.`);
  const samples = set.names().map((name) => {
    const truth = set.truthOf({ name });
    if (!truth)
      throw new DataError(`${options.labels} needs a name and a label on each line, and ${name} has no label.`);
    return { name, truth };
  });
  return { ...aboutOf(set, options), samples };
}
