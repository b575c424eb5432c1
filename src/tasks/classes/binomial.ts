// How sure a share of right answers is.

const Z = 1.959964;

/** Wilson's 95% interval, which also holds near 0 and 1. */
export function wilsonInterval(right: number, all: number): [low: number, high: number] {
  const centre = right + Z ** 2 / 2;
  const reach = Z * Math.sqrt((right * (all - right)) / all + Z ** 2 / 4);
  return [Math.max((centre - reach) / (all + Z ** 2), 0), Math.min((centre + reach) / (all + Z ** 2), 1)];
}

/** The probability of at least so many right answers, where each is right with the probability `chance`. */
export function binomialTail(right: number, all: number, chance: number): number {
  if (right <= all * chance) return 1;
  // The terms are summed from the last, in logarithms, since the first few are too small for a float.
  let logTerm = all * Math.log(chance);
  let tail = 0;
  for (let count = all; count >= right; count--) {
    tail += Math.exp(logTerm);
    logTerm += Math.log((count * (1 - chance)) / ((all - count + 1) * chance));
  }
  return chance > 0 ? tail : 0;
}
