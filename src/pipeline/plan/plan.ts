import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { UsageError, within } from '../../errors.js';
import type { Probe } from '../../stages/stage.js';
import { moduleDigest } from '../../stages/user-stage.js';
import type { TensorSpec } from '../../tensor/tensor.js';
import { checkOpenings } from '../execute/opener.js';
import { type Chain, describeChain, optionsOf, type Step, specOf, withOptions } from '../recipe/pipeline.js';
import { type Recipe, withReader } from '../recipe/recipe.js';
import { planFeed } from './feed.js';
import { fitAipp, fitChain, PINNED_ADVICE } from './fit.js';
import { fitQuantization } from './quantization.js';

export interface PlannedStep {
  stage: string;
  module?: string;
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
}

/** Options at their defaults are left out, so that a stage can gain an option without outdating datasets. */
function significantOptions(step: Step): [string, unknown][] {
  const options = optionsOf(step);
  return Object.entries(options)
    .filter(([name]) => {
      const { [name]: _, ...others } = options;
      return step.module || !isDeepStrictEqual(step.stage.options.safeParse(others).data, options);
    })
    .sort(([a], [b]) => (a < b ? -1 : 1));
}

async function fingerprintOf(chain: Chain, { dtype, shape, sampleRate }: TensorSpec): Promise<string> {
  const hash = createHash('sha256').update(JSON.stringify([dtype, shape, sampleRate]));
  for (const step of chain) {
    hash.update(
      JSON.stringify([step.module ? await moduleDigest(step.module) : step.stage.name, significantOptions(step)]),
    );
  }
  return hash.digest('hex').slice(0, 16);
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
    const fitting = { what, demand, adjustable: pipeline.adjustable };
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
    assumptions: [...new Set(assumptions)].filter((each) => each !== undefined),
  };
  checkOpenings(plan);
  return plan;
}
