import { DataError, suggest, UsageError } from '../errors.js';
import { blockFor, readAippConfig } from '../formats/aipp/config.js';
import type { AippFields } from '../formats/aipp/fields.js';
import { type DType, dtypes, isDType } from '../tensor/dtype.js';
import { formatShape } from '../tensor/tensor.js';
import { isKeyFeed } from './feeds.js';
import { readModel } from './index.js';
import type { Model, Port } from './model.js';
import { type Carried, carryOptions, evidentState, readCarried } from './state.js';

export interface ModelOptions {
  /** The model whose input the tensors must fit. */
  model?: string;
  /** Which input, where the model has several. */
  modelInput?: string;
  /** The input's shape, with the batch axis. With a model, it fills in the dynamic axes. */
  shape?: readonly (number | null)[];
  dtype?: DType | (string & {});
  /** The order of the model's axes, such as `nchw`, where their lengths do not tell. */
  layout?: string;
  /** The Ascend AIPP config that the model is compiled with; by default the one inside an .om. */
  aipp?: string;
}

export interface RunningOptions {
  /** The model's other inputs, each `name=file.npy`, `name=folder`, `name=number`, `name=key:k` or `name=column:c`. */
  feed?: readonly string[];
  /** Each `output=input`: an output of one window feeds that input at the next. It is zeros at each source's start. */
  carry?: readonly string[];
  /** Which runtime, where several can run the model. */
  runtime?: string;
  /** What it runs on, by the runtime's name for it. The default is the CPU. */
  device?: string;
  /** Threads; one for each core by default. */
  jobs?: number;
}

/** A call's model, parsed once, with all that the call says about it. Without a model, the flags stand in for one. */
export interface GivenModel extends Omit<ModelOptions, 'model'>, Omit<RunningOptions, 'carry'> {
  model?: Model;
  /** The values of --feed that name a place in the sources. `feed` has the others. */
  keyFeeds?: readonly string[];
  carried?: readonly Carried[];
}

export function readGivenModel(options: ModelOptions & RunningOptions): GivenModel {
  const { modelInput, shape, dtype, layout, aipp, carry = [], runtime, device } = options;
  const model = options.model === undefined ? undefined : readModel(options.model);
  const feed = options.feed?.filter((text) => !isKeyFeed(text));
  const keyFeeds = options.feed?.filter(isKeyFeed);
  const carried = readCarried(model, carry);
  return { model, modelInput, shape: shape?.slice(), dtype, layout, aipp, feed, keyFeeds, carried, runtime, device };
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

const isCalled = (input: Port, name: string) => input.name === name || Boolean(input.aliases?.includes(name));

function namedInput(model: Model, name: string): Port {
  const inputs = model.inputs.filter((input) => !input.auxiliary);
  const named = inputs.find((input) => isCalled(input, name));
  if (named) return named;
  const names = inputs.map((input) => input.name);
  throw new UsageError(`the model has no input "${name}". ${suggest(name, names)}`);
}

/** The inputs that take their values from the sources: all but those that --feed or --carry gives as the model runs. */
export function inputsToPrepare(model: Model, { feed = [], carried = [] }: GivenModel): Port[] {
  const isGiven = ({ name }: Port) =>
    feed.some((given) => given.startsWith(`${name}=`)) || carried.some(({ input }) => input === name);
  return model.inputs.filter((input) => !input.auxiliary && !isGiven(input));
}

/** The input that --model-input names or else the only one that is left, if any is. */
function remainingInput(model: Model, given: GivenModel, taken: readonly Port[]): Port | undefined {
  if (given.modelInput !== undefined) return namedInput(model, given.modelInput);
  const inputs = inputsToPrepare(model, given).filter((input) => !taken.includes(input));
  if (inputs.length <= 1) return inputs[0];
  const names = inputs.map((input) => input.name);
  const state = evidentState(model).filter(({ input }) => names.includes(input));
  throw new UsageError([
    `the model has several inputs: ${names.join(', ')}. Name yours with --model-input.`,
    state.length > 0 ? `To carry its state from each window to the next, give ${carryOptions(state)}.` : '',
  ]);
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

const aippFor = ({ aipp }: GivenModel, input: { rank?: number; name?: string }) =>
  aipp ? blockFor(readAippConfig(aipp), aipp, input) : undefined;

function statedType({ dtype }: GivenModel): DType | undefined {
  if (dtype === undefined || isDType(dtype)) return dtype;
  throw new UsageError(`unknown --dtype "${dtype}". ${suggest(dtype, dtypes)}`);
}

function demandOfFlags(options: GivenModel): Demand {
  const { shape, layout, modelInput, aipp } = options;
  const dtype = statedType(options);
  if (modelInput !== undefined && !aipp) throw new UsageError('--model-input needs --model.');
  const origin = (shape && '--shape') ?? (dtype && '--dtype') ?? '--layout';
  return { origin, shape, dtype, layout, aipp: aippFor(options, { name: modelInput }) };
}

function demandOfInput(model: Model, input: Port, options: GivenModel): Demand {
  const dtype = statedType(options);
  const origin = `the model's input "${input.name}"`;
  if (!isDType(input.dtype)) throw new DataError(`${origin} is ${input.dtype}, which tensorprep does not write.`);
  if (dtype && dtype !== input.dtype) {
    throw new DataError(`--dtype ${dtype} contradicts ${origin}, which is ${input.dtype}.`);
  }
  const aipp = aippFor(options, { rank: model.inputs.indexOf(input), name: input.name }) ?? input.aipp;
  // An input with AIPP states the shape of the source frame, whereas --shape is the shape after AIPP.
  const shape = input.aipp ? (input.shape ?? undefined) : filledShape(input, options.shape);
  return { origin, model, input, shape, dtype: input.dtype, layout: options.layout ?? input.layout, aipp };
}

export function demandOf(options: GivenModel): Demand {
  const { model } = options;
  if (!model) return demandOfFlags(options);
  const input = remainingInput(model, options, []);
  if (!input) throw new DataError('the model has no input.');
  return demandOfInput(model, input, options);
}

export const readDemand = (options: ModelOptions): Demand => demandOf(readGivenModel(options));

/**
 * What is asked of each of a pipeline's outputs. An output that is named after one of the model's inputs feeds it.
 * The other outputs feed --model-input or the one input that is left; where none is, nothing is asked of them.
 */
export function demandsOf(options: GivenModel, outputs: readonly string[]): Map<string, Demand> {
  const { model } = options;
  if (!model) {
    const demand = demandOfFlags(options);
    return new Map(outputs.map((output) => [output, demand]));
  }
  const namesake = (output: string) => model.inputs.find((input) => !input.auxiliary && isCalled(input, output));
  const taken = outputs.flatMap((output) => namesake(output) ?? []);
  const needsRest = taken.length < outputs.length || options.modelInput !== undefined;
  const rest = needsRest ? remainingInput(model, options, taken) : undefined;
  // --shape, --dtype, --layout and --aipp speak of one input: the one that is chosen, or else the first that is fed.
  const main = rest ?? taken[0];
  if (!main) throw new DataError('the model has no input.');
  return new Map(
    outputs.map((output) => {
      const input = namesake(output) ?? rest;
      return [output, input ? demandOfInput(model, input, input === main ? options : {}) : { origin: 'the model' }];
    }),
  );
}
