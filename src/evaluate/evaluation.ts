// How a call wants its outputs scored, checked once.

import { UsageError } from '../errors.js';
import { statGiven } from '../formats/text.js';
import { type GivenSettings, settingTexts } from '../pipeline/recipe/set.js';
import { type RunnerCommand, type RunnerOptions, readRunner } from '../results/runner/command.js';
import { readSettings, taskNamed } from '../tasks/settings.js';
import { type Goal, type GoalOptions, readGoals } from './goals.js';

export interface EvaluationOptions extends GoalOptions {
  /** By default the labels and the outputs tell. */
  task?: string;
  /** The task's settings: each `task.setting=value`, or an object such as `{ detection: { iou: 0.5 } }`. */
  set?: GivenSettings;
  /** What to subtract from the model's class index to get a label. */
  labelOffset?: number;
  /** Other models, or saved results in any form that `score` reads. */
  against?: string | readonly string[];
  /** A file for the predictions, or a folder for masks. */
  savePredictions?: string;
}

export interface Evaluation extends Pick<EvaluationOptions, 'task' | 'labelOffset' | 'savePredictions'> {
  set: readonly string[];
  against: readonly string[];
  layers?: boolean;
  goals: readonly Goal[];
  saveResults?: string;
  runner?: RunnerCommand;
}

/** Throws for a task, a setting, a metric or a file that does not exist. */
export function readEvaluation(
  options: EvaluationOptions & RunnerOptions & Pick<Evaluation, 'saveResults' | 'layers'>,
): Evaluation {
  const { task, labelOffset, savePredictions, saveResults, layers } = options;
  if (task !== undefined) taskNamed(task, '--task');
  const set = settingTexts(options.set);
  readSettings(set);
  const runner = readRunner(options);
  if (runner && layers)
    throw new UsageError('--layers looks into a model on this machine, and so cannot go with --runner.');
  const against = [options.against || []].flat();
  for (const path of against) statGiven(path, '--against');
  return { task, set, labelOffset, goals: readGoals(options), against, savePredictions, saveResults, layers, runner };
}
