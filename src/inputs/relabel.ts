// Labels the samples of a dataset that is already prepared, for the --labels of verify and score.
import { existsSync } from 'node:fs';
import { DataError, UsageError } from '../errors.js';
import type { WrittenLabel } from '../formats/written-labels.js';
import { temporarily } from '../kernels/memory.js';
import type { Subject } from '../labels/format.js';
import { type AboutLabels, type LabelOptions, labelSources, withEvents } from '../labels/labels.js';
import { classOf, type Truth } from '../labels/truth.js';
import { itemAt, zip } from '../lists.js';
import { isPass, measureAll, openSource } from '../pipeline/execute/opener.js';
import type { Plan } from '../pipeline/plan/plan.js';
import { findSources } from '../sources/find.js';
import type { Source } from '../sources/source.js';
import { Notes } from '../stages/notes.js';
import { lengthOf, type TensorSpec } from '../tensor/tensor.js';
import { some } from '../wording.js';
import { annotationsIn, isInsideSources, lookInto, readAnnotations, readingOf, searchOf } from './look.js';
import { sampleName, stackSizeOf } from './stack.js';

interface PreparedSample {
  name: string;
  source: string;
  label?: number;
  station?: unknown;
  start?: unknown;
  outputs: Record<string, { file: string }>;
}

export interface PreparedSubset {
  samples(): Iterable<PreparedSample>;
  /** The paths that the subset was made from. */
  inputs: readonly string[];
  /** The stages of any of its outputs. */
  stages: readonly { stage: string; options: object; spec: TensorSpec }[];
  /** The classes that it records. */
  classes?: string[];
  classOrigin?: AboutLabels['classOrigin'];
}

/** What the records say of each source, so that most labels need no more than the dataset. */
function subjectsOf({ samples, inputs, stages }: PreparedSubset) {
  const window = stages.find(({ spec }) => !spec.continuous)?.spec;
  const microseconds = window?.sampleRate ? (1e6 * Number(lengthOf(window, 'time'))) / window.sampleRate : Infinity;
  const subjects = new Map<string, Subject>();
  let hasClasses = false;
  const listed = Array.from(samples(), ({ name, source, label, station, start, outputs }) => {
    const subject = subjects.get(source) ?? {
      name: source,
      root: inputs.length === 1 ? inputs[0] : undefined,
      // A map may list the tensors' files instead of their sources.
      files: name === source ? Object.values(outputs).map(({ file }) => ({ name: file })) : undefined,
    };
    if (typeof station === 'string') {
      const time = typeof start === 'string' ? Date.parse(start) * 1000 : undefined;
      subject.runs = [{ id: station, start: subject.runs?.[0]?.start ?? time, until: time && time + microseconds }];
    }
    subjects.set(source, subject);
    hasClasses ||= label !== undefined;
    return { name, subject };
  });
  return { listed, subjects: [...subjects.values()], hasClasses };
}

/** The sources as they are now, with the subjects' truths. */
async function findAgain(dataset: PreparedSubset, subjects: readonly Subject[], labels: string): Promise<Source[]> {
  const gone = (names: string[]) =>
    new DataError(
      `--labels ${labels} is read from the dataset's sources, and ${some(names)} is gone. Give a file of labels.`,
    );
  const absent = dataset.inputs.filter((path) => !existsSync(path));
  if (absent.length > 0) throw gone(absent);
  const search = searchOf(readingOf(dataset.stages));
  const { sources: files } = await findSources(dataset.inputs, { ...search, avoid: [] });
  const byName = new Map(((await search.group?.(files)) ?? files).map((source) => [source.name, source]));
  return subjects.map(({ name, truth }) => {
    const source = byName.get(name);
    if (!source) throw gone([name]);
    return { ...source, truth };
  });
}

/** Cuts the sources as the run did, for the label of each sample. `inside` is where the reader is to find them. */
async function writtenLabels(dataset: PreparedSubset, sources: readonly Source[], inside: string | undefined) {
  const first = itemAt(dataset.stages, 0);
  const steps = dataset.stages.with(0, { ...first, options: { ...first.options, labels: inside } });
  const plan = { outputs: [{ steps }] } as unknown as Plan;
  const written = new Map<string, WrittenLabel | undefined>();
  for (const source of sources) {
    await lookInto(source, {}, async (context) => {
      const { next: cuts } = measureAll(await openSource(plan, source, context), []);
      for (let from = 0; !isPass(cuts) && from < cuts.count; from += cuts.perUnit) {
        temporarily(() => {
          for (const { index, label } of cuts.read(from, Math.min(from + cuts.perUnit, cuts.count), new Notes()))
            written.set(cuts.numbered ? sampleName(source.name, index, cuts.count) : source.name, label);
        });
      }
    });
  }
  return written;
}

/** Labels without names are in the order of the whole stack, of which the dataset may hold only some samples. */
async function placeInStack(dataset: PreparedSubset, subject: Subject, names: readonly string[]): Promise<void> {
  const reading = readingOf(dataset.stages);
  if (!reading.reader.count || !dataset.inputs.every(existsSync)) return;
  subject.stackSize = await stackSizeOf(itemAt(await findAgain(dataset, [subject], ''), 0), reading);
  if (subject.stackSize) subject.samples = names.map((name) => Number(name.slice(subject.name.length + 1)));
}

/** Gives a truth for each sample, in order. With `--labels none` there are none. */
export async function labelDataset(
  options: LabelOptions,
  dataset: PreparedSubset,
): Promise<AboutLabels & { truths: Truth[] }> {
  const { labels = 'none' } = options;
  const { listed, subjects, hasClasses } = subjectsOf(dataset);
  const { cut } = searchOf(readingOf(dataset.stages));
  if (!cut && /^(key|column):/.test(labels))
    throw new UsageError(
      `--labels ${labels} names a place inside an array or a table, and the dataset is of pictures.`,
    );
  const annotations = cut ? annotationsIn(labels) : undefined;
  const inside = cut && isInsideSources(labels) ? labels : undefined;
  const context = { all: subjects, cut: true, inside };
  let labelling = labelSources(subjects, inside || annotations ? { ...options, labels: 'none' } : options, context);
  if (annotations) {
    const sources = await findAgain(dataset, subjects, labels);
    await readAnnotations(sources, readingOf(dataset.stages), annotations);
    for (const [subject, { truth }] of zip(subjects, sources)) subject.truth = truth;
    labelling = withEvents(labelling, labels);
  }
  const [only, other] = subjects;
  if (only && !other && labelling.saved.labels)
    await placeInStack(
      dataset,
      only,
      listed.map(({ name }) => name),
    );

  // Events name the classes of windows that were cut at them, and annotations those of any window.
  const nameClasses = subjects.some(({ truth }) => truth?.kind === 'events' && (truth.annotations || hasClasses));
  const written =
    inside || nameClasses
      ? await writtenLabels(dataset, await findAgain(dataset, subjects, labels), inside)
      : undefined;
  const labeller = labelling.forSamples(() => Array.from(written?.values() ?? [], (label) => ({ written: label })));
  const truths = listed.flatMap(({ name, subject }) => {
    if (written && written.get(name) === undefined)
      throw new DataError(`--labels ${labels} gives no label to the sample ${name}.`);
    return labeller.next({ name, written: written?.get(name) }, subject) ?? [];
  });
  const about = labeller.finish();
  if (about.classes || about.kind !== 'class') return { ...about, truths };
  // Bare numbers are the model's indices, unless they are mostly those of the dataset's own map.
  const same = Array.from(dataset.samples()).filter(({ label }, position) => label === classOf(truths[position]));
  const { classes, classOrigin } = dataset;
  return same.length * 2 > truths.length ? { ...about, classes, classOrigin, truths } : { ...about, truths };
}
