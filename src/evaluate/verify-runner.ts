// Runs a prepared dataset through the user's own program, and scores it.
import { UsageError } from '../errors.js';
import { itemAt } from '../lists.js';
import type { Model } from '../models/model.js';
import { openEach } from '../results/index.js';
import { type Labelled, sampleOf } from '../results/labelled.js';
import type { RunnerCommand } from '../results/runner/command.js';
import { runnerResults } from '../results/runner/runner.js';
import { PredictionsWriter } from '../results/saving.js';
import type { Tensors } from '../store/tensors.js';
import { said } from '../tasks/figures.js';
import { readSettings } from '../tasks/settings.js';
import { assess } from './assessment.js';
import { checkGoals } from './goals.js';
import { filesRead, type Verifying, type VerifyResult } from './verify.js';

/** The device's model may take another layout or type than the one on the host, so nothing is held against `model`. */
function outputFor(data: Tensors, emit: string | undefined, model: Model | undefined): string {
  const { outputs } = data.record;
  if (emit) data.specOf(emit);
  if (emit || outputs.length === 1) return emit ?? itemAt(outputs, 0);
  const [input] = model?.inputs ?? [];
  const named = outputs.filter((output) => output === input?.name);
  const [only, rival] =
    named.length > 0 ? named : outputs.filter((output) => data.specOf(output).dtype === input?.dtype);
  if (only && !rival) return only;
  throw new UsageError(`the dataset has the outputs ${outputs.join(' and ')}. Say which the runner takes with --emit.`);
}

export async function verifyByRunner(
  labelled: Labelled,
  runner: RunnerCommand,
  verifying: Verifying,
): Promise<VerifyResult> {
  const { model: given, evaluation, sessions, signal, onProgress } = verifying;
  const { against, saveResults, savePredictions, task, labelOffset, set, goals } = evaluation;
  const { data, context } = labelled;
  const output = outputFor(data, verifying.emit, given.model);
  const stated = data.specOf(output).pipeline.scoring;
  const samples = Array.from(labelled.samples(), (record) => ({
    ...sampleOf(data, record, output),
    file: data.fileOf(record, output).file,
  }));
  const destination = {
    reads: [...filesRead(verifying), ...data.record.inputs],
    names: () => samples.map(({ name }) => name),
  };
  // A wrong call must fail before the device has spent its time.
  checkGoals(goals, { labelled: labelled.kind !== undefined, compares: against.length > 0 });
  if (savePredictions) new PredictionsWriter(savePredictions, destination);

  const hints = {
    ...context,
    task,
    labelOffset,
    settings: readSettings(set, stated),
    model: given.model,
    loosely: true,
  };
  const dataset = { data, records: labelled.samples, output };
  const request = { dataset, samples: () => samples, hints, feed: given.feed, carried: given.carried, sessions };
  const baselines = await openEach(against, request);
  const main = await runnerResults.open(runner.text, {
    ...request,
    // The host's model tells the shapes of the device's results too.
    hints: { ...hints, model: given.model ?? baselines[0]?.source.model, loosely: !given.model, dtype: runner.dtype },
    running: { timeout: runner.timeout, saveResults, reads: destination.reads, signal, onProgress },
  });
  try {
    const { otherPrecision: _, ...assessed } = await assess(evaluation, {
      ...destination,
      labelled: labelled.kind !== undefined,
      context,
      stated,
      main,
      name: 'the runner',
      against: baselines,
      listsDisagreements: true,
      onSample: () => signal?.throwIfAborted(),
    });
    return {
      ...assessed,
      backend: 'runner',
      output,
      subset: data.subset,
      deviceWork: [],
      reused: main.reused,
      examples: assessed.examples ?? [],
      summary: [...main.assumptions, ...assessed.summary],
      problems: said([...(main.faults?.() ?? []), ...assessed.problems]),
      warnings: said([...labelled.warnings, ...main.warnings, ...assessed.warnings]),
    };
  } finally {
    main.close?.();
  }
}
