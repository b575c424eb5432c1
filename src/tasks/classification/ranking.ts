// From a classifier's outputs to its likeliest classes.
import { longAxes } from '../../tensor/tensor.js';
import { sigmoid } from '../figures.js';
import { type Output, type Outputs, valueAt } from '../outputs.js';

export interface Ranking {
  /** Up to five of the model's indices, the likeliest first. Empty where every score is NaN. */
  top: number[];
  /** The probability of the likeliest. */
  confidence?: number;
  /** With two classes: a number that grows as the second gets likelier. */
  margin?: number;
}

export const isVector = ({ kind, shape }: Output): boolean => kind !== 'index' && longAxes(shape).length === 1;

/** One integer is the model's own choice, unless its name says that it counts something. */
export const isChoice = ({ kind, name, values }: Output): boolean =>
  kind === 'index' && values.length === 1 && !/len|count|num|size|step|state/i.test(name);

/** The model's own choice, or else the first vector of scores. Failing both, any one integer or one score. */
export function answerOf(outputs: Outputs): Output | undefined {
  const single = outputs.filter(({ values }) => values.length === 1);
  return outputs.find(isChoice) ?? outputs.find(isVector) ?? single.find(({ kind }) => kind !== 'real') ?? single[0];
}

/** Ties go to the lower index, as in numpy's argmax. NaN is never chosen. */
function topIndices(scores: ArrayLike<number>, count = 5): number[] {
  const top: { index: number; score: number }[] = [];
  let lowest = Number.NEGATIVE_INFINITY;
  for (let index = 0; index < scores.length; index++) {
    const score = valueAt(scores, index);
    if (Number.isNaN(score) || (top.length === count && score <= lowest)) continue;
    const at = top.findIndex((other) => score > other.score);
    top.splice(at < 0 ? top.length : at, 0, { index, score });
    top.length = Math.min(top.length, count);
    lowest = Math.min(...top.map((each) => each.score));
  }
  return top.map(({ index }) => index);
}

/** Scores that are not probabilities already go through a softmax. */
function confidenceOf(scores: ArrayLike<number>, best: number): number {
  let total = 0;
  let least = best;
  for (let i = 0; i < scores.length; i++) {
    total += valueAt(scores, i);
    least = Math.min(least, valueAt(scores, i));
  }
  // Quantised probabilities lose a little of their sum to rounding.
  if (least >= 0 && total > 0.8 && total < 1.02) return best;
  let exponentials = 0;
  for (let i = 0; i < scores.length; i++) exponentials += Math.exp(valueAt(scores, i) - best);
  return 1 / exponentials;
}

export function rank({ values, kind }: Output): Ranking {
  const top = topIndices(values);
  const [best] = top;
  return {
    top,
    confidence: kind === 'real' && best !== undefined ? confidenceOf(values, valueAt(values, best)) : undefined,
    margin: values.length === 2 ? valueAt(values, 1) - valueAt(values, 0) : undefined,
  };
}

/** A single score is that of class 1. */
export function rankSingle(score: number, isLogit: boolean): Ranking {
  if (Number.isNaN(score)) return { top: [] };
  const probability = isLogit ? sigmoid(score) : score;
  const second = score > (isLogit ? 0 : 0.5);
  return { top: second ? [1, 0] : [0, 1], confidence: second ? probability : 1 - probability, margin: score };
}
