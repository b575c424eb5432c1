import { resolve } from 'node:path';
import { itemAt } from '../lists.js';
import { feedsByName } from '../models/feeds.js';
import { type Labelled, type LabelledOptions, openLabelled, sampleOf } from '../results/labelled.js';
import { type Route, type RouteOptions, Routes } from '../results/runtime/bindings.js';
import { describeRun, Runners, secondModelOf } from '../results/runtime/runtime.js';
import { savedContender } from '../results/saved/saved.js';
import { PredictionsWriter, resultsWriter } from '../results/saving.js';
import { judgeTogether } from '../results/source.js';
import type { Backend } from '../runtimes/index.js';
import type { SampleRecord } from '../store/records.js';
import { said } from '../tasks/figures.js';
import type { Example, Judgement } from '../tasks/task.js';
import { Agreement } from './agreement.js';
import { withAnswers } from './answers.js';
import { type Assessed, Assessment, type AssessOptions, checkAssessOptions } from './assessment.js';

export interface VerifyOptions extends RouteOptions, LabelledOptions, AssessOptions {
  /** An ONNX model, a TFLite model or an OpenVINO IR. */
  model: string;
  /** The model's other inputs, each `name=file.npy`, `name=folder` or `name=number`. */
  feed?: readonly string[];
  /** Which of the dataset's outputs to run. By default the first that fits, compared with its float or quantised twin. */
  emit?: string;
  /** OpenVINO's device. The default is CPU. */
  device?: string;
  /** A folder for the model's outputs, under the names of the samples. */
  saveResults?: string;
  onProgress?(done: number, total: number): void;
}

/** A dataset's quantised output beside its float one. */
export interface Comparison {
  float: string;
  quantized: string;
  /** The share of equal decisions. */
  agreement: number;
  floatMetrics: Record<string, number>;
  quantizedMetrics: Record<string, number>;
  floatTop1?: number;
  quantizedTop1?: number;
  top1Lost?: number;
}

export interface VerifyResult extends Assessed {
  backend: Backend;
  output: string;
  subset: string;
  /** The device's work that was done on the host first. */
  deviceWork: string[];
  comparison?: Comparison;
  examples: Example[];
}

export interface Scope {
  /** Chooses the samples to run. It is asked more than once about each. */
  only?(record: SampleRecord, position: number): boolean;
  onSample?(record: SampleRecord, judgement: Judgement | undefined): void;
  /** The dataset has just been made for this model. */
  isOwnModel?: boolean;
}

const readsOf = ({ model, against, labels, classes, aipp, feed }: VerifyOptions) => [
  model,
  against,
  labels,
  classes,
  aipp,
  ...feedsByName(feed).values(),
];

/**
 * Throws for whatever is wrong with the options that can be known before there is a dataset. It changes nothing.
 * `alsoRead` is what the run that makes the dataset reads.
 */
export function checkVerifyOptions(options: VerifyOptions, alsoRead: readonly (string | undefined)[]): void {
  checkAssessOptions(options);
  const destination = { reads: [...readsOf(options), ...alsoRead], names: () => [] };
  secondModelOf(options);
  if (options.saveResults) resultsWriter(options.saveResults, destination);
  if (options.savePredictions) new PredictionsWriter(options.savePredictions, destination);
}

interface Side {
  output: string;
  metrics: Record<string, number>;
}

function compare(float: Side, quantized: Side, agreement: number): Comparison {
  const [floatTop1, quantizedTop1] = [float.metrics.top1, quantized.metrics.top1];
  return {
    float: float.output,
    quantized: quantized.output,
    agreement,
    floatMetrics: float.metrics,
    quantizedMetrics: quantized.metrics,
    floatTop1,
    quantizedTop1,
    top1Lost: floatTop1 === undefined || quantizedTop1 === undefined ? undefined : floatTop1 - quantizedTop1,
  };
}

function* chosen({ samples }: Labelled, only: Scope['only']): Generator<SampleRecord> {
  let position = 0;
  for (const record of samples()) if (only?.(record, position++) ?? true) yield record;
}

export async function verifySamples(
  folder: string,
  options: VerifyOptions,
  { only, onSample, isOwnModel }: Scope = {},
): Promise<VerifyResult> {
  checkAssessOptions(options);
  const { against, device, saveResults } = options;
  const labelled = await openLabelled(folder, options);
  const { data, context, count } = labelled;
  const routes = new Routes(data, options);
  const secondModel = secondModelOf(options);
  const route = routes.main(secondModel !== undefined);
  const secondRoute = secondModel && new Routes(data, { model: secondModel, feed: options.feed }).besides(route);
  const twinRoute = routes.twinOf(route);

  const records = () => chosen(labelled, only);
  function* names() {
    for (const { name } of records()) yield name;
  }
  const destination = { reads: [...readsOf(options), ...data.record.inputs], names };
  const note = { dataset: resolve(folder), subset: data.subset, output: route.output, model: resolve(options.model) };
  const results = saveResults ? resultsWriter(saveResults, destination, note) : undefined;
  const spec = data.specOf(route.output);
  const stated = spec.pipeline.scoring;
  const assessment = new Assessment(options, {
    ...destination,
    labelled: labelled.kind !== undefined,
    context,
    stated,
  });
  const scoring = assessment.scoring(route.model, true);
  const runners = new Runners(data, records);

  async function rivalOf(other: Route, on?: string) {
    const theirs = assessment.scoring(other.model);
    return { ...(await runners.start(other, theirs, on)), agreement: new Agreement(scoring, theirs) };
  }
  function savedRival(path: string) {
    const theirs = assessment.scoring(route.model);
    const samples = Array.from(records(), (record) => sampleOf(data, record, route.output));
    const saved = savedContender(path, samples, theirs, { ...context, model: route.model, loosely: true });
    return { ...saved, agreement: new Agreement(scoring, theirs) };
  }

  try {
    const main = await runners.start(route, scoring, device);
    const twin = twinRoute && (await rivalOf(twinRoute, device));
    const second = secondRoute ? await rivalOf(secondRoute) : undefined;
    const saved = against && !secondRoute ? savedRival(against) : undefined;
    const rivals = [twin, second, saved].filter((rival) => rival !== undefined);
    let done = 0;
    const keepsAnswers = !only && !options.limit && (isOwnModel || data.takesAnswersOf(options.model));
    await withAnswers(keepsAnswers ? data : undefined, route, async (keep) => {
      for await (const round of judgeTogether([main, ...rivals])) {
        const own = itemAt(round, 0);
        for (const [i, { agreement }] of rivals.entries()) agreement.add(own, itemAt(round, i + 1));
        if (own.raw) results?.write(own.sample.name, own.raw);
        if (own.record) onSample?.(own.record, own.judgement);
        keep?.(own);
        done++;
        options.onProgress?.(done, count);
      }
    });

    const score = scoring.finish();
    const twinFigures = twin?.agreement.finish();
    const assessed = assessment.conclude(done, score, twinFigures && { ...score, ...twinFigures });
    let comparison: Comparison | undefined;
    if (twin && twinFigures?.agreement !== undefined) {
      const [ours, theirs] = [
        { ...score, output: route.output },
        { ...twinFigures, output: twin.route.output },
      ];
      comparison = spec.quantization
        ? compare(theirs, ours, twinFigures.agreement)
        : compare(ours, theirs, twinFigures.agreement);
    }
    const ailments = [main, twin].flatMap((each) => [each?.health.notFinite, each?.health.constant]);
    return {
      ...assessed,
      ...describeRun(main, data.subset),
      comparison,
      against: (second ?? saved)?.agreement.finish(),
      examples: assessed.examples ?? [],
      problems: said([...ailments, ...assessed.problems]),
      warnings: said([
        ...runners.warnings,
        ...labelled.warnings,
        ...assessed.warnings,
        ...(results?.warnings ?? []),
        ...[second?.health.notFinite, second?.health.constant, saved?.shortfall].map(
          (line) => line && `--against: ${line}`,
        ),
      ]),
    };
  } finally {
    assessment.close();
    await runners.close();
  }
}

/** Runs a prepared dataset through a model, and scores it where it has labels. */
export const verify = (folder: string, options: VerifyOptions): Promise<VerifyResult> => verifySamples(folder, options);
