import { availableParallelism } from 'node:os';
import { join, resolve } from 'node:path';
import type { SampleOptions } from '../datasets/choose.js';
import type { Failure } from '../datasets/prepared.js';
import { UsageError } from '../errors.js';
import { mapFileName } from '../formats/val-map.js';
import { fastLaneAdvice, hasFastLane } from '../kernels/jpeg.js';
import type { Demand } from '../models/demand.js';
import type { PlannedStep } from '../pipeline/plan.js';
import type { RecipeOptions } from '../pipeline/recipe.js';
import { savePipeline } from '../pipeline/save.js';
import { survey } from '../pipeline/survey.js';
import type { DecoderChoice } from '../stages/stage.js';
import { targetNamed } from '../targets/index.js';
import type { TensorSpec } from '../tensor/tensor.js';
import { checkClassCount, classCountOf } from '../verify/classes.js';
import { otherInputsOf, otherPorts } from '../verify/other-inputs.js';
import { checkFileSizes } from '../verify/sizes.js';
import { type VerifyResult, verifyDataset } from '../verify/verify.js';
import { grouped } from '../wording.js';
import { type Clipping, clippingOf } from './clipping.js';
import type { Job } from './job.js';
import { checkFolder, planClaims } from './ownership.js';
import { checkFreeSpace, checkNames, checkTarget, fileBytes } from './preflight.js';
import { publish } from './publish.js';
import { findBacklog, removeSources } from './resume.js';
import { type Progress, Scheduler } from './scheduler.js';
import { Workspace } from './workspace.js';

const SPOT_CHECK_SAMPLES = 8;
const MANY_SAMPLES = 50_000;

export interface PrepareOptions extends SampleOptions, RecipeOptions {
  /** The dataset's folder. */
  output: string;
  /** Whose conventions the files follow; `npy` by default. */
  target?: string;
  /** Names the map: `val` by default, for val_map.txt. */
  subset?: string;
  /** Replaces what an earlier run wrote for these outputs. */
  overwrite?: boolean;
  /** Worker threads; one for each core by default. */
  jobs?: number;
  decoder?: DecoderChoice;
  /** How many sources may fail and be left out; none by default. */
  maxFailed?: number;
  /** Plans and checks, and writes nothing but `savePipeline`. */
  dryRun?: boolean;
  /** A file for the pipeline, with every choice made. */
  savePipeline?: string;
  /** The model's other inputs, as for `verify`. */
  feed?: readonly string[];
  /** Stops the run. The same call later goes on from there. */
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

export interface PreparedOutput extends TensorSpec, Partial<Clipping> {
  name: string;
  folder: string;
  /** Header included; null where samples differ in size. */
  fileBytes: number | null;
  stages: PlannedStep[];
  /** What a device must do before the model can take the files. */
  deviceWork: string[];
  /** The totals of what the stages counted. */
  counts: Record<string, number>;
}

export interface PrepareResult {
  /** Samples made by this run. */
  written: number;
  /** Samples that an earlier run had made. */
  reused: number;
  failed: number;
  failures: Failure[];
  sources: number;
  /** Files in the input that are no sources. */
  passedOver: number;
  /** Where the labels came from. */
  labels?: string;
  target: string;
  outputs: PreparedOutput[];
  map: string;
  /** How to give the dataset to the target's consumer. */
  usage?: string;
  /** With a model: how many files had their size checked, and a few samples of each output run through it. */
  checked?: { files: number; inference: VerifyResult[]; notRun?: string };
  /** What the options left open, and how to say otherwise. */
  assumptions: string[];
  warnings: string[];
  seconds: number;
}

function checkOptions({ subset, output, input, decoder, jobs, limit, maxFailed }: PrepareOptions): void {
  if (subset !== undefined && !/^\w[\w-]*$/.test(subset))
    throw new UsageError(`--subset "${subset}" names a file, so use only letters, digits, _ and -.`);
  if ([input].flat().some((path) => resolve(path) === resolve(output)))
    throw new UsageError('--output must be another folder than --input.');
  if (decoder && !['auto', 'sharp'].includes(decoder))
    throw new UsageError(`--decoder is auto or sharp, not "${decoder}".`);
  for (const [name, value, least] of [
    ['jobs', jobs, 1],
    ['limit', limit, 1],
    ['max-failed', maxFailed, 0],
  ] as const) {
    if (value !== undefined && !(Number.isInteger(value) && value >= least))
      throw new UsageError(`--${name} takes a whole number from ${least}, not ${value}.`);
  }
}

async function write(job: Job, options: PrepareOptions, classes: string[] | undefined) {
  const { plan, workspace, target } = job;
  const { overwrite = false, decoder = 'auto', jobs = availableParallelism(), maxFailed = 0 } = options;
  planClaims(job, overwrite)();
  const backlog = findBacklog(job);
  checkFreeSpace(job, (output) => backlog.lacking.get(output) ?? 0);
  if (decoder === 'auto' && backlog.sources.some(({ name }) => /\.jpe?g$/i.test(name)) && !hasFastLane())
    job.warn(fastLaneAdvice());
  const setup = { plan, target: target.name, folder: resolve(workspace.folder), shard: workspace.shard, decoder };
  const { written, failures } = await new Scheduler(job, setup, { ...options, jobs, maxFailed }).run(backlog);
  // A long recording may fail after some of its windows are written.
  for (const { name } of plan.outputs)
    removeSources(
      workspace,
      name,
      failures.map(({ source }) => source),
    );
  const inputs = [options.input].flat().map((path) => resolve(path));
  return { written, failures, ...publish(job, { inputs, classes, failures }) };
}

async function checkAgainstModel(
  { plan, target, subset, workspace, warn }: Job,
  options: PrepareOptions,
  demand: Demand,
  samples: number,
) {
  const sizes = new Map(plan.outputs.map(({ name, spec }) => [name, fileBytes(target, spec)]));
  const files = checkFileSizes(workspace.folder, subset, samples, sizes);
  const inference: VerifyResult[] = [];
  const { model, modelInput, shape, layout, feed } = options;
  if (demand.model!.format !== 'onnx') return { files, inference, notRun: 'inference needs an ONNX model' };
  const others = otherPorts(demand).map(({ name }) => name);
  if (others.length > 0 && !feed)
    return { files, inference, notRun: `the model also takes ${others.join(' and ')}, which --feed gives` };
  for (const { name: emit } of plan.outputs) {
    const spotCheck = { model: model!, modelInput, shape, layout, feed, subset, emit, limit: SPOT_CHECK_SAMPLES };
    inference.push((await verifyDataset(workspace.folder, spotCheck, { spotCheck: true })).result);
  }
  for (const warning of inference.flatMap(({ warnings }) => warnings)) warn(warning);
  return { files, inference };
}

/** Prepares a dataset with a built-in pipeline or a pipeline file. */
export async function prepare(pipeline: string, options: PrepareOptions): Promise<PrepareResult> {
  const started = performance.now();
  checkOptions(options);
  const { output, model, overwrite = false, subset = 'val' } = options;
  const target = targetNamed(options.target ?? 'npy');
  const { plan, demand, sources, strays, labelling } = await survey(pipeline, options);
  const classWarning = demand.model && labelling && checkClassCount(classCountOf(demand.model), labelling);
  const warnings = new Set([
    ...(demand.model?.warnings ?? []),
    ...(labelling?.warnings ?? []),
    ...(classWarning ? [classWarning] : []),
  ]);
  const workspace = new Workspace(output);
  const warn = (message: string) => void warnings.add(message);
  const job: Job = { plan, sources, sampleLabels: labelling?.sampleLabels, target, subset, workspace, warn };
  if (demand.model && options.feed) otherInputsOf(demand, options.feed);
  checkTarget(job);
  checkNames(job);
  checkFolder(job, overwrite);
  if (options.dryRun || !workspace.isStarted) planClaims(job, overwrite);

  const done = options.dryRun ? undefined : await workspace.exclusively(() => write(job, options, labelling?.classes));
  if (options.savePipeline) savePipeline(plan, options.savePipeline);
  const checked = done && model ? await checkAgainstModel(job, options, demand, done.samples) : undefined;
  if (done && done.samples >= MANY_SAMPLES && done.samples > sources.length && !target.stacks) {
    warn(
      `${grouped(done.samples)} files an output are slow to write, copy and list. --target stacked writes one array instead.`,
    );
  }

  const outputs = plan.outputs.map(({ name, spec, steps, deviceWork }) => {
    const { counts, clipping, warning } = clippingOf(name, done?.tallies[name]?.counts);
    if (warning) warn(warning);
    return {
      name,
      folder: workspace.tensorsOf(name),
      ...spec,
      fileBytes: fileBytes(target, spec),
      stages: steps,
      deviceWork,
      counts,
      ...clipping,
    };
  });
  const map = join(output, mapFileName(subset));
  return {
    written: done?.written ?? 0,
    reused: done ? done.samples - done.written : 0,
    failed: done?.failures.length ?? 0,
    failures: done?.failures ?? [],
    sources: sources.length,
    passedOver: strays.length,
    labels: labelling?.origin || undefined,
    target: target.name,
    outputs,
    map,
    usage: target.usage?.({
      tensors: workspace.tensorsOf(plan.outputs[0]!.name),
      dtype: plan.outputs[0]!.spec.dtype,
      map,
      model,
      aipp: options.aipp,
    }),
    assumptions: plan.assumptions,
    checked,
    warnings: [...warnings],
    seconds: (performance.now() - started) / 1000,
  };
}
