import { type LayeredResult, verifyWithLayers } from '../diagnose/layers/layers.js';
import { UsageError } from '../errors.js';
import { type EvaluationOptions, readEvaluation } from '../evaluate/evaluation.js';
import { verifyByRunner } from '../evaluate/verify-runner.js';
import { demandOf, type ModelOptions, type RunningOptions, readGivenModel } from '../models/demand.js';
import { type ProgressOptions, reporterOf } from '../progress.js';
import { type LabelledOptions, openLabelled } from '../results/labelled.js';
import type { RunnerOptions } from '../results/runner/command.js';
import type { ByTask, TaskName } from '../tasks/index.js';
import { withSessions } from '../workers/inference/sessions.js';

export interface VerifyOptions
  extends Omit<ModelOptions, 'dtype'>,
    RunnerOptions,
    RunningOptions,
    LabelledOptions,
    EvaluationOptions,
    ProgressOptions {
  /** An ONNX model, a TFLite model or an OpenVINO IR. With `runner` it is not run, and only gives bare results their shapes. */
  model?: string;
  /** The type of the runner's results, where the files leave it open. */
  dtype?: string;
  /** By default the labels and the outputs tell. */
  task?: TaskName | (string & {});
  /** Which of the dataset's outputs to run. By default the first that fits, compared with its float or quantised form. */
  emit?: string;
  /** A folder for the model's outputs, under the names of the samples. */
  saveResults?: string;
  /** Finds the layers of a quantised ONNX model that lose its accuracy, or what float16 cannot hold of a float one. */
  layers?: boolean;
}

function checkWhatRuns(options: VerifyOptions): void {
  if (options.runner !== undefined) {
    const idle = (['runtime', 'device'] as const).find((name) => options[name] !== undefined);
    if (idle) throw new UsageError(`--${idle} is for a model that tensorprep runs, and so cannot go with --runner.`);
    return;
  }
  if (options.model === undefined) throw new UsageError('give --model, or --runner for a program of your own.');
  if (options.dtype !== undefined) throw new UsageError("--dtype needs --runner, whose results' type it states.");
}

/** Runs a prepared dataset through a model, and scores it where it has labels. */
export async function verify(folder: string, options: VerifyOptions): Promise<ByTask<LayeredResult>> {
  const { emit, labels, classes, signal } = options;
  const onProgress = reporterOf(options, 'verify');
  const onLayerProgress = reporterOf(options, 'layers');
  const evaluation = readEvaluation(options);
  const { runner } = evaluation;
  checkWhatRuns(options);
  const { dtype } = demandOf({ dtype: options.dtype });
  const labelled = await openLabelled(folder, options);
  const model = readGivenModel({ ...options, dtype: undefined });
  return withSessions((sessions) => {
    const verifying = {
      model,
      evaluation,
      sessions,
      emit,
      reads: [labels, classes],
      signal,
      onProgress,
      onLayerProgress,
    };
    return runner ? verifyByRunner(labelled, { ...runner, dtype }, verifying) : verifyWithLayers(labelled, verifying);
  }, options.jobs) as Promise<ByTask<LayeredResult>>;
}
