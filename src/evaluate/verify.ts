// Runs a prepared dataset through a model, and scores it.
import { resolve } from 'node:path';
import type { GivenModel } from '../models/demand.js';
import { feedsByName } from '../models/feeds.js';
import { openEach, resultKindOf } from '../results/index.js';
import { type Labelled, sampleOf } from '../results/labelled.js';
import { Bindings } from '../results/runtime/bindings.js';
import { CONSTANT_OUTPUT } from '../results/runtime/health.js';
import { ModelRun } from '../results/runtime/runtime.js';
import { PredictionsWriter, resultsWriter } from '../results/saving.js';
import type { Backend } from '../runtimes/index.js';
import type { SampleRecord } from '../store/records.js';
import { type SampleTensors, Tensors } from '../store/tensors.js';
import { said } from '../tasks/figures.js';
import type { Example, Judgement } from '../tasks/task.js';
import type { Sessions } from '../workers/inference/sessions.js';
import { type Comparison, comparePrecisions } from './agreement.js';
import { withAnswers } from './answers.js';
import { type Assessed, assess } from './assessment.js';
import type { Evaluation } from './evaluation.js';

export interface VerifyResult extends Assessed {
  backend: Backend | 'runner';
  /** What the runtime ran the model on. */
  device?: string;
  /** With a runner: how many samples' results an earlier call had kept. */
  reused?: number;
  output: string;
  subset: string;
  /** The device's work that was done on the host first. */
  deviceWork: string[];
  comparison?: Comparison;
  examples: Example[];
}

export interface Verifying {
  model: GivenModel;
  evaluation: Evaluation;
  sessions: Sessions;
  /** The dataset's output to run. */
  emit?: string;
  /** The files that the call reads, apart from the model's and the dataset's. */
  reads: readonly (string | undefined)[];
  /** Chooses the samples to run. It is asked more than once about each. */
  only?(record: SampleRecord, position: number): boolean;
  onSample?(record: SampleRecord, judgement: Judgement | undefined): void;
  signal?: AbortSignal;
  onProgress?(done: number, total: number): void;
  /** The dataset has just been made for this model. */
  isOwnModel?: boolean;
}

export const filesRead = ({ model, evaluation, reads }: Pick<Verifying, 'model' | 'evaluation' | 'reads'>) => [
  model.model?.path,
  model.aipp,
  ...feedsByName(model.feed).values(),
  ...evaluation.against,
  ...reads,
];

/** Throws where the results or predictions could not be saved. It needs no dataset, and changes nothing. */
export function checkSaving(verifying: Pick<Verifying, 'model' | 'evaluation' | 'reads'>): void {
  const { saveResults, savePredictions } = verifying.evaluation;
  const destination = { reads: filesRead(verifying), names: () => [] };
  if (saveResults) resultsWriter(saveResults, destination);
  if (savePredictions) new PredictionsWriter(savePredictions, destination);
}

export async function verifyDataset(labelled: Labelled<SampleTensors>, verifying: Verifying): Promise<VerifyResult> {
  const { model: given, evaluation, sessions, only } = verifying;
  const { data, context, count } = labelled;
  const { against, saveResults } = evaluation;
  const bindings = new Bindings(data, given, verifying.emit);
  const binding = bindings.main(against.some((path) => resultKindOf(path).runsModel));
  const otherBinding = bindings.otherPrecisionOf(binding);
  const { model, output } = binding;

  function* records(): Generator<SampleRecord> {
    let position = 0;
    for (const record of labelled.samples()) if (only?.(record, position++) ?? true) yield record;
  }
  function* names() {
    for (const { name } of records()) yield name;
  }
  const destination = { reads: [...filesRead(verifying), ...data.record.inputs], names };
  const dataset = data instanceof Tensors ? data : undefined;
  const note = dataset && { dataset: resolve(dataset.folder), subset: data.subset, output, model: resolve(model.path) };
  const results = saveResults ? resultsWriter(saveResults, destination, note) : undefined;

  const baselines = await openEach(against, {
    dataset: { data, records, binding },
    samples: () => Array.from(records(), (record) => sampleOf(data, record, output)),
    hints: { ...context, model, loosely: true },
    feed: given.feed,
    carried: given.carried,
    sessions,
  });
  const session = await sessions.open({ ...given, model });
  const main = new ModelRun(data, records(), binding, session);
  const other = otherBinding && new ModelRun(data, records(), otherBinding, session);

  const spec = data.specOf(output);
  const isWhole = !only && count === data.record.samples;
  const keepsAnswers = isWhole && (verifying.isOwnModel || dataset?.takesAnswersOf(model.path));
  let done = 0;
  const { otherPrecision, ...assessed } = await withAnswers(keepsAnswers ? dataset : undefined, binding, (keep) =>
    assess(evaluation, {
      ...destination,
      labelled: labelled.kind !== undefined,
      context,
      stated: spec.pipeline.scoring,
      main,
      name: model.path,
      otherPrecision: otherBinding &&
        other && { source: other, isQuantized: !spec.quantization, output: otherBinding.output, mainOutput: output },
      against: baselines,
      keepsSamples: Boolean(keep ?? verifying.onSample),
      readsOutputs: results !== undefined,
      onSample(own) {
        if (own.raw) results?.write(own.sample.name, own.raw);
        if (own.record) verifying.onSample?.(own.record, own.judgement);
        keep?.(own);
        verifying.onProgress?.(++done, count);
      },
    }),
  );

  let comparison: Comparison | undefined;
  if (otherBinding && otherPrecision?.agreement !== undefined) {
    const ours = { output, metrics: assessed.metrics };
    const theirs = { output: otherBinding.output, metrics: otherPrecision.metrics };
    const sides = spec.quantization ? { float: theirs, quantized: ours } : { float: ours, quantized: theirs };
    comparison = comparePrecisions(sides, otherPrecision.agreement);
  }
  // The input is not to blame where the original works on it.
  const isInputSound =
    assessed.models?.[0]?.isReference === false && !baselines.some(({ source }) => source.faults?.().length);
  const faults = [main, other]
    .flatMap((run) => run?.faults?.() ?? [])
    .map((fault) => (isInputSound && fault === main.health.constant ? CONSTANT_OUTPUT : fault));
  return {
    ...assessed,
    backend: session.backend,
    device: session.device,
    output,
    subset: data.subset,
    deviceWork: binding.feed.deviceWork,
    comparison,
    examples: assessed.examples ?? [],
    problems: said([...faults, ...assessed.problems]),
    warnings: said([
      ...session.warnings,
      ...(binding.others?.warnings ?? []),
      ...labelled.warnings,
      ...assessed.warnings,
      ...(results?.warnings ?? []),
    ]),
  };
}
