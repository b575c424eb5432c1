import { DataError, suggest, UsageError } from '../errors.js';
import { readClasses } from '../labels/classes.js';
import { IMAGENET_CLASSES, imagenetNames } from '../labels/imagenet.js';
import { applyLabels, type LabelOptions } from '../labels/labels.js';
import { type Demand, type ModelOptions, readDemand } from '../models/demand.js';
import { type Feed, planFeed } from '../pipeline/plan/feed.js';
import { type Backend, openSession, SLOW_BACKEND_NOTE } from '../runtimes/onnx.js';
import { castTo } from '../stages/value/cast.js';
import { type Manifest, readSamples, requireManifest, type SampleRecord, subsetOf } from '../store/records.js';
import { type Accuracy, accuracyOf, type Prediction } from '../tasks/accuracy.js';
import { checkClassCount } from '../tasks/classes.js';
import { isFloat } from '../tensor/dtype.js';
import { percent, shellWord } from '../wording.js';
import { type Dataset, type Evaluation, evaluate } from './evaluate.js';
import { otherInputsOf } from './other-inputs.js';
import { checkResultsFolder } from './results.js';

const EXAMPLES = 5;

export interface VerifyOptions extends Omit<ModelOptions, 'dtype'>, LabelOptions {
  /** An ONNX model. */
  model: string;
  /** The model's other inputs, each `name=file.npy`, `name=folder` or `name=number`. */
  feed?: readonly string[];
  /** Which of the dataset's outputs to run. By default the first that fits, compared with its float or quantised twin. */
  emit?: string;
  subset?: string;
  /** Runs only the first so many samples. */
  limit?: number;
  /** The least top-1 that passes, as a fraction. */
  minTop1?: number;
  /** A folder for the model's outputs, under the names of the samples. */
  saveResults?: string;
  onProgress?(done: number, total: number): void;
}

/** A dataset's quantised output beside its float one. */
export interface Comparison {
  float: string;
  quantized: string;
  /** The share of samples for which the model chooses the same class. */
  agreement: number;
  floatTop1?: number;
  quantizedTop1?: number;
  top1Lost?: number;
}

/** A sample with the names of its classes. */
export interface Example {
  name: string;
  predicted: string;
  label?: string;
}

export interface VerifyResult extends Partial<Accuracy> {
  samples: number;
  backend: Backend;
  output: string;
  subset: string;
  /** The device's work that was done on the host first. */
  deviceWork: string[];
  comparison?: Comparison;
  /** The first few mistakes or, with none to show, the first few predictions. */
  examples: Example[];
  /** Why the verification failed: NaN, a constant output, a missed threshold. Empty where it passed. */
  problems: string[];
  warnings: string[];
}

/** The output to verify, then its float or quantised twin if it has one. */
function feedsFor(
  folder: string,
  { outputs: specs }: Manifest,
  outputs: string[],
  demand: Demand,
  options: VerifyOptions,
): [string, Feed][] {
  const advice = `Prepare it with --model ${shellWord(options.model)}, which sizes the tensors to the model.`;
  const attempt = (output: string, dtype = specs[output]!.dtype) => {
    try {
      return planFeed(`the output "${output}" of ${folder}`, { ...specs[output]!, dtype }, demand, advice);
    } catch (error) {
      if (error instanceof DataError) return error;
      throw error;
    }
  };
  const tried = (options.emit ? [options.emit] : outputs).map((output) => [output, attempt(output)] as const);
  const fitting = tried.filter((pair): pair is [string, Feed] => !(pair[1] instanceof DataError));
  const [first] = fitting;
  if (!first) throw tried[0]![1];
  if (!specs[first[0]]!.quantization)
    return [first, ...fitting.filter(([output]) => specs[output]!.quantization).slice(0, 1)];

  // The float twin is only a yardstick, so it may be of another float type than the model's.
  const dtype = demand.dtype!;
  for (const [output] of isFloat(dtype) ? tried.filter(([name]) => isFloat(specs[name]!.dtype)) : []) {
    const feed = attempt(output, dtype);
    if (!(feed instanceof DataError))
      return [first, [output, { ...feed, toModel: (tensor) => feed.toModel(castTo(tensor, dtype)) }]];
  }
  return [first];
}

export function labelledSamples(folder: string, subset: string, options: LabelOptions & { limit?: number }) {
  const samples: SampleRecord[] = [];
  for (const sample of readSamples(folder)) {
    if (sample.subset === subset && samples.push(sample) >= (options.limit ?? Number.POSITIVE_INFINITY)) break;
  }
  if (!options.labels)
    return { samples, classes: options.classes ? readClasses(options.classes).map(({ name }) => name) : undefined };
  const sources = samples.map(({ source, outputs }) => ({
    name: source,
    files: Object.values(outputs).map(({ file }) => ({ name: file })),
    label: undefined,
  }));
  const { classes, sampleLabels } = applyLabels(sources, sources, options, true) ?? {};
  for (const [i, sample] of samples.entries())
    sample.label = sampleLabels?.labelOf(sample.name, i) ?? sources[i]!.label;
  if (!options.limit) sampleLabels?.finish(samples.length);
  return { samples, classes };
}

/** With no names of its own, a model of 1000 classes is taken for ImageNet's. */
export function classNamer(
  stated: readonly string[] | undefined,
  count: number | undefined,
): (label: number) => string {
  const names = stated ?? (count === IMAGENET_CLASSES || count === IMAGENET_CLASSES + 1 ? imagenetNames() : []);
  return (label) =>
    Number.isNaN(label)
      ? 'no class'
      : names[label] === undefined
        ? `class ${label}`
        : `${names[label].split(',')[0]} (${label})`;
}

function examplesOf(
  { samples }: Dataset,
  predictions: Prediction[],
  offset: number,
  nameOf: (label: number) => string,
): Example[] {
  const all = samples.map(({ name, label }, i) => ({
    name,
    label,
    choice: (predictions[i]!.top[0] ?? Number.NaN) - offset,
  }));
  const mistakes = all.filter(({ label, choice }) => label !== undefined && label !== choice);
  return (mistakes.length > 0 ? mistakes : all).slice(0, EXAMPLES).map(({ name, label, choice }) => ({
    name,
    predicted: nameOf(choice),
    label: label === undefined ? undefined : nameOf(label),
  }));
}

function compare(
  runs: (Evaluation & { output: string; accuracy?: Accuracy })[],
  { outputs }: Manifest,
): Comparison | undefined {
  const [quantized, float] = outputs[runs[0]!.output]!.quantization ? runs : runs.toReversed();
  if (!float?.predictions || !quantized?.predictions || float === quantized) return undefined;
  const agreeing = float.predictions.filter(({ top }, i) => top[0] === quantized.predictions![i]!.top[0]);
  const [floatTop1, quantizedTop1] = [float.accuracy?.top1, quantized.accuracy?.top1];
  const top1Lost = floatTop1 === undefined ? undefined : floatTop1 - quantizedTop1!;
  return {
    float: float.output,
    quantized: quantized.output,
    agreement: agreeing.length / float.predictions.length,
    floatTop1,
    quantizedTop1,
    top1Lost,
  };
}

const said = (lines: (string | false | undefined)[]) => [...new Set(lines.filter((line) => typeof line === 'string'))];

export function missedThreshold(top1: number | undefined, minTop1: number | undefined): string | undefined {
  if (minTop1 === undefined || (top1 !== undefined && top1 >= minTop1)) return undefined;
  return `top-1 is ${top1 === undefined ? 'unknown' : percent(top1)}; --min-top1 asks for ${percent(minTop1)}.`;
}

interface Scope {
  /** Of a few samples: it computes no accuracy, and only warns of a constant output. */
  spotCheck?: boolean;
  /** The names of the samples to run. */
  only?: ReadonlySet<string>;
}

export async function verifyDataset(
  folder: string,
  options: VerifyOptions,
  { spotCheck = false, only }: Scope = {},
): Promise<{ result: VerifyResult; predictions?: Prediction[] }> {
  const manifest = requireManifest(folder);
  const [subset, { outputs, classes: recorded }] = subsetOf(manifest, options.subset);
  const { emit, minTop1, model, saveResults } = options;
  if (emit && !outputs.includes(emit))
    throw new UsageError(`the subset "${subset}" has no output "${emit}". ${suggest(emit, outputs)}`);
  if (saveResults) checkResultsFolder(saveResults, folder, Object.keys(manifest.outputs));
  const demand = readDemand(options);
  if (demand.model!.format !== 'onnx') {
    throw new UsageError(
      `inference needs an ONNX model. Give the one that ${model} was made from, or hold the files against it with "tensorprep check".`,
    );
  }
  const feeds = feedsFor(folder, manifest, outputs, demand, options);
  const others = otherInputsOf(demand, options.feed);
  const { samples: listed, classes = recorded } = labelledSamples(folder, subset, options);
  const samples = only ? listed.filter(({ name }) => only.has(name)) : listed;
  const labels = samples.map(({ label }) => label).filter((label) => label !== undefined);
  const labelled = !spotCheck && labels.length === samples.length && labels.length > 0;
  if (minTop1 !== undefined && !labelled)
    throw new UsageError('--min-top1 needs labels, and the dataset has none. Give --labels.');

  const dataset = { folder, manifest, samples };
  const session = await openSession(model);
  const runs = [];
  let done = 0;
  try {
    for (const [i, [output, feed]] of feeds.entries()) {
      const onSample = () => options.onProgress?.(++done, samples.length * feeds.length);
      const run = await evaluate(
        dataset,
        output,
        { session, input: demand.input!.name, feed, others },
        onSample,
        i === 0 ? saveResults : undefined,
      );
      if (labelled) checkClassCount(run.predictions?.[0]?.classes, { classes });
      runs.push({
        ...run,
        output,
        accuracy: labelled && run.predictions ? accuracyOf(run.predictions, labels) : undefined,
      });
    }
  } finally {
    await session.release();
  }

  const { output, predictions, accuracy } = runs[0]!;
  const count = predictions?.[0]?.classes;
  const least = accuracy && Math.min(...runs.map((run) => run.accuracy?.top1 ?? 0));
  const result = {
    ...{
      samples: samples.length,
      ...accuracy,
      backend: session.backend,
      output,
      subset,
      deviceWork: feeds[0]![1].deviceWork,
    },
    comparison: compare(runs, manifest),
    examples:
      predictions && !spotCheck
        ? examplesOf(dataset, predictions, accuracy?.classOffset ?? Number(count === 1001), classNamer(classes, count))
        : [],
    problems: said([
      ...runs.flatMap(({ health }) => [health.notFinite, !spotCheck && health.constant]),
      missedThreshold(least, minTop1),
    ]),
    warnings: said([
      session.backend === 'onnxruntime-web' && SLOW_BACKEND_NOTE,
      spotCheck && runs[0]!.health.constant,
      labelled && !predictions && 'the model gives no vector of class scores, so there is no accuracy.',
    ]),
  };
  return { result, predictions };
}

/** Runs a prepared dataset through an ONNX model, and scores it where it has labels. */
export const verify = async (folder: string, options: VerifyOptions): Promise<VerifyResult> =>
  (await verifyDataset(folder, options)).result;
