import type { GivenModel } from '../models/demand.js';
import { bitsOf, readModel } from '../models/index.js';
import type { Model } from '../models/model.js';
import { resultKindOf } from '../results/index.js';

/** The model and those that --against names, with the widest numbers first. Otherwise they keep their order. */
export const byPrecision = (main: Model, against: readonly string[]): { model: Model; bits: number }[] =>
  [main, ...against.filter((path) => resultKindOf(path).runsModel).map(readModel)]
    .map((model) => ({ model, bits: bitsOf(model) }))
    .sort((a, b) => b.bits - a.bits);

/** The model to choose a recipe on. A broken conversion would show nothing, or favour a wrong recipe. */
export function originalAmong(given: GivenModel, against: readonly string[]): GivenModel {
  const { model, feed, carried } = given;
  const original = model && against.length > 0 ? byPrecision(model, against)[0]?.model : model;
  if (original === model) return given;
  // --shape and its like speak of --model's input, and so hold only for an input of the same form.
  const inputsOf = (each?: Model) => JSON.stringify(each?.inputs.map(({ name, dtype, shape }) => [name, dtype, shape]));
  return inputsOf(original) === inputsOf(model)
    ? { ...given, model: original, device: undefined }
    : { model: original, feed, carried };
}
