import { applyLabels, readLabels } from '../datasets/labels.js';
import {
  type Manifest,
  readSamples,
  readSampleTensor,
  requireManifest,
  type SampleRecord,
  subsetOf,
} from '../datasets/prepared.js';
import { suggest, UsageError } from '../errors.js';
import { type ModelOptions, readDemand } from '../models/demand.js';
import { planFeed } from '../pipeline/feed.js';
import { percent, shellWord } from '../wording.js';
import { type Accuracy, accuracyOf, type Prediction, predictionOf } from './accuracy.js';
import { Health } from './health.js';
import { type Inference, infer } from './infer.js';
import { checkResultsFolder, saveResults } from './results.js';
import { type Backend, openSession, SLOW_BACKEND_NOTE } from './session.js';

export interface VerifyOptions extends Omit<ModelOptions, 'dtype'> {
  /** An ONNX model. */
  model: string;
  /** Which of the dataset's outputs to run; by default its first. */
  emit?: string;
  subset?: string;
  /** Labels to use in place of the dataset's own. */
  labels?: string;
  /** Runs only the first so many samples. */
  limit?: number;
  /** The least top-1 that passes, as a fraction. */
  minTop1?: number;
  /** A folder for the model's outputs, under the names of the samples. */
  saveResults?: string;
  onProgress?(done: number, total: number): void;
}

export interface VerifyResult extends Partial<Accuracy> {
  samples: number;
  backend: Backend;
  output: string;
  subset: string;
  /** The device's work that was done on the host first. */
  deviceWork: string[];
  /** Why the verification failed: NaN, a constant output, a missed threshold. Empty where it passed. */
  problems: string[];
  warnings: string[];
}

interface Dataset {
  folder: string;
  manifest: Manifest;
  samples: SampleRecord[];
}

async function runOutput(dataset: Dataset, output: string, inference: Inference, options: VerifyOptions) {
  const { folder, manifest, samples } = dataset;
  function* tensors() {
    for (const { outputs } of samples)
      yield readSampleTensor(folder, output, manifest.outputs[output]!, outputs[output]!);
  }
  const health = new Health();
  const predictions: Prediction[] = [];
  let done = 0;
  for await (const results of infer(inference, tensors())) {
    const { name, outputs } = samples[done++]!;
    health.observe(name, outputs[output]!.crc32, [...results.values()]);
    const prediction = predictionOf([...results.values()]);
    if (prediction) predictions.push(prediction);
    if (options.saveResults) saveResults(options.saveResults, name, results);
    options.onProgress?.(done, samples.length);
  }
  return { health, predictions: predictions.length === samples.length ? predictions : undefined };
}

function samplesOf(
  folder: string,
  subset: string,
  { limit = Number.POSITIVE_INFINITY, labels }: VerifyOptions,
): SampleRecord[] {
  const samples: SampleRecord[] = [];
  for (const sample of readSamples(folder)) {
    if (sample.subset === subset && samples.push(sample) >= limit) break;
  }
  if (labels) {
    const sources = samples.map(({ source }) => ({ name: source, label: undefined }));
    applyLabels(sources, readLabels(labels), labels);
    for (const [i, sample] of samples.entries()) sample.label = sources[i]!.label;
  }
  return samples;
}

/** As a `spotCheck` of a few samples, it computes no accuracy and only warns of a constant output. */
export async function verifyDataset(folder: string, options: VerifyOptions, spotCheck: boolean): Promise<VerifyResult> {
  const manifest = requireManifest(folder);
  const [subset, { outputs }] = subsetOf(manifest, options.subset);
  const output = options.emit ?? outputs[0]!;
  if (!outputs.includes(output))
    throw new UsageError(`the subset "${subset}" has no output "${output}". ${suggest(output, outputs)}`);
  if (options.saveResults) checkResultsFolder(options.saveResults, folder, Object.keys(manifest.outputs));

  const demand = readDemand(options);
  if (demand.model!.format !== 'onnx') {
    throw new UsageError(
      `inference needs an ONNX model. Give the one that ${options.model} was made from, or hold the files against it with "tensorprep check".`,
    );
  }
  const advice = `Prepare it with --model ${shellWord(options.model)}, which sizes the tensors to the model.`;
  const feed = planFeed(`the output "${output}" of ${folder}`, manifest.outputs[output]!, demand, advice);
  const samples = samplesOf(folder, subset, options);
  const labels = samples.map(({ label }) => label).filter((label) => label !== undefined);
  const labelled = !spotCheck && labels.length === samples.length && labels.length > 0;
  const { minTop1 } = options;
  if (minTop1 !== undefined && !labelled)
    throw new UsageError('--min-top1 needs labels, and the dataset has none. Give --labels.');

  const session = await openSession(options.model);
  const inference = { session, input: demand.input!.name, feed };
  const { health, predictions } = await runOutput({ folder, manifest, samples }, output, inference, options).finally(
    session.release,
  );
  const accuracy = labelled && predictions ? accuracyOf(predictions, labels) : undefined;

  const missed = minTop1 !== undefined && !(accuracy && accuracy.top1 >= minTop1);
  const problems = [
    health.notFinite,
    !spotCheck && health.constant,
    missed && `top-1 is ${accuracy ? percent(accuracy.top1) : 'unknown'}; --min-top1 asks for ${percent(minTop1)}.`,
  ];
  const warnings = [
    session.backend === 'onnxruntime-web' && SLOW_BACKEND_NOTE,
    spotCheck && health.constant,
    labelled && !predictions && 'the model gives no vector of class scores, so there is no accuracy.',
  ];
  const said = (lines: (string | false | undefined)[]) => lines.filter((line) => typeof line === 'string');
  const { backend } = session;
  return {
    samples: samples.length,
    ...accuracy,
    backend,
    output,
    subset,
    deviceWork: feed.deviceWork,
    problems: said(problems),
    warnings: said(warnings),
  };
}

/** Runs a prepared dataset through an ONNX model, and scores it where it has labels. */
export const verify = (folder: string, options: VerifyOptions): Promise<VerifyResult> =>
  verifyDataset(folder, options, false);
