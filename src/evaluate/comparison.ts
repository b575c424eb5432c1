// Paired comparisons of two recipes or readings. A merit says how well one did on one sample, and higher is better.
import { itemAt, sum } from '../lists.js';

/** Up to this many differences, every way to flip their signs is counted. */
const MOST_EXACT = 12;

export interface Gain {
  /** How much better the first recipe is, on average. */
  mean: number;
  /** The standard error of that. */
  error: number;
  /** The probability of so large a gain between recipes that are truly equal. */
  luck: number;
}

/** The normal distribution's upper tail, to about 1%, which is all that a threshold needs. */
function upperTail(z: number): number {
  if (z < 0) return 1 - upperTail(-z);
  return Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI) / (0.661 * z + 0.339 * Math.sqrt(z * z + 5.51));
}

/** Between equal recipes, each difference is as likely to have the other sign. For right and wrong, this is McNemar's test. */
function luckOf(differences: readonly number[]): number {
  const total = sum(differences);
  if (total <= 0) return 1;
  const z = total / Math.hypot(...differences);
  // Nothing is decided by so weak a lead, so it is not worth counting exactly.
  if (differences.length > MOST_EXACT || z < 1.9) return upperTail(z);
  let totals = [0];
  for (const difference of differences) totals = totals.flatMap((each) => [each + difference, each - difference]);
  return totals.filter((each) => each >= total * (1 - 1e-9)).length / totals.length;
}

/** Compares two recipes on the samples that both have had. `unit` is the size of a large difference on one sample. */
export function gainOver(merits: readonly number[], others: readonly number[], unit: number): Gain {
  const all = merits.slice(0, others.length).map((merit, i) => merit - itemAt(others, i));
  const count = Math.max(all.length, 1);
  const mean = sum(all) / count;
  // One large difference is imagined, so that a few equal samples do not pass for certainty.
  const spread = Math.sqrt(all.reduce((total, difference) => total + (difference - mean) ** 2, unit ** 2));
  return {
    mean,
    error: spread / count,
    get luck() {
      return luckOf(all.filter((difference) => difference !== 0));
    },
  };
}
