import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { suggest, UsageError, within } from '../errors.js';
import { type Demand, type ModelOptions, readDemand } from '../models/demand.js';
import type { Reader } from '../stages/stage.js';
import { moduleDigest } from '../stages/user-stage.js';
import type { TensorSpec } from '../tensor/tensor.js';
import { planFeed } from './feed.js';
import { fitAipp, fitChain, PINNED_ADVICE } from './fit.js';
import { type Chain, describeChain, optionsOf, type Pipeline, type Step } from './pipeline.js';
import { applySettings } from './set.js';

export interface RecipeOptions extends ModelOptions {
  /** Which of the pipeline's outputs to make. */
  emit?: readonly string[];
  /** Changes to the pipeline, each `[output.]stage.option=value`. */
  set?: readonly string[];
}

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

async function fingerprintOf(chain: Chain): Promise<string> {
  const hash = createHash('sha256');
  for (const step of chain) {
    hash.update(
      JSON.stringify([step.module ? await moduleDigest(step.module) : step.stage.name, significantOptions(step)]),
    );
  }
  return hash.digest('hex').slice(0, 16);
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

export const readerOf = ({ chains }: Pipeline): Reader => [...chains.values()][0]![0]!.stage as Reader;

/** Makes every choice and reports every mismatch that can be known before a sample is read. */
export async function planPipeline(
  pipeline: Pipeline,
  options: RecipeOptions,
): Promise<{ plan: Plan; demand: Demand }> {
  const chains = applySettings(emittedChains(pipeline, options.emit), options.set ?? []);
  const demand = readDemand(options);
  const demanding = demand.shape || demand.dtype || demand.layout;
  const outputs: PlannedOutput[] = [];
  const assumptions: string[] = [];
  for (const [name, given] of chains) {
    const what = `the output "${name}" of ${pipeline.name}`;
    const fitting = { what, demand, adjustable: pipeline.adjustable };
    const configured = fitAipp(given, fitting);
    const chain = demanding ? fitChain(configured, fitting) : configured;
    const specs = describeChain(chain);
    for (const step of chain) {
      within(`${step.place}: ${step.stage.name}`, () => step.stage.complete?.(optionsOf(step)));
    }
    const spec = specs.at(-1)!;
    assumptions.push(...chain.flatMap((step) => step.stage.assumption?.(optionsOf(step)) ?? []));
    outputs.push({
      name,
      steps: chain.map((step, i) => ({
        stage: step.stage.name,
        module: step.module,
        options: optionsOf(step),
        spec: specs[i]!,
      })),
      spec,
      fingerprint: await fingerprintOf(chain),
      deviceWork: demanding ? planFeed(what, spec, demand, PINNED_ADVICE).deviceWork : [],
    });
  }
  return {
    plan: { name: pipeline.name, description: pipeline.description, outputs, assumptions: [...new Set(assumptions)] },
    demand,
  };
}
