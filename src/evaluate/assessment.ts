// What verify and score share: the options for scoring, the goals, and the saving of predictions.
import type { Model } from '../models/model.js';
import { type Destination, PredictionsWriter } from '../results/saving.js';
import { said } from '../tasks/figures.js';
import { type Score, Scoring } from '../tasks/scoring.js';
import { readSettings, type Settings, taskNamed } from '../tasks/settings.js';
import type { Context, Details } from '../tasks/task.js';
import type { Against } from './agreement.js';
import { type Goal, type GoalOptions, missedGoals, readGoals, requireLabels } from './goals.js';

export interface AssessOptions extends GoalOptions {
  /** By default the labels and the outputs tell. */
  task?: string;
  /** The task's settings, each `task.setting=value`. */
  set?: readonly string[];
  /** What to subtract from the model's class index to get a label. */
  labelOffset?: number;
  /** A second model, or saved results in any form that `score` reads. */
  against?: string;
  /** A file for the predictions, or a folder for masks. */
  savePredictions?: string;
}

export interface Assessed extends Details, Omit<Score, 'details'> {
  samples: number;
  against?: Against;
  /** Why it failed, such as NaN, a constant output or a missed threshold. Empty where it passed. */
  problems: string[];
}

/** Throws for a task, a setting or a metric that does not exist. It reads nothing. */
export function checkAssessOptions(options: AssessOptions): void {
  if (options.task !== undefined) taskNamed(options.task, '--task');
  readSettings(options.set);
  readGoals(options);
}

export interface Subject extends Destination {
  labelled: boolean;
  context: Context;
  /** The settings that the dataset's pipeline states. */
  stated?: Settings;
}

export class Assessment {
  readonly #goals: Goal[];
  readonly #settings: Settings;
  readonly #predictions?: PredictionsWriter;

  constructor(
    private readonly options: AssessOptions,
    private readonly subject: Subject,
  ) {
    this.#goals = readGoals(options);
    requireLabels(this.#goals, subject.labelled);
    this.#settings = readSettings(options.set, subject.stated);
    if (options.savePredictions) this.#predictions = new PredictionsWriter(options.savePredictions, subject);
  }

  /** The predictions that are saved are those of the `main` model. */
  scoring(model: Model | undefined, main = false): Scoring {
    const { task, labelOffset } = this.options;
    const savePredictions = main ? this.#predictions?.open : undefined;
    return new Scoring({
      ...this.subject.context,
      task,
      labelOffset,
      model,
      settings: this.#settings,
      savePredictions,
    });
  }

  /** `twin` is a second output of the dataset, which must meet the goals too. */
  conclude(samples: number, score: Score, twin?: Score): Assessed {
    const { details, warnings, ...rest } = score;
    const problems = said([score, ...(twin ? [twin] : [])].flatMap((each) => missedGoals(this.#goals, each)));
    this.#predictions?.commit();
    const idle = (this.options.set ?? []).filter((setting) => !setting.startsWith(`${score.task}.`));
    const notes = idle.map(
      (setting) => `--set ${setting} has no effect, since the task is ${score.task ?? 'unknown'}.`,
    );
    return {
      samples,
      ...rest,
      ...details,
      problems,
      warnings: [...warnings, ...notes, ...(this.#predictions?.warnings ?? [])],
    };
  }

  /** Removes a file of predictions that was left unfinished. */
  close(): void {
    this.#predictions?.discard();
  }
}
