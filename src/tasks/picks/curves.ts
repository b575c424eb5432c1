// From a picker's outputs to a probability of each class at each moment of a window.
import { lengthOf, longAxes } from '../../tensor/tensor.js';
import { isProbability, type Outputs, valueAt } from '../outputs.js';
import type { Sample } from '../task.js';

/** A picker tells few classes apart. */
const MOST_CLASSES = 8;

export interface Curves {
  classes: number;
  /** The window's length, or 1 where the model speaks only of the window's centre. */
  length: number;
  at(index: number, time: number): number;
}

export const windowLengthOf = ({ input }: Sample): number | undefined =>
  input?.axes.includes('time') ? lengthOf(input, 'time') : undefined;

/** Reads [classes, time], [time, classes], an output for each class, or one vector for the whole window. */
export function curvesOf(outputs: Outputs, sample: Sample): Curves | undefined {
  const length = windowLengthOf(sample);
  const real = outputs.filter(({ kind }) => kind === 'real');
  if (!length) return undefined;
  for (const output of real) {
    const [a = 1, b = 1, further] = longAxes(output.shape);
    const { values } = output;
    if (further || Math.min(a, b) === 1 || Math.min(a, b) > MOST_CLASSES) continue;
    if (b === length) return { classes: a, length, at: (index, time) => values[index * length + time] ?? Number.NaN };
    if (a === length) return { classes: b, length, at: (index, time) => values[time * b + index] ?? Number.NaN };
  }
  const separate = real.filter(({ values }) => values.length === length).map(({ values }) => values);
  if (separate.length > 0)
    return { classes: separate.length, length, at: (index, time) => valueAt(separate[index] ?? [], time) };
  const vector = real.find((output) => longAxes(output.shape).length === 1 && output.values.length <= MOST_CLASSES);
  return vector && { classes: vector.values.length, length: 1, at: (index) => valueAt(vector.values, index) };
}

export function holdsProbabilities({ classes, length, at }: Curves): boolean {
  for (let index = 0; index < classes; index++)
    for (let time = 0; time < length; time++) if (!isProbability(at(index, time))) return false;
  return true;
}

/** An arrival is brief, so a class that is likely for most of a window is the noise. */
export function isMostlyHigh({ length, at }: Curves, index: number): boolean {
  let high = 0;
  for (let time = 0; time < length; time++) if (at(index, time) > 0.5) high++;
  return high * 2 > length;
}

export function softmaxOf(logits: Curves): Curves {
  function at(index: number, time: number): number {
    let total = 0;
    for (let other = 0; other < logits.classes; other++)
      total += Math.exp(logits.at(other, time) - logits.at(index, time));
    return 1 / total;
  }
  return { ...logits, at };
}
