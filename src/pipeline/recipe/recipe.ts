// A pipeline with the options of one call applied: all that is known before the sources are.
import { suggest, UsageError } from '../../errors.js';
import { type Demand, type ModelOptions, readDemand } from '../../models/demand.js';
import type { Reader } from '../../stages/stage.js';
import { type Chain, optionNames, optionsOf, type Pipeline, type Step, withOptions } from './pipeline.js';
import { applySettings } from './set.js';

export interface RecipeOptions extends ModelOptions {
  /** Which of the pipeline's outputs to make. */
  emit?: readonly string[];
  /** Changes to the pipeline, each `[output.]stage.option=value`. */
  set?: readonly string[];
  /** `model`, `raw`, or `scale=S,zero-point=Z`. */
  quantize?: string;
  /** For the pipeline huggingface: a preprocessor_config.json, or timm's config.json. */
  processor?: string;
  /** Which array of an npz. */
  key?: string;
  /** A name for each axis of an array, such as sample, time, channel. */
  inputAxes?: readonly string[];
}

export interface Recipe {
  pipeline: Pipeline;
  chains: ReadonlyMap<string, Chain>;
  demand: Demand;
  quantize?: string;
  reader: Reader;
  readerOptions: Record<string, unknown>;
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
  return new Map([...chains].map(([name, chain]) => [name, chain.with(0, change(chain[0]!))]));
}

/** `ownLabels` says where each source keeps its labels. */
export function readRecipe(pipeline: Pipeline, options: RecipeOptions, ownLabels?: string): Recipe {
  if (pipeline.lacksProcessor)
    throw new UsageError(`${pipeline.name} needs --processor: a preprocessor_config.json, or timm's config.json.`);
  const flags = [
    ['--key', 'key', options.key],
    ['--input-axes', 'axes', options.inputAxes],
    ['--labels', 'labels', ownLabels],
  ] as const;
  const chains = withReader(applySettings(emittedChains(pipeline, options.emit), options.set ?? []), (first) =>
    flags.reduce((step, [flag, option, value]) => {
      if (value === undefined) return step;
      if (optionNames(step.stage.options).includes(option)) return withOptions(step, { [option]: value });
      throw new UsageError(`${flag} does not apply to ${pipeline.name}, which starts with ${step.stage.name}.`);
    }, first),
  );
  const first = [...chains.values()][0]![0]!;
  return {
    pipeline,
    chains,
    demand: readDemand(options),
    quantize: options.quantize,
    reader: first.stage as Reader,
    readerOptions: optionsOf(first),
  };
}
