// Tries a candidate on the user's data, leaving nothing behind.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { attempt, TensorprepError } from '../../../errors.js';
import { verify } from '../../../evaluate/verify.js';
import { type Survey, survey } from '../../../inputs/survey.js';
import type { Model } from '../../../models/model.js';
import { whyNotRunnable } from '../../../runtimes/index.js';
import type { PrepareOptions } from '../call.js';
import { prepareWith } from '../prepare.js';
import { type Candidate, type Standing, withCandidate } from './choice.js';

/** What choosing needs of a call. */
export interface Asking {
  options: PrepareOptions;
  model?: Model;
  /** The settings of `--set` that are for the task. */
  taskSettings: readonly string[];
  labelOffset?: number;
  /** Whether the dataset is going to be verified. */
  verify?: boolean;
  onProgress?(done: number, total: number): void;
}

export const hasFailed = (result: unknown): result is TensorprepError => result instanceof TensorprepError;

/** A trial run with --limit should get the recipe of the whole input, unless only its samples have labels. */
export async function surveyWith(candidate: Candidate, options: PrepareOptions): Promise<Survey> {
  const given = withCandidate(options, candidate);
  const whole = await attempt(survey(candidate.name, { ...given, limit: undefined, sample: undefined }));
  return hasFailed(whole) ? survey(candidate.name, given) : whole;
}

/** Why recipes cannot be compared by their scores, and how to change that. */
export function obstacleTo({ labelling }: Survey, { model }: Asking): [reason: string, remedy: string] | undefined {
  const named = 'name a pipeline ("tensorprep list").';
  if (!model) return ['there is no model', `To settle it, give --model and --labels, or ${named}`];
  if (!labelling.origin)
    return [
      'the model does not say, and there are no labels',
      `To settle it, give --labels (a file, folders, key:y or column:label) for a few dozen samples, or ${named}`,
    ];
  const reason = whyNotRunnable(model);
  return reason ? [`the model does not say, and cannot be run (${reason})`, `To settle it, ${named}`] : undefined;
}

export interface Tried extends Standing {
  atChance: boolean;
}

/** Prepares `sample` sources in a temporary folder, or all if that is undefined, and scores up to `limit` samples. */
export async function trial(
  candidate: Candidate,
  { options, taskSettings, labelOffset }: Asking,
  { sample, limit }: { sample?: number; limit: number },
): Promise<Tried> {
  const output = mkdtempSync(join(tmpdir(), 'tensorprep-trial-'));
  try {
    const { target, subset, shard, dryRun, savePipeline, batch, limit: _, onProgress, ...kept } = options;
    await prepareWith(candidate.name, { ...withCandidate(kept, candidate), output, sample, maxFailed: sample });
    const { model = '', modelInput, shape, layout, feed, device, task } = options;
    const { metrics, headline, samples, atChance } = await verify(output, {
      model,
      modelInput,
      shape,
      layout,
      feed,
      device,
      task,
      labelOffset,
      set: taskSettings,
      limit,
    });
    return { recipe: candidate.description, metric: headline, score: metrics[headline ?? ''], samples, atChance };
  } finally {
    rmSync(output, { recursive: true, force: true });
  }
}
