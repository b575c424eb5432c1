import { DataError, suggest, UsageError } from '../errors.js';
import { blockFor, readAippConfig } from '../formats/aipp/config.js';
import type { AippFields } from '../formats/aipp/fields.js';
import { type DType, dtypes, isDType } from '../tensor/dtype.js';
import { formatShape } from '../tensor/tensor.js';
import { readModel } from './index.js';
import type { Model, Port } from './model.js';

export interface ModelOptions {
  /** The model whose input the tensors must fit. */
  model?: string;
  /** Which input, where the model has several. */
  modelInput?: string;
  /** With the batch axis: alone, or to fill the model's dynamic axes. */
  shape?: readonly (number | null)[];
  dtype?: string;
  /** The order of the model's axes, such as `nchw`, where their lengths do not tell. */
  layout?: string;
  /** The Ascend AIPP config that the model is compiled with; by default the one inside an .om. */
  aipp?: string;
}

/** What the consumer of the tensors asks of them. Every part may be unstated. */
export interface Demand {
  /** How messages name it. */
  origin: string;
  model?: Model;
  input?: Port;
  shape?: readonly (number | null)[];
  dtype?: DType;
  layout?: string;
  aipp?: AippFields;
}

function chooseInput(model: Model, name: string | undefined, feed: readonly string[] = []): Port {
  const isFed = (input: Port) => name === undefined && feed.some((given) => given.startsWith(`${input.name}=`));
  const inputs = model.inputs.filter((input) => !input.auxiliary && !isFed(input));
  const names = inputs.map((input) => input.name);
  if (name !== undefined) {
    const named = inputs.find((input) => input.name === name || input.aliases?.includes(name));
    if (!named) throw new UsageError(`the model has no input "${name}". ${suggest(name, names)}`);
    return named;
  }
  if (inputs.length === 0) throw new DataError('the model has no input.');
  if (inputs.length > 1) {
    throw new UsageError(`the model has several inputs: ${names.join(', ')}. Name yours with --model-input.`);
  }
  return inputs[0]!;
}

function filledShape({ name, shape }: Port, given: ModelOptions['shape']): Demand['shape'] {
  if (!shape || !given) return shape ?? given;
  if (shape.length !== given.length || shape.some((length, i) => length !== null && length !== (given[i] ?? length))) {
    throw new DataError([
      `--shape ${formatShape(given)} contradicts the model's input "${name}", which is ${formatShape(shape)}.`,
      'Give every axis, the batch included; only the dynamic ones can change.',
    ]);
  }
  return shape.map((length, i) => length ?? given[i] ?? null);
}

export function readDemand({
  model: path,
  modelInput,
  shape,
  dtype,
  layout,
  aipp,
  feed,
}: ModelOptions & { feed?: readonly string[] }): Demand {
  const aippFor = (input: { rank?: number; name?: string }) =>
    aipp ? blockFor(readAippConfig(aipp), aipp, input) : undefined;
  if (dtype !== undefined && !isDType(dtype))
    throw new UsageError(`unknown --dtype "${dtype}". ${suggest(dtype, dtypes)}`);
  if (path === undefined) {
    if (modelInput !== undefined && !aipp) throw new UsageError('--model-input needs --model.');
    return {
      origin: shape ? '--shape' : dtype ? '--dtype' : '--layout',
      shape,
      dtype,
      layout,
      aipp: aippFor({ name: modelInput }),
    };
  }
  const model = readModel(path);
  const input = chooseInput(model, modelInput, feed);
  const origin = `the model's input "${input.name}"`;
  if (!isDType(input.dtype)) throw new DataError(`${origin} is ${input.dtype}, which tensorprep does not write.`);
  if (dtype && dtype !== input.dtype)
    throw new DataError(`--dtype ${dtype} contradicts ${origin}, which is ${input.dtype}.`);
  const config = aippFor({ rank: model.inputs.indexOf(input), name: input.name }) ?? input.aipp;
  // The shape of an input with AIPP is that of its source, which --shape does not speak of.
  const lengths = input.aipp ? (input.shape ?? undefined) : filledShape(input, shape);
  return { origin, model, input, shape: lengths, dtype: input.dtype, layout: layout ?? input.layout, aipp: config };
}
