/** The chance that a sample of class 1 scores above one of class 0. A tie counts as a half. */
export function areaUnderCurve(negatives: readonly number[], positives: readonly number[]): number | undefined {
  if (negatives.length === 0 || positives.length === 0) return undefined;
  const sorted = Float64Array.from(negatives).sort();
  let below = 0;
  let notAbove = 0;
  let wins = 0;
  for (const score of Float64Array.from(positives).sort()) {
    while ((sorted[below] ?? Number.NaN) < score) below++;
    while ((sorted[notAbove] ?? Number.NaN) <= score) notAbove++;
    wins += (below + notAbove) / 2;
  }
  return wins / (negatives.length * positives.length);
}
