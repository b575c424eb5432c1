// Labels the samples of a dataset that is already prepared, for the --labels of verify and score.
import type { Subject } from '../labels/format.js';
import { type AboutLabels, type LabelOptions, labelSources } from '../labels/labels.js';
import type { Truth } from '../labels/truth.js';

interface PreparedSample {
  name: string;
  source: string;
  station?: unknown;
  outputs: Record<string, { file: string }>;
}

export interface PreparedSubset {
  samples(): Iterable<PreparedSample>;
  /** The paths that the subset was made from. */
  inputs: readonly string[];
  /** The stages of any of its outputs. */
  stages: readonly { stage: string; options: object }[];
  /** The classes that it records. */
  classes?: string[];
}

/** Gives a truth for each sample, in order. With `--labels none` there are none. */
export async function labelDataset(
  options: LabelOptions,
  dataset: PreparedSubset,
): Promise<AboutLabels & { truths: Truth[] }> {
  const sources = new Map<string, Subject>();
  const samples = Array.from(dataset.samples(), ({ name, source: sourceName, station, outputs }) => {
    const source = sources.get(sourceName) ?? {
      name: sourceName,
      // A map may list the tensors' files instead of their sources.
      files: name === sourceName ? Object.values(outputs).map(({ file }) => ({ name: file })) : undefined,
      runs: typeof station === 'string' ? [{ id: station }] : undefined,
    };
    sources.set(sourceName, source);
    return { name, source };
  });
  const all = [...sources.values()];
  const labeller = labelSources(all, options, { all, cut: true }).forSamples(() => []);
  const truths = samples.flatMap((sample) => labeller.next(sample, sample.source) ?? []);
  const about = labeller.finish();
  return { ...about, classes: about.classes ?? (about.kind === 'class' ? dataset.classes : undefined), truths };
}
