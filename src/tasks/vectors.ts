// Finds the one vector that a task reads among a model's outputs.
import { DataError, suggest, UsageError } from '../errors.js';
import { longAxes } from '../tensor/tensor.js';
import type { Output, Outputs } from './outputs.js';

export const vectorsOf = (outputs: Outputs): Output[] =>
  outputs.filter(({ shape, kind }) => longAxes(shape).length === 1 && kind !== 'index');

/** The one that `setting` states, or else the only one, or else the only one of this length. */
export function vectorAmong(outputs: Outputs, setting: string, stated: string | undefined, length?: number): Output {
  const vectors = vectorsOf(outputs);
  const names = vectors.map(({ name }) => name);
  const isMeant = ({ name, values }: Output) =>
    stated === undefined ? vectors.length === 1 || values.length === length : name === stated;
  const [only, other] = vectors.filter(isMeant);
  if (only && !other) return only;
  if (stated) throw new UsageError(`--set ${setting}: there is no vector "${stated}". ${suggest(stated, names)}`);
  throw new DataError(`the output could be ${names.join(' or ')}. Name one with --set ${setting}.`);
}
