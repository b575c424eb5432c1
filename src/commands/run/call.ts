// The edge of a run: its options are checked here, once, and become the values that the rest works with.
import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { UsageError } from '../../errors.js';
import type { Evaluation } from '../../evaluate/evaluation.js';
import { Inputs } from '../../inputs/inputs.js';
import { type GivenModel, readGivenModel } from '../../models/demand.js';
import { feedsByName } from '../../models/feeds.js';
import { loadPipeline, type PipelineGiven } from '../../pipeline/recipe/load.js';
import { type RecipeChanges, readChanges } from '../../pipeline/recipe/recipe.js';
import { builtInStages } from '../../stages/index.js';
import { realPathOf } from '../../store/files/paths.js';
import type { Shard } from '../../store/state/workspace.js';
import { targetNamed } from '../../targets/index.js';
import type { ConvertOptions } from '../../workers/convert.js';
import { type PrepareOptions, type RunOptions, SCORING_OPTIONS, WRITING_OPTIONS } from './options.js';

/** Where and how a dataset is written. */
export interface RunDestination extends Pick<PrepareOptions, 'batch' | 'shard' | 'savePipeline'> {
  /** Absent where the tensors are only scored. */
  output?: string;
  target: string;
  subset: string;
  overwrite: boolean;
  dryRun: boolean;
  threads: Omit<ConvertOptions, 'listedAt'>;
  /** The files that the call reads, apart from its sources. */
  reads: string[];
}

export interface RunCall {
  model: GivenModel;
  inputs: Inputs;
  changes: RecipeChanges;
  destination: RunDestination;
  /** Also steers the search for a recipe, and so is there without --verify too. */
  evaluation: Evaluation;
}

function checkShard({ index, count }: Shard): void {
  if (Number.isInteger(index) && Number.isInteger(count) && index >= 0 && index < count) return;
  throw new UsageError(
    `--shard ${index}/${count} does not exist: shards count from 0, so the last of ${count} is ${count - 1}/${count}.`,
  );
}

function checkCounts({ jobs, limit, batch, maxFailed }: RunOptions): void {
  for (const [name, value, least] of [
    ['jobs', jobs, 1],
    ['limit', limit, 1],
    ['batch', batch, 1],
    ['max-failed', maxFailed, 0],
  ] as const) {
    if (value !== undefined && !(Number.isInteger(value) && value >= least))
      throw new UsageError(`--${name} takes a whole number from ${least}, not ${value}.`);
  }
}

const flagOf = (option: string) => `--${option.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`)}`;

function checkVerifying(options: RunOptions): void {
  const stray = SCORING_OPTIONS.find((name) => options[name] !== undefined);
  if (stray && !options.verify) throw new UsageError(`${flagOf(stray)} needs --verify.`);
  if (options.output === undefined) {
    if (!options.verify)
      throw new UsageError('give --output for the tensors, or --verify to score them and keep none.');
    const idle = WRITING_OPTIONS.find((name) => options[name]);
    if (idle) throw new UsageError(`${flagOf(idle)} needs --output.`);
  }
  if (options.verify && !options.model && !options.runner) throw new UsageError('--verify needs --model, or --runner.');
  if (options.verify && options.shard)
    throw new UsageError('a shard is only part of a dataset. Run "tensorprep verify" after "tensorprep merge".');
}

function readDestination(pipeline: PipelineGiven | undefined, options: RunOptions): RunDestination {
  const {
    output,
    target = 'npy',
    subset = 'val',
    batch,
    shard,
    savePipeline,
    overwrite = false,
    dryRun = false,
  } = options;
  const { decoder = 'auto', jobs = availableParallelism(), maxFailed = 0, profile, signal, onProgress } = options;
  if (shard) checkShard(shard);
  if (shard && overwrite)
    throw new UsageError(
      "--overwrite would remove other shards' files. Choose another --output, or clear this one with a plain run first.",
    );
  if (!/^\w[\w-]*$/.test(subset))
    throw new UsageError(`--subset "${subset}" names a file, so use only letters, digits, _ and -.`);
  if (output !== undefined && [options.input].flat().some((path) => realPathOf(path) === realPathOf(output)))
    throw new UsageError('--output must be another folder than --input.');
  if (!['auto', 'sharp'].includes(decoder)) throw new UsageError(`--decoder is auto or sharp, not "${decoder}".`);
  targetNamed(target);
  const { model, labels, classes, select, processor, aipp, feed } = options;
  const named = [pipeline, model, labels, classes, select, processor, aipp, ...feedsByName(feed).values()];
  const reads = named.filter((path) => typeof path === 'string').filter((path) => existsSync(path));
  const threads = { jobs, maxFailed, decoder, profile, signal, onProgress };
  return { output, target, subset, batch, shard, savePipeline, overwrite, dryRun, threads, reads };
}

/** Parts `--set` into the pipeline's settings and the task's. A stage or an output wins over a task of the same name. */
export async function readSettingsApart(pipeline: PipelineGiven | undefined, options: RunOptions) {
  const { set = [], ...changes } = readChanges(options);
  const strangers = set.filter(({ output, owner }) => !builtInStages.has(output ?? owner));
  if (pipeline && !options.verify && strangers.length === 0)
    return {
      changes: { ...changes, set },
      evaluation: { labelOffset: options.labelOffset, set: [], goals: [], against: [] },
    };
  const [{ isTaskSetting }, { readEvaluation }] = await Promise.all([
    import('../../tasks/settings.js'),
    import('../../evaluate/evaluation.js'),
  ]);
  const chains = pipeline && strangers.length > 0 ? [...(await loadPipeline(pipeline, options.processor)).chains] : [];
  const taken = chains.flatMap(([output, chain]) => [output, ...chain.map(({ stage }) => stage.name)]);
  const forTask = strangers.filter(({ text }) => isTaskSetting(text, taken));
  return {
    changes: { ...changes, set: set.filter((setting) => !forTask.includes(setting)) },
    evaluation: readEvaluation({ ...options, set: forTask.map(({ text }) => text) }),
  };
}

export async function readCall(pipeline: PipelineGiven | undefined, options: RunOptions): Promise<RunCall> {
  checkCounts(options);
  const destination = readDestination(pipeline, options);
  checkVerifying(options);
  const { changes, evaluation } = await readSettingsApart(pipeline, options);
  return { model: readGivenModel(options), inputs: new Inputs(options), changes, destination, evaluation };
}

/** A target's consumer may do a pipeline's last steps itself. The files are then no input of the model. */
export function pipelineForTarget(pipeline: PipelineGiven | undefined, { target, model }: RunOptions) {
  const inPlace = target && typeof pipeline === 'string' && targetNamed(target).pipelinesInPlace?.[pipeline];
  if (!inPlace) return pipeline;
  if (!model) return inPlace;
  throw new UsageError([
    `--target ${target} writes the files of ${pipeline} before the last steps, which its device does, so they do not fit --model.`,
    'Leave out --model and --verify. Then score the files: tensorprep run --input <output>/tensors --model ... --verify',
  ]);
}
