import { DataError } from '../errors.js';
import type { Batch } from '../runtimes/onnx.js';
import { isFloat, toNumbers } from '../tensor/dtype.js';

/** A classifier's answer for one sample. */
export interface Prediction {
  /** Up to five output indices, the likeliest first. */
  top: number[];
  /** How many scores the model gave; absent where it gave only its choice. */
  classes?: number;
  /** The probability of the likeliest. */
  confidence?: number;
}

export interface Accuracy {
  top1: number;
  /** Absent where the model gives only its choice. */
  top5?: number;
  correct: number;
  /** What was taken from the output index to get a label. */
  classOffset: number;
}

/** Ties go to the lower index, as in numpy's argmax. NaN is never chosen. */
export function topIndices(scores: ArrayLike<number>, count = 5): number[] {
  const top: number[] = [];
  for (let i = 0; i < scores.length; i++) {
    const score = scores[i]!;
    if (Number.isNaN(score) || (top.length === count && score <= scores[top[count - 1]!]!)) continue;
    const at = top.findIndex((other) => score > scores[other]!);
    top.splice(at < 0 ? top.length : at, 0, i);
    top.length = Math.min(top.length, count);
  }
  return top;
}

/** Scores that are not probabilities already go through a softmax. */
function confidenceOf(scores: ArrayLike<number>, best: number): number {
  let [sum, least, exponentials] = [0, best, 0];
  for (let i = 0; i < scores.length; i++) {
    sum += scores[i]!;
    least = Math.min(least, scores[i]!);
    exponentials += Math.exp(scores[i]! - best);
  }
  return least >= 0 && Math.abs(sum - 1) < 0.02 ? best : 1 / exponentials;
}

/** Reads one sample's outputs as a classifier's: a vector of scores or, failing that, one integer. */
export function predictionOf(outputs: readonly Batch[]): Prediction | undefined {
  const vectors = outputs.filter(({ shape }) => shape.filter((length) => length > 1).length === 1);
  const scores = vectors.find(({ dtype }) => isFloat(dtype) || dtype.endsWith('int8'));
  if (scores) {
    const values = toNumbers(scores.data, scores.dtype);
    const top = topIndices(values);
    return {
      top,
      classes: values.length,
      confidence: isFloat(scores.dtype) ? confidenceOf(values, values[top[0]!]!) : undefined,
    };
  }
  const choice = outputs.find(({ dtype, data }) => !isFloat(dtype) && data.length === 1);
  return choice && { top: [Number(choice.data[0])] };
}

/** TensorFlow's ImageNet models put a background class first. Labels that reach 1000 already count it. */
export const offsetFor = (classes: number | undefined, highestLabel: number) =>
  classes === 1001 && highestLabel < 1000 ? 1 : 0;

export function accuracyOf(
  predictions: readonly Prediction[],
  labels: readonly number[],
  offset?: number,
  strict = true,
): Accuracy {
  const { classes } = predictions[0]!;
  const highest = labels.reduce((a, b) => Math.max(a, b));
  if (strict && classes !== undefined && highest >= classes) {
    throw new DataError(
      `a label is ${highest}, and the model has ${classes} classes, 0 to ${classes - 1}. Are the labels 1-based, or for another model?`,
    );
  }
  const classOffset = offset ?? offsetFor(classes, highest);
  const hits = (depth: number) =>
    predictions.filter(({ top }, i) => top.slice(0, depth).includes(labels[i]! + classOffset)).length;
  const correct = hits(1);
  return { top1: correct / labels.length, top5: classes ? hits(5) / labels.length : undefined, correct, classOffset };
}
