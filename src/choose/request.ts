import type { Decision } from '../decisions.js';
import { UsageError } from '../errors.js';
import type { Evaluation } from '../evaluate/evaluation.js';
import type { Inputs } from '../inputs/inputs.js';
import type { GivenModel } from '../models/demand.js';
import type { RecipeChanges } from '../pipeline/recipe/recipe.js';
import { shellWord } from '../wording.js';
import type { Sessions } from '../workers/inference/sessions.js';

/** What choosing needs of a call. */
export interface ChooseRequest {
  model: GivenModel;
  inputs: Inputs;
  /** The user's own changes, which every candidate keeps. */
  changes: RecipeChanges;
  evaluation: Pick<Evaluation, 'task' | 'set' | 'labelOffset'>;
  sessions: Sessions;
  /** Where nothing settles the recipe, takes the likeliest. */
  assume?: boolean;
  /** The dataset is going to be scored, so a fault in scoring is reported now. */
  willVerify?: boolean;
  signal?: AbortSignal;
  onProgress?(done: number, total: number): void;
}

/** How a recipe did on a sample of the labelled input. */
export interface Standing {
  recipe: string;
  /** The name and value of the task's main metric. */
  metric?: string;
  score?: number;
  /** How many samples it was tried on. A clear loser is dropped early. */
  samples: number;
}

/** The recipe that was chosen, and why. The dataset keeps it. */
export interface ChosenRecipe {
  /** A built-in pipeline. With `set`, `processor` and `quantize`, it is what a user could have typed. */
  name: string;
  description: string;
  set?: string[];
  processor?: string;
  quantize?: string;
  /** The task's settings that record how the labels showed the outputs to be read. */
  scoring?: Record<string, Record<string, unknown>>;
  evidence: 'metadata' | 'search' | 'assumed';
  /** What was read, tried or missing, in words. */
  reason: string;
  decisions?: Decision[];
  /** Ties, gains too small to take, and the usual settings that nothing stated. */
  notes?: string[];
  /** How many samples were run through the model to choose it. */
  inferences?: number;
  winner?: Standing;
  runnerUp?: Standing;
  /** The call's own `--set`, which wins over what `description` says. */
  overrides?: string[];
  warnings?: string[];
}

/** A recipe that could be right, with the words that name it on the command line. */
export interface LikelyRecipe {
  description: string;
  words: string[];
}

/** Nothing states or shows the recipe. */
export class UnsettledRecipeError extends UsageError {
  override readonly code = 'ERR_UNSETTLED_RECIPE';

  constructor(
    readonly lines: readonly string[],
    readonly recipes: readonly LikelyRecipe[],
    command = (words: string[]) => `tensorprep run ${words.map(shellWord).join(' ')} ...`,
  ) {
    super([
      ...lines,
      'You can name the recipe. These are the likeliest, and --assume takes the first:',
      ...recipes.flatMap(({ description, words }) => [`# ${description}`, command(words)]),
    ]);
  }
}
