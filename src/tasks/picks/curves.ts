// From a picker's outputs to a probability of each class at each moment of a window.
import { range } from '../../lists.js';
import type { NumberArray } from '../../tensor/dtype.js';
import { lengthOf, longAxes } from '../../tensor/tensor.js';
import { isProbability, type Outputs, valueAt } from '../outputs.js';
import type { Sample } from '../task.js';

/** A picker tells few classes apart. */
const MOST_CLASSES = 8;

export interface Curves {
  classes: number;
  /** The window's length, or 1 where the model speaks only of the window's centre. */
  length: number;
  /** One class's probability at each moment. */
  of(index: number): ArrayLike<number>;
}

export const windowLengthOf = ({ input }: Sample): number | undefined =>
  input?.axes.includes('time') ? lengthOf(input, 'time') : undefined;

function columnOf(values: NumberArray, column: number, columns: number): NumberArray {
  const picked = values.slice(0, values.length / columns);
  for (let row = 0; row < picked.length; row++) picked[row] = values[row * columns + column] as number;
  return picked;
}

/** Reads [classes, time], [time, classes], an output for each class, or one vector for the whole window. */
export function curvesOf(outputs: Outputs, sample: Sample): Curves | undefined {
  const length = windowLengthOf(sample);
  const real = outputs.filter(({ kind }) => kind === 'real');
  if (!length) return undefined;
  for (const output of real) {
    const [a = 1, b = 1, further] = longAxes(output.shape);
    const { values } = output;
    if (further || Math.min(a, b) === 1 || Math.min(a, b) > MOST_CLASSES) continue;
    if (b === length)
      return { classes: a, length, of: (index) => values.subarray(index * length, (index + 1) * length) };
    if (a === length) return { classes: b, length, of: (index) => columnOf(values, index, b) };
  }
  const separate = real.filter(({ values }) => values.length === length).map(({ values }) => values);
  if (separate.length > 0) return { classes: separate.length, length, of: (index) => separate[index] ?? [] };
  const vector = real.find((output) => longAxes(output.shape).length === 1 && output.values.length <= MOST_CLASSES);
  return vector && { classes: vector.values.length, length: 1, of: (index) => [valueAt(vector.values, index)] };
}

export function holdsProbabilities({ classes, length, of }: Curves): boolean {
  for (let index = 0; index < classes; index++) {
    const curve = of(index);
    for (let time = 0; time < length; time++) if (!isProbability(curve[time] as number)) return false;
  }
  return true;
}

/** An arrival is brief, so a class that is likely for most of a window is the noise. */
export const isMostlyHigh = ({ length, of }: Curves, index: number): boolean =>
  Array.from(of(index)).filter((value) => value > 0.5).length * 2 > length;

export function softmaxOf(logits: Curves): Curves {
  const all = range(0, logits.classes - 1).map(logits.of);
  function of(index: number): Float64Array {
    const own = logits.of(index);
    return new Float64Array(logits.length).map((_, time) => {
      let total = 0;
      for (const other of all) total += Math.exp(valueAt(other, time) - valueAt(own, time));
      return 1 / total;
    });
  }
  return { ...logits, of };
}
