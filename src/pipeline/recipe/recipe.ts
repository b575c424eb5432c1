// A pipeline with the options of one call applied: all that is known before the sources are.

import { suggest, UsageError } from '../../errors.js';
import type { Rounding } from '../../kernels/quantize.js';
import { itemAt } from '../../lists.js';
import { type Demand, demandsOf, type GivenModel, type ModelOptions } from '../../models/demand.js';
import type { Reader } from '../../stages/read/reader.js';
import { fannedOut } from './fan-out.js';
import { type Chain, optionNames, optionsOf, type Pipeline, readerOf, type Step, withOptions } from './pipeline.js';
import { applySettings, type GivenSettings, parseSettings, type Setting, withPresets } from './set.js';

export interface StatedQuantization {
  scale: number | readonly number[];
  zeroPoint?: number | readonly number[];
  dtype?: 'int8' | 'uint8';
  rounding?: Rounding;
}

export interface RecipeOptions extends ModelOptions {
  /** Which of the pipeline's outputs to make. */
  emit?: readonly string[];
  /** Changes to the pipeline: each `[output.]stage.option=value`, or an object such as `{ fit: { mode: 'stretch' } }`. */
  set?: GivenSettings;
  /** `model`, `raw`, or `scale=S,zero-point=Z`, or the same as an object. */
  quantize?: 'model' | 'raw' | (string & {}) | StatedQuantization;
  /** For the pipeline huggingface: a preprocessor_config.json, or timm's config.json. */
  processor?: string;
  /** Which array of an npz. */
  key?: string;
  /** A name for each axis of an array, such as sample, time, channel. */
  inputAxes?: readonly string[];
  /** The shape of one sample in a flat row or a headerless file. */
  inputShape?: readonly number[];
}

/** What a call, or the search, changes in a pipeline. */
export interface RecipeChanges extends Omit<RecipeOptions, keyof ModelOptions | 'set' | 'quantize'> {
  quantize?: string;
  set?: readonly Setting[];
  /** The target's device normalises pixels, so `--quantize raw` leaves that work to it, and not to the model. */
  deviceNormalizes?: boolean;
}

export function readChanges({
  emit,
  set,
  quantize,
  processor,
  key,
  inputAxes,
  inputShape,
}: RecipeOptions): RecipeChanges {
  const terms = typeof quantize === 'object' && Object.entries(quantize).filter(([, value]) => value !== undefined);
  const stated = terms ? terms.map((term) => term.join('=')).join() : quantize?.toString();
  return {
    emit,
    set: parseSettings(set),
    quantize: stated,
    processor,
    key,
    inputAxes: inputAxes?.slice(),
    inputShape: inputShape?.slice(),
  };
}

export interface Recipe {
  pipeline: Pipeline;
  chains: ReadonlyMap<string, Chain>;
  /** What is asked of each output. */
  demands: ReadonlyMap<string, Demand>;
  /** The first output's demand, which a reader may use to interpret its files. */
  demand: Demand;
  quantize?: string;
  deviceNormalizes?: boolean;
  reader: Reader;
  readerOptions: Record<string, unknown>;
  /** The channels that a later stage asks for by name. */
  wantedChannels?: readonly string[];
}

function emittedChains({ chains, emit: byDefault, name: pipeline }: Pipeline, emit = byDefault): Map<string, Chain> {
  if (emit.length === 0) throw new UsageError('--emit names no output.');
  return new Map(
    emit.map((name) => {
      const chain = chains.get(name);
      if (!chain) throw new UsageError(`${pipeline} has no output "${name}". ${suggest(name, [...chains.keys()])}`);
      return [name, chain];
    }),
  );
}

export function withReader(chains: ReadonlyMap<string, Chain>, change: (step: Step) => Step): Map<string, Chain> {
  return new Map([...chains].map(([name, chain]) => [name, chain.with(0, change(itemAt(chain, 0)))]));
}

/** Leaves out the optional stages that were not set, and moves a stage that needs the whole recording before the window. */
function arranged(given: Chain, optional: readonly string[]): Chain {
  const chain = given.filter(
    ({ stage, pinned, options }) => !optional.includes(stage.name) || pinned.some((option) => option in options),
  );
  const at = chain.findIndex(({ stage }) => 'cut' in stage);
  const [window, next] = at < 0 ? [] : chain.slice(at);
  return window && next?.stage.wholeRecording?.(optionsOf(next)) ? chain.toSpliced(at, 2, next, window) : chain;
}

function channelsWantedBy(chain: Chain): readonly string[] | undefined {
  return chain
    .map((step) => ('wantsChannels' in step.stage ? step.stage.wantsChannels?.(optionsOf(step)) : undefined))
    .find(Boolean);
}

/** `ownLabels` says where each source keeps its labels. */
export function readRecipe(
  pipeline: Pipeline,
  options: RecipeChanges,
  model: GivenModel = {},
  ownLabels?: string,
): Recipe {
  if (pipeline.lacksProcessor)
    throw new UsageError(`${pipeline.name} needs --processor: a preprocessor_config.json, or timm's config.json.`);
  const flags = [
    ['--key', 'key', options.key],
    ['--input-axes', 'axes', options.inputAxes],
    ['--input-shape', 'sampleShape', options.inputShape],
    ['--labels', 'labels', ownLabels],
  ] as const;
  const configured = applySettings(
    emittedChains(pipeline, options.emit),
    withPresets(options.set ?? [], pipeline.presets),
  );
  const flagged = withReader(
    new Map([...configured].map(([name, chain]) => [name, arranged(chain, pipeline.optional)])),
    (first) =>
      flags.reduce((step, [flag, option, value]) => {
        if (value === undefined) return step;
        if (optionNames(step.stage.options).includes(option)) return withOptions(step, { [option]: value });
        throw new UsageError(`${flag} does not apply to ${pipeline.name}, which starts with ${step.stage.name}.`);
      }, first),
  );
  const chains = fannedOut(flagged, model);
  const chain = itemAt([...chains.values()], 0);
  const demands = demandsOf(model, [...chains.keys()]);
  return {
    pipeline,
    chains,
    demands,
    demand: itemAt([...demands.values()], 0),
    quantize: options.quantize,
    deviceNormalizes: options.deviceNormalizes,
    reader: readerOf(chain),
    readerOptions: optionsOf(itemAt(chain, 0)),
    wantedChannels: channelsWantedBy(chain),
  };
}
