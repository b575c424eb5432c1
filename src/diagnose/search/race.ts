// Compares recipes on the same samples. Only the samples on which two recipes differ say which is better.
import { DataError } from '../../errors.js';
import { itemAt, sum } from '../../lists.js';
import type { Score } from '../../tasks/scoring.js';
import type { Variant } from './variants.js';

/** In standard errors: the lead at which two recipes are told apart, and at which the loser is no longer tried. */
const DISTINCT_AT = 1.96;
const DROPPED_AT = 3;

/** `cause` is what the task found wrong with the labels or the outputs. */
export class UnscoredError extends DataError {
  constructor(cause?: Error) {
    const plain = "the model's outputs cannot be scored against these labels, so recipes cannot be ranked.";
    super(cause?.message ?? plain, { cause });
  }
}

export interface Ranked {
  recipe: string;
  /** For a classifier, top-1. For another task, the mean of how right each sample was. */
  top1: number;
  /** The name and value of the task's main metric. */
  metric?: string;
  score?: number;
  /** How many samples it was tried on. A clear loser is dropped early. */
  samples: number;
  /** Whether these samples tell it apart from the winner. */
  distinct: boolean;
}

export interface Entrant {
  variant: Variant;
  /** How well it did on each sample that it was tried on, from 0 to 1, by the sample's position. */
  qualities: Map<number, number>;
}

/** How far `a` is ahead of `b`, in standard errors. For right and wrong answers, this is McNemar's test. */
export function lead(a: Entrant, b: Entrant): number {
  const differences = [...a.qualities].map(([position, quality]) => quality - (b.qualities.get(position) ?? quality));
  return sum(differences) / Math.sqrt(sum(differences.map((difference) => difference ** 2)) || 1);
}

export const beats = (a: Entrant, b: Entrant): boolean => lead(a, b) >= DISTINCT_AT;

const meanQuality = ({ qualities }: Entrant): number => sum([...qualities.values()]) / qualities.size;

/** The best first. Those that lasted longer come before those that were dropped, and a tie keeps the given order. */
export const ranked = <Each extends Entrant>(entrants: readonly Each[]): Each[] =>
  entrants.toSorted((a, b) => b.qualities.size - a.qualities.size || meanQuality(b) - meanQuality(a));

export const survivors = <Each extends Entrant>(entrants: readonly Each[]): Each[] =>
  entrants.filter((entrant) => entrants.every((rival) => lead(rival, entrant) < DROPPED_AT));

/**
 * Chance decides among recipes that are nearly as good. So the winner is the most likely of those that the best does not
 * clearly beat. It comes first, and the others follow by their scores.
 */
export function withWinnerFirst<Each extends Entrant>(entrants: readonly Each[]): Each[] {
  const order = ranked(entrants);
  const [best] = order;
  if (!best) return [];
  const level = order.filter((each) => each.qualities.size === best.qualities.size && !beats(best, each));
  const winner = level.reduce((most, each) => (each.variant.likelihood > most.variant.likelihood ? each : most));
  return [winner, ...order.filter((each) => each !== winner)];
}

/** Describes entrants of which the first is the winner. */
export const rankingOf = (entrants: readonly (Entrant & { score: Pick<Score, 'headline' | 'metrics'> })[]): Ranked[] =>
  entrants.map((entrant) => ({
    recipe: entrant.variant.description,
    top1: meanQuality(entrant),
    metric: entrant.score.headline,
    score: entrant.score.metrics[entrant.score.headline ?? ''],
    samples: entrant.qualities.size,
    distinct: beats(itemAt(entrants, 0), entrant),
  }));
