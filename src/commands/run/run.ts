// The whole job: choose a recipe if none is named, prepare the dataset, and verify it if asked to.

import { UsageError } from '../../errors.js';
import type { VerifyResult } from '../../evaluate/verify.js';
import type { PipelineGiven } from '../../pipeline/recipe/load.js';

import { reporterOf, type StepReporter } from '../../progress.js';
import type { ByTask } from '../../tasks/index.js';
import { type Sessions, withSessions } from '../../workers/inference/sessions.js';
import { type RunCall, readCall } from './call.js';
import type { PrepareOptions, PrepareResult } from './options.js';
import { planJob } from './plan-job.js';
import { settleRecipe } from './recipe.js';
import { writeDataset } from './write.js';

/** Makes verify's checks before the work, so that a wrong call changes nothing. */
async function verifierFor(
  call: RunCall,
  sessions: Sessions,
  onProgress: StepReporter,
): Promise<() => Promise<VerifyResult>> {
  const { model, evaluation, inputs, changes, destination } = call;
  const [{ checkSaving, verifyDataset }, { openLabelled }] = await Promise.all([
    import('../../evaluate/verify.js'),
    import('../../results/labelled.js'),
  ]);
  const emit = changes.emit?.length === 1 ? changes.emit[0] : undefined;
  const reads = [...inputs.paths, ...destination.reads];
  const verifying = { model, evaluation, sessions, emit, reads, isOwnModel: true, onProgress };
  checkSaving(verifying);
  return async () => verifyDataset(await openLabelled(destination.output, { subset: destination.subset }), verifying);
}

async function run(pipeline: PipelineGiven | undefined, options: PrepareOptions, sessions: Sessions) {
  const { verify: willVerify, assume, signal } = options;
  const call = await readCall(pipeline, options);
  const { model, changes, destination } = call;
  const verify = willVerify ? await verifierFor(call, sessions, reporterOf(options, 'verify')) : undefined;

  const how = { sessions, assume, willVerify, signal, onProgress: reporterOf(options, 'search') };
  const { request, choice = options.chosen } = await settleRecipe(pipeline, call, how);
  const planned = await planJob(call, request, choice);
  const result = await writeDataset(planned, destination);
  if (choice) {
    const { madeFor: _, warnings = [], ...recipe } = choice;
    const overrides = changes.set?.map(({ text }) => text) ?? [];
    result.recipe = overrides.length > 0 ? { ...recipe, overrides } : recipe;
    result.decisions.push(...(recipe.decisions ?? []));
    result.warnings.unshift(...warnings);
  }
  if (!model.model || destination.dryRun || destination.shard) return result;

  const { checkFileSizes, spotCheck } = await import('./spot-check.js');
  const files = checkFileSizes(planned.job);
  if (verify) {
    const verification = await verify();
    return { ...result, checked: { files, inference: [verification] }, verification };
  }
  result.checked = { files, ...(await spotCheck(planned, model, sessions)) };
  result.warnings.push(...result.checked.inference.flatMap(({ warnings }) => warnings));
  return result;
}

type Verifying = PrepareOptions & { verify: true; dryRun?: false };
type Chosen = Required<Pick<PrepareResult, 'recipe'>>;
type Verified = { verification: ByTask<VerifyResult> };

/** Prepares a dataset with a built-in pipeline, a pipeline file or its content. Given none, it chooses one. */
export function prepare(options: Verifying): Promise<PrepareResult & Chosen & Verified>;
export function prepare(options: PrepareOptions): Promise<PrepareResult & Chosen>;
export function prepare(pipeline: PipelineGiven | undefined, options: Verifying): Promise<PrepareResult & Verified>;
export function prepare(pipeline: PipelineGiven | undefined, options: PrepareOptions): Promise<PrepareResult>;
export async function prepare(
  first: PipelineGiven | undefined | PrepareOptions,
  second?: PrepareOptions,
): Promise<PrepareResult> {
  const areOptions = typeof first === 'object' && 'output' in first;
  const options = areOptions ? first : second;
  if (!options) throw new UsageError('prepare needs options, with an input and an output.');
  return withSessions((sessions) => run(areOptions ? undefined : first, options, sessions), options.jobs);
}
