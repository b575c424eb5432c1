// The edge of a run: a call's options are checked here, and become the small values that the rest works with.

import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { listStamp } from '../../cluster/shard-records.js';
import { survey } from '../../inputs/survey.js';
import type { Demand } from '../../models/demand.js';
import { feedsByName } from '../../models/feeds.js';
import type { Plan } from '../../pipeline/plan/plan.js';
import { contradiction } from '../../pipeline/plan/quantization.js';
import { isSavedPipeline, pipelineText } from '../../pipeline/plan/save.js';
import type { Policy } from '../../store/change/change.js';
import { checkOutsideJob, inputsOf } from '../../store/change/ownership.js';
import { checkNames, checkTarget } from '../../store/change/preflight.js';
import { type Consumer, jobOf } from '../../store/job.js';
import { Workspace } from '../../store/state/workspace.js';
import { reserveFile } from '../../store/user-files.js';
import { targetNamed } from '../../targets/index.js';
import { checkClassCount, classCountOf } from '../../tasks/classes.js';
import type { ConvertOptions } from '../../workers/convert.js';
import { checkOptions, type PrepareOptions } from './call.js';

function consumerOf(
  { target = 'npy', batch, model: path, aipp }: PrepareOptions,
  plan: Plan,
  demand: Demand,
): Consumer {
  if (!path || !demand.model) return { target, batch, aipp };
  const inputs = demand.model.inputs.filter(({ auxiliary }) => !auxiliary).map(({ name, shape }) => ({ name, shape }));
  const feeds = Object.fromEntries(plan.outputs.map(({ name, input }) => [name, input ?? demand.input?.name]));
  return { target, batch, aipp, model: { path, inputs, feeds } };
}

/** The options that name a file or a folder, apart from the input and the output. */
function pathsIn({ model, labels, classes, select, processor, aipp, feed }: PrepareOptions): string[] {
  return [model, labels, classes, select, processor, aipp, ...feedsByName(feed).values()].flatMap((path) =>
    path && existsSync(path) ? path : [],
  );
}

/** What a shard leaves for `merge`, which may run in another folder. */
function selectionOf({ input, select, limit, sample, labels, classes }: PrepareOptions) {
  const absolute = (path?: string) => (path && existsSync(path) ? resolve(path) : undefined);
  const paths = { select: absolute(select), labels: absolute(labels), classes: absolute(classes) };
  const lists = Object.values(paths).flatMap((path) => (path ? [[path, listStamp(path)] as const] : []));
  return {
    selection: { input: [input].flat().map((path) => resolve(path)), limit, sample, ...paths },
    lists: Object.fromEntries(lists),
  };
}

/** Makes every choice, and every check that does not need the dataset's lock. It writes nothing. */
export async function planJob(pipeline: string, options: PrepareOptions, choice?: object) {
  checkOptions(options);
  const { output, overwrite = false, subset = 'val', shard, savePipeline, signal, onProgress, profile } = options;
  const { decoder = 'auto', jobs = availableParallelism(), maxFailed = 0 } = options;
  signal?.throwIfAborted();
  targetNamed(options.target ?? 'npy');
  const surveyed = Date.now();
  const { selection, lists } = selectionOf(options);
  const { plan, demand, sources, strays, labelling } = await survey(pipeline, options);

  const warnings = new Set([...(demand.model?.warnings ?? []), ...labelling.warnings]);
  const warn = (message: string | undefined) => void (message && warnings.add(message));
  if (demand.model && (labelling.kind ?? 'class') === 'class')
    warn(checkClassCount(classCountOf(demand.model), labelling));
  for (const { name, spec } of plan.outputs) warn(contradiction(`the output "${name}"`, spec, demand));
  const [consumer, workspace] = [consumerOf(options, plan, demand), new Workspace(output, shard)];
  const job = jobOf({ plan, consumer, subset, sources, labelling, workspace, warn });
  checkTarget(job);
  checkNames(job);

  const reads = [...pathsIn(options), ...(existsSync(pipeline) ? [pipeline] : [])];
  let save = () => {};
  if (savePipeline) {
    const flag = '--save-pipeline';
    checkOutsideJob(job, savePipeline, flag);
    const file = reserveFile(savePipeline, { flag, reads: inputsOf(job, reads), isOurs: isSavedPipeline });
    save = () => file.write(pipelineText(plan, savePipeline));
  }
  const policy: Policy = { overwrite, reads, choice };
  const threads: ConvertOptions = { jobs, maxFailed, decoder, profile, signal, onProgress, surveyed };
  return { job, policy, threads, selection, lists, save, demand, passedOver: strays.length, warnings };
}

export type PlannedJob = Awaited<ReturnType<typeof planJob>>;
