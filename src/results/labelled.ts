// A prepared dataset with its labels, as the tasks see it.

import { aippOf, outputOf } from '../formats/aipp/settings.js';
import { labelDataset } from '../inputs/label-dataset.js';
import type { AboutLabels, LabelOptions } from '../labels/labels.js';
import { reordered } from '../labels/reorder.js';
import { classOf, type Truth } from '../labels/truth.js';
import type { SampleRecord } from '../store/records.js';
import { factsOf, openTensors, type SampleTensors, Tensors, truthOf } from '../store/tensors.js';
import type { Context, Sample } from '../tasks/task.js';
import { isKnown, realValues } from '../tensor/tensor.js';
import { derivedToSource } from './geometry.js';

export interface LabelledOptions extends LabelOptions {
  subset?: string;
  /** Takes only the first so many samples. */
  limit?: number;
}

export interface Labelled<Data = Tensors> {
  data: Data;
  /** What the labels are. Absent unless every sample has one. */
  kind?: Truth['kind'];
  context: Pick<Context, 'classes' | 'classOrigin' | 'categoryIds' | 'highestLabel'>;
  count: number;
  warnings: string[];
  /** Each record has its `truth`, and `label` for a class. Every window of a recording has all of its events. */
  samples(): Iterable<SampleRecord>;
}

/** Reads the records once, in flat memory. `--labels` replaces the dataset's own. */
export async function openLabelled(folder: string, options: LabelledOptions): Promise<Labelled> {
  const data = openTensors(folder, options.subset);
  const { record } = data;
  const { labels, classes, labelColumn, task, limit } = options;
  const stages = data.manifest.outputs[record.outputs[0] ?? '']?.pipeline.stages ?? [];
  const subset = { ...record, samples: () => data.samples(), stages };
  // A map may list only the samples within --limit, or all of them in order.
  const relabel = (samples = subset.samples) =>
    labelDataset({ labels, classes, labelColumn, task }, { ...subset, samples });
  const given = labels
    ? await relabel().catch((error) => (limit ? relabel(() => data.samples(limit)) : Promise.reject(error)))
    : undefined;
  const own = classes ? reordered(given ? {} : record, classes) : { ...record, renumber: undefined };

  function* withTruths(): Generator<SampleRecord> {
    let position = 0;
    let recording: { source: string; truth: Truth } | undefined;
    for (const sample of data.samples(limit)) {
      let truth = given ? given.truths[position++] : truthOf(sample);
      if (truth && own.renumber) truth = own.renumber(truth);
      if (truth?.kind === 'events') {
        if (recording?.source !== sample.source || truth.events.length > 0)
          recording = { source: sample.source, truth };
        truth = recording.truth;
      }
      yield Object.assign(sample, { truth, label: classOf(truth) });
    }
  }

  const about = { ...(given?.kind ? given : own), warnings: given?.warnings ?? [] };
  return labelledOf(data, withTruths, () => about);
}

/** Walks the samples once, to see what labels they have. Only then is `about` asked. */
export function labelledOf<Data>(
  data: Data,
  samples: () => Iterable<SampleRecord>,
  about: () => Pick<AboutLabels, 'classes' | 'classOrigin' | 'categoryIds' | 'warnings'>,
): Labelled<Data> {
  let count = 0;
  let labelled = 0;
  let kind: Truth['kind'] | undefined;
  let highestLabel: number | undefined;
  for (const { truth, label } of samples()) {
    count++;
    if (truth) labelled++;
    kind ??= truth?.kind;
    if (label !== undefined) highestLabel = Math.max(highestLabel ?? 0, label);
  }
  const partly = labelled > 0 && labelled < count;
  const { classes, classOrigin, categoryIds, warnings } = about();
  function* unlabelled(): Generator<SampleRecord> {
    for (const sample of samples()) yield Object.assign(sample, { truth: undefined, label: undefined });
  }
  return {
    data,
    kind: partly ? undefined : kind,
    context: { classes, classOrigin, categoryIds, highestLabel: partly ? undefined : highestLabel },
    count,
    warnings: [
      ...warnings,
      ...(partly ? [`only ${labelled} of ${count} samples have a label, so nothing is scored.`] : []),
    ],
    samples: partly ? unlabelled : samples,
  };
}

/** The tensor that a model gets from one of the dataset's outputs. AIPP crops and pads it on the device first. */
function inputOf(data: SampleTensors, record: SampleRecord, output: string): Sample['input'] {
  const { shape: stated, axes, aipp } = data.specOf(output);
  if (aipp) {
    const { channels, height, width } = outputOf(aippOf(aipp));
    return { shape: [channels, height, width], axes: ['channel', 'height', 'width'] };
  }
  const shape = data.shapeOf(record, output) ?? stated;
  return isKnown(shape) ? { shape, axes } : undefined;
}

export function sampleOf(data: SampleTensors, record: SampleRecord, output: string): Sample {
  const recorded = factsOf(record, output);
  const lacksPlace = 'width' in recorded && !recorded.toSource;
  const facts = lacksPlace ? { ...recorded, toSource: derivedToSource(recorded, data.specOf(output)) } : recorded;
  const sample = {
    name: record.name,
    source: record.source,
    truth: record.truth,
    facts,
    input: inputOf(data, record, output),
  };
  if (!(data instanceof Tensors)) return sample;
  return { ...sample, readInput: () => realValues(data.read(record, output), data.specOf(output).quantization) };
}
