import { rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join, resolve } from 'node:path';
import { recordShard, runDigest, shareOf } from '../cluster/shards.js';
import { mapFileName } from '../formats/val-map.js';
import type { Demand } from '../models/demand.js';
import { contradiction } from '../pipeline/plan/quantization.js';
import { savePipeline } from '../pipeline/plan/save.js';
import { survey } from '../pipeline/survey.js';
import { Scheduler } from '../run/scheduler.js';
import type { Job } from '../store/job.js';
import { checkFolder, planClaims } from '../store/ownership.js';
import { checkFreeSpace, checkNames, checkTarget, fileBytes } from '../store/preflight.js';
import { summarise } from '../store/publish.js';
import { publishIfChanged } from '../store/republish.js';
import { checkNamesakes, findBacklog, removeSources } from '../store/resume.js';
import { Workspace } from '../store/workspace.js';
import { targetNamed } from '../targets/index.js';
import { checkClassCount, classCountOf } from '../tasks/classes.js';
import { otherInputsOf, otherPorts } from '../verify/other-inputs.js';
import { checkFileSizes } from '../verify/sizes.js';
import { type VerifyResult, verifyDataset } from '../verify/verify.js';
import { grouped } from '../wording.js';
import { checkOptions, type PrepareOptions, type PrepareResult } from './call.js';
import { clippingOf } from './clipping.js';

const SPOT_CHECK_SAMPLES = 8;
const MANY_SAMPLES = 50_000;

async function write(whole: Job, options: PrepareOptions, classes: string[] | undefined) {
  const { plan, workspace, target, subset } = whole;
  const { overwrite = false, decoder = 'auto', jobs = availableParallelism(), maxFailed = 0, shard, profile } = options;
  planClaims(whole, overwrite)();
  const job = shard ? { ...whole, sources: shareOf(whole.sources, shard) } : whole;
  const backlog = findBacklog(job);
  checkNamesakes(job, backlog);
  rmSync(workspace.doneRecordOf(subset), { force: true });
  for (const [output, sources] of backlog.stale) removeSources(job, output, sources);
  checkFreeSpace(job, (output) => backlog.lacking.get(output) ?? 0);
  const setup = {
    plan,
    target: target.name,
    folder: resolve(workspace.folder),
    shard: workspace.shard,
    decoder,
    profile,
  };
  const converted = await new Scheduler(job, setup, { ...options, jobs, maxFailed }).run(backlog);
  const failed = converted.failures.map(({ source }) => source);
  // A long recording may fail after some of its windows are written.
  for (const { name } of plan.outputs) removeSources(job, name, failed);
  const about = { inputs: [options.input].flat().map((path) => resolve(path)), classes, failures: converted.failures };
  if (!shard) return { ...converted, ...publishIfChanged(job, about) };
  const [labels, classFile, select] = [options.labels, options.classes, options.select].map(
    (path) => path && resolve(path),
  );
  recordShard(job, {
    ...about,
    run: runDigest(whole),
    lists: [labels, classFile, select].filter((path) => path !== undefined),
    labelOptions: job.sampleLabels && { labels, classes: classFile },
  });
  return { ...converted, ...summarise(job, new Set(failed)) };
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

/** Makes every choice and every check that needs nothing written. */
export async function planJob(pipeline: string, options: PrepareOptions) {
  checkOptions(options);
  const { output, overwrite = false, subset = 'val' } = options;
  const target = targetNamed(options.target ?? 'npy');
  const { plan, demand, sources, strays, labelling } = await survey(pipeline, options);
  const classWarning = demand.model && labelling && checkClassCount(classCountOf(demand.model), labelling);
  const warnings = new Set([
    ...(demand.model?.warnings ?? []),
    ...(labelling?.warnings ?? []),
    ...(classWarning ? [classWarning] : []),
    ...plan.outputs.flatMap(({ name, spec }) => contradiction(`the output "${name}"`, spec, demand) ?? []),
  ]);
  const workspace = new Workspace(output, options.shard);
  const warn = (message: string) => void warnings.add(message);
  const job: Job = { plan, sources, sampleLabels: labelling?.sampleLabels, target, subset, workspace, warn };
  if (demand.model && options.feed) otherInputsOf(demand, options.feed);
  checkTarget(job);
  checkNames(job);
  checkFolder(job, overwrite);
  if (options.dryRun || !workspace.isStarted) planClaims(job, overwrite);
  return { job, demand, strays, labelling, warnings };
}

/** Prepares a dataset with a built-in pipeline or a pipeline file. */
export async function prepare(pipeline: string, options: PrepareOptions): Promise<PrepareResult> {
  const started = performance.now();
  const { job, demand, strays, labelling, warnings } = await planJob(pipeline, options);
  const { plan, sources, target, subset, workspace, warn } = job;
  const { output, model, shard } = options;
  const done = options.dryRun ? undefined : await workspace.exclusively(() => write(job, options, labelling?.classes));
  if (options.savePipeline) savePipeline(plan, options.savePipeline);
  const checked = done && model && !shard ? await checkAgainstModel(job, options, demand, done.samples) : undefined;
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
    shard,
    profile: done?.times,
    warnings: [...warnings],
    seconds: (performance.now() - started) / 1000,
  };
}
