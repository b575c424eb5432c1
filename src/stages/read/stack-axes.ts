// Decides whether an array is one sample or a stack of them, by naming its axes.
import { DataError, UsageError } from '../../errors.js';
import { elementCount, formatShape, UNIT_AXIS } from '../../tensor/tensor.js';
import { axesNamed } from '../value/layout.js';
import type { OpenedArray } from './formats/format.js';

export const SAMPLE = 'sample';

export const lengthsOf = (shape: readonly (number | null)[]): (number | null)[] =>
  shape.filter((length) => length !== 1);

/** Whether some order of the lengths gives the model's, in which null takes any. */
function couldBe(shape: readonly number[], wanted: readonly (number | null)[]): boolean {
  const rest = lengthsOf(shape);
  for (const length of lengthsOf(wanted).filter((each) => each !== null)) {
    if (!rest.includes(length)) return false;
    rest.splice(rest.indexOf(length), 1);
  }
  return rest.length <= wanted.filter((length) => length === null).length;
}

/** Names the axes, and so decides whether the array is one sample or a stack. */
export function guessAxes(
  { array: { shape }, rows, axes }: OpenedArray,
  wanted: readonly (number | null)[] | undefined,
): string[] {
  const named = (sampleAxis: number) => shape.map((_, axis) => (axis === sampleAxis ? SAMPLE : `axis${axis}`));
  if (axes) return axes;
  if (rows) return named(0);
  if (!wanted || couldBe(shape, wanted)) return named(-1);
  const candidates = [...shape.keys()].filter((axis) => couldBe(shape.toSpliced(axis, 1), wanted));
  const [flat, further] = lengthsOf(wanted);
  if (candidates.length === 0)
    return named(!further && shape.length > 2 && elementCount(shape.slice(1)) === flat ? 0 : -1);
  if (candidates.length === 1 && candidates[0] === 0) return named(0);
  const choices = candidates.map((axis) => `--input-axes ${named(axis)}`).join(' or ');
  throw new UsageError(
    `is ${formatShape(shape)}, and which axis holds the samples is not clear. Give ${choices}; time and channel are names too.`,
  );
}

export function statedAxes(stated: readonly string[], shape: readonly number[]): string[] {
  const axes = axesNamed(
    stated.map((name) => (/^(n|samples?|batch)$/i.test(name) ? SAMPLE : name.toLowerCase())),
    [],
  );
  const named = axes.filter((axis) => axis !== UNIT_AXIS);
  if (axes.length !== shape.length || new Set(named).size < named.length) {
    throw new DataError(
      `is ${formatShape(shape)}, and the axes are named ${axes.join(', ')}: --input-axes needs ${shape.length} different names`,
    );
  }
  return axes;
}
