import { type LayeredResult, verifyWithLayers } from '../diagnose/layers/layers.js';
import { type EvaluationOptions, readEvaluation } from '../evaluate/evaluation.js';
import { type ModelOptions, type RunningOptions, readGivenModel } from '../models/demand.js';
import { type ProgressOptions, reporterOf } from '../progress.js';
import { type LabelledOptions, openLabelled } from '../results/labelled.js';
import type { ByTask, TaskName } from '../tasks/index.js';
import { withSessions } from '../workers/inference/sessions.js';

export interface VerifyOptions
  extends Omit<ModelOptions, 'dtype'>,
    RunningOptions,
    LabelledOptions,
    EvaluationOptions,
    ProgressOptions {
  /** An ONNX model, a TFLite model or an OpenVINO IR. */
  model: string;
  /** By default the labels and the outputs tell. */
  task?: TaskName | (string & {});
  /** Which of the dataset's outputs to run. By default the first that fits, compared with its float or quantised form. */
  emit?: string;
  /** A folder for the model's outputs, under the names of the samples. */
  saveResults?: string;
  /** Finds the layers of a quantised ONNX model that lose its accuracy, or what float16 cannot hold of a float one. */
  layers?: boolean;
}

/** Runs a prepared dataset through a model, and scores it where it has labels. */
export async function verify(folder: string, options: VerifyOptions): Promise<ByTask<LayeredResult>> {
  const { emit, labels, classes } = options;
  const onProgress = reporterOf(options, 'verify');
  const onLayerProgress = reporterOf(options, 'layers');
  const evaluation = readEvaluation(options);
  const labelled = await openLabelled(folder, options);
  const model = readGivenModel(options);
  return withSessions(
    (sessions) =>
      verifyWithLayers(labelled, {
        model,
        evaluation,
        sessions,
        emit,
        reads: [labels, classes],
        onProgress,
        onLayerProgress,
      }),
    options.jobs,
  ) as Promise<ByTask<LayeredResult>>;
}
