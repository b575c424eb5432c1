// How well one class's scores put the samples that have it above those that do not.
import { valueAt } from '../outputs.js';

/** As scikit-learn's `average_precision_score`: equal scores share one threshold, and nothing is interpolated. */
export function averagePrecision(negatives: readonly number[], positives: readonly number[]): number {
  const falling = (scores: readonly number[]) => Float64Array.from(scores).sort().reverse();
  const absent = falling(negatives);
  const present = falling(positives);
  let found = 0;
  let mistaken = 0;
  let total = 0;
  for (const score of present) {
    while (valueAt(present, found) >= score) found++;
    while (valueAt(absent, mistaken) >= score) mistaken++;
    total += found / (found + mistaken);
  }
  return total / present.length;
}

/** The variance of the area under the curve for scores that are guessed, by Mann and Whitney. */
export const guessedVariance = (negatives: number, positives: number): number =>
  (negatives + positives + 1) / (12 * negatives * positives);
