// The samples that `score` expects results for: those of a dataset, or those that a label file lists.
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { attemptSync, DataError, UsageError } from '../../errors.js';
import { isFolder } from '../../formats/text.js';
import { type LabelOptions, listLabels } from '../../labels/labels.js';
import { type ListedLabels, parseLabels, placeOf } from '../../labels/spec.js';
import { classOf } from '../../labels/truth.js';
import { itemAt } from '../../lists.js';
import type { Model } from '../../models/model.js';
import { type Labelled, openLabelled, sampleOf } from '../../results/labelled.js';
import type { ResultsNote } from '../../results/saving.js';
import { readManifest } from '../../store/records.js';
import { noteOf } from '../../store/user-files.js';
import type { Context, Expected, Sample } from '../../tasks/task.js';
import { isKnown } from '../../tensor/tensor.js';

export interface ExpectedOptions extends LabelOptions {
  /** The prepared dataset that the device was given, where `labels` is not that dataset. */
  dataset?: string;
  subset?: string;
  emit?: string;
  /** Only the first so many samples were run. */
  limit?: number;
}

export interface ExpectedSamples {
  samples: Expected[];
  context: Context;
  warnings: string[];
  dataset?: { labelled: Labelled; output: string };
}

/** What `verify --save-results` remembered of a folder, if its dataset is still there. */
export function readOrigin(results: string): Partial<ResultsNote> {
  const note: Partial<ResultsNote> = (isFolder(results) && noteOf(results)) || {};
  if (!note.dataset || !readManifest(note.dataset)) return {};
  return { ...note, model: note.model && existsSync(note.model) ? note.model : undefined };
}

function subsetWithMap(path: string) {
  const subsets = existsSync(path) ? Object.entries(readManifest(dirname(path))?.subsets ?? {}) : [];
  return subsets.map(([subset, record]) => ({ subset, record })).find(({ record }) => record.map === basename(path));
}

/** A dataset stands for its labels, and so does its map where that holds names only. */
function datasetAt(labels: string): { folder: string; subset?: string } | undefined {
  if (isFolder(labels)) return readManifest(labels) && { folder: labels };
  const { subset, record } = subsetWithMap(labels) ?? {};
  return record?.truth || record?.namesOnly ? { folder: dirname(labels), subset } : undefined;
}

async function fromDataset(folder: string, options: ExpectedOptions): Promise<ExpectedSamples> {
  const labelled = await openLabelled(folder, options);
  const { data, context, warnings } = labelled;
  const output = options.emit ?? itemAt(data.record.outputs, 0);
  const samples = Array.from(labelled.samples(), (record) => ({
    ...sampleOf(data, record, output),
    file: data.fileOf(record, output).file,
  }));
  return { samples, context, warnings, dataset: { labelled, output } };
}

/** A picture model's input, taking the channels to be its shortest axis. */
function inputOf(model: Model | undefined): Sample['input'] {
  const shape = model?.inputs[0]?.shape?.slice(1);
  if (shape?.length !== 3 || !isKnown(shape)) return undefined;
  return {
    shape,
    axes: shape[0] === Math.min(...shape) ? ['channel', 'height', 'width'] : ['height', 'width', 'channel'],
  };
}

function fromList(labels: ListedLabels, options: ExpectedOptions, model: Model | undefined): ExpectedSamples {
  const { kind, samples: listed, warnings, ...about } = listLabels(labels, options);
  if (kind === 'events')
    throw new UsageError(
      'arrivals are scored against the windows that the model was given. Name their dataset with --dataset.',
    );
  const input = inputOf(model);
  const samples = listed
    .slice(0, options.limit)
    .map(({ name, truth }) => ({ name, source: name, truth, facts: {}, input }));
  if (samples.length === 0) throw new DataError(`${labels.path} lists no sample.`);
  const highestLabel =
    kind === 'class' ? samples.reduce((most, { truth }) => Math.max(most, classOf(truth) ?? 0), 0) : undefined;
  // The numbers in a dataset's map stand for the classes that the dataset records.
  const { classes, classOrigin, categoryIds } = (!about.classes && subsetWithMap(labels.path)?.record) || about;
  return { samples, context: { classes, classOrigin, categoryIds, highestLabel }, warnings };
}

/** A classifier's samples go by the names in the dataset's map, which is what the harness was given. */
function underMapNames(found: ExpectedSamples): ExpectedSamples {
  const { kind, data } = found.dataset?.labelled ?? {};
  if (kind !== 'class' || !data || data.record.namesOnly) return found;
  const listed = listLabels({ kind: 'file', path: join(data.folder, data.record.map) }).samples;
  return {
    ...found,
    samples: found.samples.map((sample, i) => ({ ...sample, name: listed[i]?.name ?? sample.name, file: sample.name })),
  };
}

export async function readExpected(
  options: ExpectedOptions,
  origin: Partial<ResultsNote>,
  model: Model | undefined,
): Promise<ExpectedSamples> {
  const { labels, dataset, subset, emit } = options;
  const spec = parseLabels(labels, { cut: true });
  const own = spec?.kind === 'file' ? datasetAt(spec.path) : undefined;
  if (own)
    return underMapNames(
      await fromDataset(own.folder, { ...options, subset: subset ?? own.subset, labels: undefined }),
    );
  if (dataset) return fromDataset(dataset, options);
  const list = spec && 'path' in spec ? spec : undefined;
  if (!origin.dataset) {
    if (list) return fromList(list, options, model);
    if (placeOf(spec))
      throw new UsageError([
        `--labels ${labels} is no file of labels, so it needs the dataset's sources.`,
        'Name the dataset with --dataset.',
      ]);
    throw new UsageError('give --labels, or the prepared dataset with --dataset.');
  }
  // A map of classes needs no dataset, and decides by itself which samples count.
  const listed = list && attemptSync(() => fromList(list, options, model));
  if (!(listed instanceof Error) && listed?.samples[0]?.truth?.kind === 'class') return listed;
  return fromDataset(origin.dataset, { ...options, subset: subset ?? origin.subset, emit: emit ?? origin.output });
}
