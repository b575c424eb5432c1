// Labels the samples of a dataset that is already prepared, for the --labels of verify and score.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DataError } from '../errors.js';
import type { WrittenLabel } from '../formats/written-labels.js';
import { temporarily } from '../kernels/memory.js';
import type { Subject } from '../labels/format.js';
import { type AboutLabels, type LabelledSources, type LabelOptions, labelSources } from '../labels/labels.js';
import { parseLabels } from '../labels/spec.js';
import { classOf, type Truth } from '../labels/truth.js';
import { itemAt } from '../lists.js';
import { withCuts } from '../pipeline/execute/stream.js';
import type { PlannedStep } from '../pipeline/plan/plan.js';
import type { Source } from '../sources/source.js';
import { Notes } from '../stages/notes.js';
import { lengthOf } from '../tensor/tensor.js';
import { withAnnotations } from './annotations.js';
import { findSourcesAgain, readerOf, searchOf } from './source-reader.js';
import { readStackSize, sampleIndex, sampleName } from './stack.js';

interface PreparedSample {
  name: string;
  source: string;
  label?: number;
  station?: unknown;
  start?: unknown;
  outputs: Record<string, { file: string }>;
}

export interface PreparedSubset extends Pick<AboutLabels, 'classes' | 'classOrigin'> {
  samples(): Iterable<PreparedSample>;
  /** The paths that the subset was made from. */
  inputs: readonly string[];
  /** The stages of any of its outputs. */
  stages: readonly PlannedStep[];
}

/** What the records say of each source, so that most labels need no more than the dataset. */
function readRecords({ samples, inputs, stages }: PreparedSubset) {
  const window = stages.find(({ spec }) => !spec.continuous)?.spec;
  const microseconds = window?.sampleRate ? (1e6 * Number(lengthOf(window, 'time'))) / window.sampleRate : Infinity;
  const rootOf = (name: string) => inputs.find((input) => inputs.length === 1 || existsSync(join(input, name)));
  const subjects = new Map<string, Subject>();
  const listed = Array.from(samples(), ({ name, source, label, station, start, outputs }) => {
    const subject = subjects.get(source) ?? {
      name: source,
      root: rootOf(source),
      // A map may list the tensors' files instead of their sources.
      files: name === source ? Object.values(outputs).map(({ file }) => ({ name: file })) : undefined,
    };
    if (typeof station === 'string') {
      const time = typeof start === 'string' ? Date.parse(start) * 1000 : undefined;
      subject.runs = [{ id: station, start: subject.runs?.[0]?.start ?? time, until: time && time + microseconds }];
    }
    subjects.set(source, subject);
    return { name, source, label };
  });
  return { listed, subjects: [...subjects.values()] };
}

/** The subjects' sources as they are now, with the subjects' truths. */
async function sourcesOf({ inputs, stages }: PreparedSubset, subjects: readonly Subject[]): Promise<Source[]> {
  const byName = new Map((await findSourcesAgain(inputs, stages)).map((source) => [source.name, source]));
  return subjects.map(({ name, truth }) => {
    const source = byName.get(name);
    if (source) return { ...source, truth };
    const gone = inputs.find((path) => !existsSync(path)) ?? name;
    throw new DataError(
      `these labels are read from the dataset's sources, and ${gone} is gone. Give a file of labels.`,
    );
  });
}

/** Cuts the sources as the run did, for the label of each sample. `inside` is where the reader is to find them. */
async function readWritten(dataset: PreparedSubset, subjects: readonly Subject[], inside: string | undefined) {
  const first = itemAt(dataset.stages, 0);
  const steps = dataset.stages.with(0, { ...first, options: { ...first.options, labels: inside } });
  const written = new Map<string, WrittenLabel | undefined>();
  for (const source of await sourcesOf(dataset, subjects)) {
    await withCuts(steps, source, ({ count, perUnit, numbered, read }) => {
      for (let from = 0; from < count; from += perUnit) {
        temporarily(() => {
          for (const { index, label } of read(from, Math.min(from + perUnit, count), new Notes()))
            written.set(numbered ? sampleName(source.name, index, count) : source.name, label);
        });
      }
    });
  }
  return written;
}

/** Labels without names are in the order of the whole stack, of which the dataset may hold only some samples. */
async function placedInStack(dataset: PreparedSubset, subject: Subject, names: readonly string[]): Promise<Subject> {
  const reader = readerOf(dataset.stages);
  if (!reader.reader.count || !dataset.inputs.every(existsSync)) return subject;
  const stackSize = await readStackSize(itemAt(await sourcesOf(dataset, [subject]), 0), reader);
  if (!stackSize) return subject;
  const samples = names.flatMap((name) => sampleIndex(name, subject.name, stackSize) ?? []);
  if (samples.length < names.length)
    throw new DataError(`${subject.name} has lost samples since the dataset was made.`);
  return { ...subject, stackSize, samples };
}

/** Gives a truth for each sample, in order. With `--labels none` there are none. */
export async function labelDataset(
  options: LabelOptions,
  dataset: PreparedSubset,
): Promise<AboutLabels & { truths: Truth[] }> {
  const reader = readerOf(dataset.stages);
  const labels = parseLabels(options.labels ?? 'none', searchOf(reader));
  const { listed, subjects: all } = readRecords(dataset);
  let labelled: LabelledSources<Subject> = labelSources(all, { ...options, labels }, { all, cut: true });
  if (labels?.kind === 'annotations')
    labelled = await withAnnotations({ ...labelled, sources: await sourcesOf(dataset, all) }, reader, labels);
  const { labelling } = labelled;
  let { sources: subjects } = labelled;
  if (subjects.length === 1 && labelling.saved.labels) {
    const names = listed.map(({ name }) => name);
    subjects = [await placedInStack(dataset, itemAt(subjects, 0), names)];
  }

  // Events name the classes of windows that were cut at them, and annotations those of any window.
  const hasClasses = listed.some(({ label }) => label !== undefined);
  const nameClasses = subjects.some(({ truth }) => truth?.kind === 'events' && (truth.annotations || hasClasses));
  const inside = labels?.kind === 'inside' ? labels.place : undefined;
  const written = inside || nameClasses ? await readWritten(dataset, subjects, inside) : undefined;
  const labeller = labelling.forSamples(() => Array.from(written?.values() ?? [], (label) => ({ written: label })));
  const byName = new Map(subjects.map((subject) => [subject.name, subject]));
  const truths = listed.flatMap(({ name, source }) => {
    if (written && written.get(name) === undefined)
      throw new DataError(`--labels ${options.labels} gives no label to the sample ${name}.`);
    return labeller.next({ name, written: written?.get(name) }, byName.get(source) ?? { name: source }) ?? [];
  });
  const about = labeller.finish();
  if (about.classes || about.kind !== 'class') return { ...about, truths };
  // Bare numbers are the model's indices, unless they are mostly those of the dataset's own map.
  const same = listed.filter(({ label }, position) => label === classOf(truths[position]));
  const { classes, classOrigin } = dataset;
  return same.length * 2 > truths.length ? { ...about, classes, classOrigin, truths } : { ...about, truths };
}
