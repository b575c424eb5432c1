import type { Ranked } from '../../../diagnose/search/race.js';
import type { PrepareOptions } from '../call.js';

/** A built-in pipeline with some options: what a user could have typed. */
export interface Candidate {
  name: string;
  description: string;
  set?: string[];
  processor?: string;
  quantize?: string;
}

/** How a candidate did on a sample of the labelled input. */
export type Standing = Pick<Ranked, 'recipe' | 'metric' | 'score' | 'samples'>;

export const standingOf = ({ recipe, metric, score, samples }: Standing): Standing => ({
  recipe,
  metric,
  score,
  samples,
});

/** The recipe that `run` chose, and why. The dataset keeps it. */
export interface ChosenRecipe extends Candidate {
  evidence: 'metadata' | 'search' | 'assumed';
  /** What was read, tried or missing, in words. */
  reason: string;
  winner?: Standing;
  runnerUp?: Standing;
  /** The call's own `--set`, which wins over what `description` says. */
  overrides?: string[];
  warnings?: string[];
}

/** The user's own options come last, and so win. */
export const withCandidate = (
  options: PrepareOptions,
  { set = [], processor, quantize }: Candidate,
): PrepareOptions => ({
  ...options,
  set: [...set, ...(options.set ?? [])],
  processor: options.processor ?? processor,
  quantize: options.quantize ?? quantize,
});

export function assumed(candidate: Candidate, reason: string, remedy: string): ChosenRecipe {
  const warning = `the recipe is assumed, because ${reason}: ${candidate.description}. If the model wants another, it loses accuracy with no error. ${remedy} Add --overwrite to replace tensors that were made with the guess.`;
  return { ...candidate, evidence: 'assumed', reason, warnings: [warning] };
}
