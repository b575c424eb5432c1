import { type EvaluationOptions, readEvaluation } from '../evaluate/evaluation.js';
import { type VerifyResult, verifyDataset } from '../evaluate/verify.js';
import { type ModelOptions, type RunningOptions, readGivenModel } from '../models/demand.js';
import { type LabelledOptions, openLabelled } from '../results/labelled.js';
import { withSessions } from '../runtimes/sessions.js';

export interface VerifyOptions extends Omit<ModelOptions, 'dtype'>, RunningOptions, LabelledOptions, EvaluationOptions {
  /** An ONNX model, a TFLite model or an OpenVINO IR. */
  model: string;
  /** Which of the dataset's outputs to run. By default the first that fits, compared with its float or quantised form. */
  emit?: string;
  /** A folder for the model's outputs, under the names of the samples. */
  saveResults?: string;
  onProgress?(done: number, total: number): void;
}

/** Runs a prepared dataset through a model, and scores it where it has labels. */
export async function verify(folder: string, options: VerifyOptions): Promise<VerifyResult> {
  const { emit, labels, classes, onProgress } = options;
  const evaluation = readEvaluation(options);
  const labelled = await openLabelled(folder, options);
  const model = readGivenModel(options);
  return withSessions((sessions) =>
    verifyDataset(labelled, { model, evaluation, sessions, emit, reads: [labels, classes], onProgress }),
  );
}
