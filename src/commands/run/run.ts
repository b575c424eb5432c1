// The whole job: choose a recipe if none is named, prepare the dataset, and verify it if asked to.

import type { KeptRecipe } from '../../choose/kept.js';
import type { LayeredResult, LayerVerifying } from '../../diagnose/layers/layers.js';
import { UsageError } from '../../errors.js';
import type { PipelineGiven } from '../../pipeline/recipe/load.js';
import { type ProgressOptions, reporterOf } from '../../progress.js';
import { isCpu } from '../../runtimes/index.js';
import type { Job } from '../../store/job.js';
import type { ByTask } from '../../tasks/index.js';
import { type Sessions, withSessions } from '../../workers/inference/sessions.js';
import { pipelineForTarget, type RunCall, readCall } from './call.js';
import type { PrepareOptions, PrepareResult, RunOptions, UnsavedOptions, UnsavedResult } from './options.js';
import { planJob } from './plan-job.js';
import { settleRecipe } from './recipe.js';
import { writeDataset } from './write.js';

/** Makes verify's checks before the work, so that a wrong call changes nothing. */
async function verifyingFor(call: RunCall, sessions: Sessions, progress: ProgressOptions): Promise<LayerVerifying> {
  const { model, evaluation, inputs, changes, destination } = call;
  const { checkSaving } = await import('../../evaluate/verify.js');
  const { checkLayers } = await import('../../diagnose/layers/layers.js');
  const onProgress = reporterOf(progress, 'verify');
  const onLayerProgress = reporterOf(progress, 'layers');
  const emit = changes.emit?.length === 1 ? changes.emit[0] : undefined;
  const reads = [...inputs.paths, ...destination.reads];
  const verifying = {
    model,
    evaluation,
    sessions,
    emit,
    reads,
    isOwnModel: true,
    signal: progress.signal,
    onProgress,
    onLayerProgress,
  };
  checkSaving(verifying);
  checkLayers(verifying);
  return verifying;
}

/** A runtime or a device that was asked for and is absent stops the run before it writes. */
async function requireDevice({ model: { model, runtime, device }, destination }: RunCall, sessions: Sessions) {
  if (model && (runtime || !isCpu(device)) && !destination.dryRun && !destination.shard)
    await sessions.open({ model, runtime, device });
}

async function verifyWritten({ workspace, subset }: Job, verifying: LayerVerifying): Promise<LayeredResult> {
  const { verifyWithLayers } = await import('../../diagnose/layers/layers.js');
  const { openLabelled } = await import('../../results/labelled.js');
  const { verifyByRunner } = await import('../../evaluate/verify-runner.js');
  const labelled = await openLabelled(workspace.folder, { subset });
  const { runner } = verifying.evaluation;
  if (!runner) return verifyWithLayers(labelled, verifying);
  return verifyByRunner(labelled, runner, verifying).catch((error) => {
    if (!(error instanceof UsageError && error.message.includes('--dtype'))) throw error;
    throw new UsageError([error.message, `In run, --dtype is the tensors' type, so give it to "tensorprep verify".`]);
  });
}

function withChoice<Result extends UnsavedResult | PrepareResult>(
  result: Result,
  { changes }: RunCall,
  choice?: KeptRecipe,
): Result {
  if (!choice) return result;
  const { madeFor: _, warnings = [], ...recipe } = choice;
  const overrides = changes.set?.map(({ text }) => text) ?? [];
  return {
    ...result,
    recipe: overrides.length > 0 ? { ...recipe, overrides } : recipe,
    decisions: [...result.decisions, ...(recipe.decisions ?? [])],
    warnings: [...warnings, ...result.warnings],
  };
}

async function run(named: PipelineGiven | undefined, options: RunOptions, sessions: Sessions) {
  const pipeline = pipelineForTarget(named, options);
  const { verify: willVerify, assume, signal } = options;
  const call = await readCall(pipeline, options);
  const { model, destination } = call;
  const verifying = willVerify ? await verifyingFor(call, sessions, options) : undefined;

  await requireDevice(call, sessions);

  const how = { sessions, assume, willVerify, signal, onProgress: reporterOf(options, 'search') };
  const { request, choice = options.chosen } = await settleRecipe(pipeline, call, how);
  if (destination.output === undefined) {
    const { scoreUnsaved } = await import('./unsaved.js');
    return withChoice(await scoreUnsaved(call, request, verifying as LayerVerifying), call, choice);
  }
  const planned = await planJob(call, destination.output, request, choice);
  const result = withChoice(await writeDataset(planned, destination), call, choice);
  if (!(model.model || verifying) || destination.dryRun || destination.shard) return result;

  const { checkFileSizes, spotCheck } = await import('./spot-check.js');
  const files = checkFileSizes(planned.job);
  if (verifying) {
    const verification = await verifyWritten(planned.job, verifying);
    // With a named pipeline there was no search, so only now have the labels shown how the outputs are read.
    if (verification.scoring && !choice?.scoring) planned.save(verification.scoring);
    return { ...result, checked: { files, inference: [verification] }, verification };
  }
  result.checked = { files, ...(await spotCheck(planned, model, sessions)) };
  result.warnings.push(...result.checked.inference.flatMap(({ warnings }) => warnings));
  return result;
}

/** `prepare`, for a caller that does not know which of its forms it has. */
export const runCall = (
  pipeline: PipelineGiven | undefined,
  options: RunOptions,
): Promise<PrepareResult | UnsavedResult> => withSessions((sessions) => run(pipeline, options, sessions), options.jobs);

type VerifiedOptions = PrepareOptions & { verify: true; dryRun?: false };
type WithRecipe = Required<Pick<PrepareResult, 'recipe'>>;
type Verified = { verification: ByTask<LayeredResult> };

/** Prepares a dataset with a built-in pipeline, a pipeline file or its content. Given none, it chooses one. */
export function prepare(options: VerifiedOptions): Promise<PrepareResult & WithRecipe & Verified>;
export function prepare(options: PrepareOptions): Promise<PrepareResult & WithRecipe>;
export function prepare(
  pipeline: PipelineGiven | undefined,
  options: VerifiedOptions,
): Promise<PrepareResult & Verified>;
export function prepare(pipeline: PipelineGiven | undefined, options: PrepareOptions): Promise<PrepareResult>;
/** With `verify` and no `output`, it scores the model and writes no tensor. */
export function prepare(options: UnsavedOptions): Promise<UnsavedResult & WithRecipe & Verified>;
export function prepare(
  pipeline: PipelineGiven | undefined,
  options: UnsavedOptions,
): Promise<UnsavedResult & Verified>;
export async function prepare(
  first: PipelineGiven | undefined | RunOptions,
  second?: RunOptions,
): Promise<PrepareResult | UnsavedResult> {
  const areOptions = typeof first === 'object' && 'input' in first;
  const options = areOptions ? first : second;
  if (!options) throw new UsageError('prepare needs options, with an input and an output.');
  return runCall(areOptions ? undefined : first, options);
}
