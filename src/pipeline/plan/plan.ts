import { UsageError, within } from '../../errors.js';
import type { Probe } from '../../stages/read/reader.js';
import type { Role } from '../../stages/stage.js';
import type { TensorSpec } from '../../tensor/tensor.js';
import { describeChain, optionsOf, type Scoring, specOf, withOptions } from '../recipe/pipeline.js';
import { type Recipe, withReader } from '../recipe/recipe.js';
import { planFeed } from './feed.js';
import { fingerprintOf } from './fingerprint.js';
import { fitAipp, fitChain, PINNED_ADVICE } from './fit.js';
import { fitQuantization } from './quantization.js';

export interface PlannedStep {
  stage: string;
  module?: string;
  /** Only for a user's stage: a built-in one can be asked. */
  role?: Role;
  options: Record<string, unknown>;
  /** What comes out of it. */
  spec: TensorSpec;
}

export interface PlannedOutput {
  name: string;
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
  scoring?: Scoring;
}

/** How many of an output's steps come before there are samples. */
export const openingLength = (steps: readonly PlannedStep[]): number =>
  steps.findIndex(({ spec }) => !spec.continuous) + 1;

function checkOpenings({ outputs }: Plan): void {
  const openings = outputs.map(({ steps }) => JSON.stringify(steps.slice(0, openingLength(steps))));
  if (new Set(openings).size > 1)
    throw new UsageError(
      'the outputs must share their reader, and all stages up to the window: a dataset has one set of samples.',
    );
}

/** Makes every choice and reports every mismatch that can be known before the samples are read. */
export async function planRecipe(
  recipe: Recipe,
  { options, spec: probed, assumption }: Probe<unknown> = {},
): Promise<Plan> {
  const { pipeline, demand, quantize } = recipe;
  const chains = withReader(recipe.chains, (step) => ({ ...withOptions(step, options ?? {}), probed }));
  const demanding = demand.shape || demand.dtype || demand.layout;
  const outputs: PlannedOutput[] = [];
  const assumptions = [assumption];
  for (const [name, given] of chains) {
    const what = `the output "${name}" of ${pipeline.name}`;
    const fitting = { what, demand, adjustable: pipeline.adjustable, rounding: pipeline.rounding };
    const configured = fitQuantization(fitAipp(given, fitting), fitting, quantize);
    if (specOf(configured).continuous)
      throw new UsageError(`${what} needs a window stage, to cut the recording into samples.`);
    const chain = demanding ? fitChain(configured, fitting) : configured;
    const specs = describeChain(chain);
    const spec = specs.at(-1)!;
    for (const step of chain) {
      within(`${step.place}: ${step.stage.name}`, () => step.stage.complete?.(optionsOf(step)));
      assumptions.push(step.stage.assumption?.(optionsOf(step)));
    }
    outputs.push({
      name,
      steps: chain.map((step, i) => ({
        stage: step.stage.name,
        module: step.module,
        role: step.module ? step.stage.role : undefined,
        options: optionsOf(step),
        spec: specs[i]!,
      })),
      spec,
      fingerprint: await fingerprintOf(chain, spec),
      deviceWork: demanding ? planFeed(what, spec, demand, PINNED_ADVICE).deviceWork : [],
    });
  }
  const plan = {
    name: pipeline.name,
    description: pipeline.description,
    outputs,
    scoring: pipeline.scoring,
    assumptions: [...new Set(assumptions)].filter((each) => each !== undefined),
  };
  checkOpenings(plan);
  return plan;
}
