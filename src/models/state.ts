// The state of a streaming model: outputs that are the next window's inputs.
import { suggest, UsageError } from '../errors.js';
import type { Model, Port } from './model.js';

export interface Carried {
  output: string;
  input: string;
}

/** What tells a state's output from its input: stateN and state, h_out and h_in, hn and h0, present.0 and past.0. */
const AFFIXES = /next|new|updated|final|present|past|prev(ious)?|init(ial)?|(out|in)(put)?|key_values|[\W_]/g;
const STATE_NAME = /state|hidden|cache|memory|^[hc]\d*$/i;

const stemOf = (name: string) => name.toLowerCase().replace(AFFIXES, '');
const withoutStep = (name: string) => stemOf(name).replace(/[n0]$/, '');

function couldFeed(output: Port, input: Port): boolean {
  if (output.dtype !== input.dtype) return false;
  if (!output.shape || !input.shape) return true;
  const { shape } = input;
  return (
    shape.length === output.shape.length &&
    output.shape.every((length, i) => !length || length === (shape[i] ?? length))
  );
}

/** The outputs that plainly return to an input: their names say so, or only one fits an input that is called a state. */
export function evidentState({ inputs, outputs }: Model): Carried[] {
  const ports = inputs.filter(({ auxiliary }) => !auxiliary);
  if (ports.length < 2 || outputs.length < 2) return [];
  // The first input is the signal, which a model that cleans it also gives back.
  const candidates = ports.filter(({ name }, place) => place > 0 || STATE_NAME.test(name));
  return candidates.flatMap((input) => {
    const fitting = outputs.filter((output) => couldFeed(output, input));
    const named = (stem: (name: string) => string) =>
      fitting.filter(({ name }) => stem(name) !== '' && stem(name) === stem(input.name));
    const lists = [named(stemOf), named(withoutStep), STATE_NAME.test(input.name) ? fitting : []];
    const only = lists.find((list) => list.length === 1)?.[0];
    return only ? { output: only.name, input: input.name } : [];
  });
}

export const carryOptions = (state: readonly Carried[]): string =>
  state.map(({ output, input }) => `--carry ${output}=${input}`).join(' ');

/** Reads the values of --carry, each `output=input`. */
export function readCarried(model: Model | undefined, texts: readonly string[]): Carried[] {
  const carried = texts.map((text) => {
    if (!model) throw new UsageError('--carry needs --model.');
    const [from = '', to] = text.split('=');
    if (!to) throw new UsageError(`--carry ${text}: expected output=input.`);
    const portOf = (ports: readonly Port[], side: string, wanted: string) => {
      const port = ports.find(({ name, aliases }) => name === wanted || aliases?.includes(wanted));
      if (port) return port;
      const names = ports.map(({ name }) => name);
      throw new UsageError(`--carry ${text}: the model has no ${side} "${wanted}". ${suggest(wanted, names)}`);
    };
    const output = portOf(model.outputs, 'output', from);
    const input = portOf(model.inputs, 'input', to);
    if (!couldFeed(output, input))
      throw new UsageError(
        `--carry ${text}: the output is ${output.dtype} [${output.shape}], and the input ${input.dtype} [${input.shape}].`,
      );
    return { output: output.name, input: input.name };
  });
  const repeated = carried.find(({ input }, i) => carried.findIndex((other) => other.input === input) < i);
  if (repeated) throw new UsageError(`--carry gives the input "${repeated.input}" twice.`);
  return carried;
}
