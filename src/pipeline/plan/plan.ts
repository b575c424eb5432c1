import { attemptSync, UsageError, within } from '../../errors.js';
import { itemAt, zip } from '../../lists.js';
import type { Demand } from '../../models/demand.js';
import { builtInStages } from '../../stages/index.js';
import type { Probe } from '../../stages/read/reader.js';
import type { Role } from '../../stages/stage.js';
import { isFloat } from '../../tensor/dtype.js';
import type { Normalizing, TensorSpec } from '../../tensor/tensor.js';
import { type Chain, describeChain, optionsOf, specOf, type TaskSettings, withOptions } from '../recipe/pipeline.js';
import { type Recipe, withReader } from '../recipe/recipe.js';
import { fingerprintOf } from './fingerprint.js';
import { type Fitting, fitChain, fitDepth, PINNED_ADVICE } from './fit.js';
import { fitAipp, isForDevice } from './fit-aipp.js';
import { planInputAdapter } from './input-adapter.js';
import { fitQuantization } from './quantization.js';
import { type DescribedStep, normalizingOf, valueStepsOf } from './value-steps.js';

export interface PlannedStep extends DescribedStep {
  /** Stored only for a user's stage. `roleOf` answers for any step. */
  role?: Role;
}

export interface PlannedOutput {
  name: string;
  /** The model's input that it feeds, where the model has several. */
  input?: string;
  steps: PlannedStep[];
  spec: TensorSpec;
  /** A digest of all that decides the output's values. */
  fingerprint: string;
  /** What a device must do before the model can take the files. */
  deviceWork: string[];
}

/** A pipeline with every choice made. Plain data, so that it can be sent to a worker. */
export interface Plan {
  name: string;
  description?: string;
  outputs: PlannedOutput[];
  assumptions: string[];
  scoring?: TaskSettings;
}

export const roleOf = ({ stage, module, role }: Pick<PlannedStep, 'stage' | 'module' | 'role'>): Role | undefined =>
  module ? role : builtInStages.get(stage)?.role;

export const hasUsersStage = (steps: readonly Pick<PlannedStep, 'module'>[]): boolean =>
  steps.some(({ module }) => module);

/** How many of an output's steps come before there are samples. */
export const openingLength = (steps: readonly PlannedStep[]): number =>
  steps.findIndex(({ spec }) => !spec.continuous) + 1;

function checkOpenings(outputs: readonly PlannedOutput[]): void {
  const openings = outputs.map(({ steps }) => JSON.stringify(steps.slice(0, openingLength(steps))));
  if (new Set(openings).size > 1)
    throw new UsageError(
      'the outputs must share their reader, and all stages up to the window: a dataset has one set of samples.',
    );
}

const isDemanding = ({ shape, dtype, layout }: Demand) => Boolean(shape || dtype || layout);

function fitted(given: Chain, fitting: Fitting, quantize: string | undefined): Chain {
  const configured = fitAipp(fitDepth(given, fitting), fitting);
  if (isForDevice(specOf(configured), fitting.what, quantize)) return configured;
  const chain = fitQuantization(configured, fitting, quantize);
  if (specOf(chain).continuous)
    throw new UsageError(`${fitting.what} needs a window stage, to cut the recording into samples.`);
  return isDemanding(fitting.demand) ? fitChain(chain, fitting) : chain;
}

const stepsOf = (chain: Chain, specs = describeChain(chain)): PlannedStep[] =>
  zip(chain, specs).map(([step, spec]) => ({
    stage: step.stage.name,
    module: step.module,
    ...(step.module && { role: step.stage.role }),
    options: optionsOf(step),
    spec,
  }));

/** What raw pixels leave for a device to do. A model with an integer input takes them as they are. */
function normalizingLeft({ pipeline, quantize, deviceNormalizes }: Recipe, given: Chain, fitting: Fitting) {
  if (pipeline.normalizing) return pipeline.normalizing;
  const { dtype = 'float32' } = fitting.demand;
  if (quantize !== 'raw' || !deviceNormalizes || !isFloat(dtype)) return undefined;
  const left = attemptSync(() => normalizingOf(valueStepsOf(stepsOf(fitted(given, fitting, undefined)))));
  if (left instanceof Error) return undefined;
  return left.mean.some((mean) => mean !== 0) || left.std.some((std) => std !== 1) ? left : undefined;
}

async function planOutput(
  name: string,
  chain: Chain,
  { what, demand }: Fitting,
  assume: (text?: string) => void,
  normalizing?: Normalizing,
): Promise<PlannedOutput> {
  const specs = describeChain(chain);
  const spec = { ...itemAt(specs, -1), ...(normalizing && { normalizing }) };
  for (const [i, step] of chain.entries()) {
    within(`${step.place}: ${step.stage.name}`, () => step.stage.complete?.(optionsOf(step)));
    assume(step.stage.assumption?.(optionsOf(step), itemAt(specs, Math.max(i - 1, 0))));
  }
  const adapter = isDemanding(demand) ? planInputAdapter(what, spec, demand, PINNED_ADVICE) : undefined;
  if (adapter && adapter.batch === undefined && !demand.layout)
    assume(`Assuming that ${demand.origin} has no batch axis, and so is ${adapter.axes.join(', ')}.`);
  const inputs = demand.model?.inputs.filter(({ auxiliary }) => !auxiliary) ?? [];
  return {
    name,
    input: inputs.length > 1 ? demand.input?.name : undefined,
    steps: stepsOf(chain, specs),
    spec,
    fingerprint: await fingerprintOf(chain, spec),
    deviceWork: adapter?.deviceWork ?? [],
  };
}

/** Makes every choice and reports every mismatch that can be known before the samples are read. */
export async function planRecipe(
  recipe: Recipe,
  { options, spec: probed, assumption }: Probe<unknown> = {},
): Promise<Plan> {
  const { name: pipeline, description, adjustable, rounding, scoring } = recipe.pipeline;
  const chains = withReader(recipe.chains, (step) => ({ ...withOptions(step, options ?? {}), probed }));
  const assumptions = new Set<string>();
  const assume = (text?: string) => void (text && assumptions.add(text));
  assume(assumption);
  const outputs: PlannedOutput[] = [];
  for (const [name, given] of chains) {
    const demand = recipe.demands.get(name) ?? recipe.demand;
    const fitting = { what: `the output "${name}" of ${pipeline}`, demand, adjustable, rounding };
    const chain = fitted(given, fitting, recipe.quantize);
    outputs.push(await planOutput(name, chain, fitting, assume, normalizingLeft(recipe, given, fitting)));
  }
  checkOpenings(outputs);
  return { name: pipeline, description, outputs, assumptions: [...assumptions], scoring };
}

/** The channels that a later stage asks the reader for. */
export function wantedChannelsOf(steps: readonly { stage: string; options: object }[]): readonly string[] | undefined {
  return steps
    .map(({ stage, options }) => {
      const known = builtInStages.get(stage);
      return known && 'wantsChannels' in known ? known.wantsChannels?.(options) : undefined;
    })
    .find(Boolean);
}
