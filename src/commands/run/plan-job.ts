// From a call and its recipe to a job that the store and the workers can do.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { ChosenRecipe } from '../../choose/request.js';
import type { Inputs, RecipeRequest } from '../../inputs/inputs.js';
import { readerOf } from '../../inputs/source-reader.js';
import { readStackSize } from '../../inputs/stack.js';
import { itemAt } from '../../lists.js';
import type { Demand } from '../../models/demand.js';
import type { Plan } from '../../pipeline/plan/plan.js';
import { contradiction } from '../../pipeline/plan/quantization.js';
import { isSavedPipeline, pipelineText } from '../../pipeline/plan/save.js';
import { type TaskSettings, withSettings } from '../../pipeline/recipe/pipeline.js';
import type { Policy } from '../../store/change/change.js';
import { checkOutsideJob, inputsOf } from '../../store/change/ownership.js';
import { checkNames, checkTarget } from '../../store/change/preflight.js';
import { type Consumer, jobOf } from '../../store/job.js';
import { readSizeAndTime } from '../../store/state/stamp.js';
import { Workspace } from '../../store/state/workspace.js';
import { reserveFile } from '../../store/user-files.js';
import { checkClasses } from '../../tasks/classes/choices.js';
import type { ConvertOptions } from '../../workers/convert.js';
import type { RunCall } from './call.js';

function consumerOf({ destination, model: { aipp } }: RunCall, plan: Plan, demand: Demand): Consumer {
  const { target, batch } = destination;
  if (!demand.model) return { target, batch, aipp };
  const { path } = demand.model;
  const inputs = demand.model.inputs.filter(({ auxiliary }) => !auxiliary).map(({ name, shape }) => ({ name, shape }));
  const feeds = Object.fromEntries(plan.outputs.map(({ name, input }) => [name, input ?? demand.input?.name]));
  return { target, batch, aipp, model: { path, inputs, feeds } };
}

/** What a shard leaves for `merge`, which may run in another folder. */
function selectionOf({ paths: input, options: { select, limit, sample, labels, classes } }: Inputs) {
  const absolute = (path?: string) => (path && existsSync(path) ? resolve(path) : undefined);
  const paths = { select: absolute(select), labels: absolute(labels), classes: absolute(classes) };
  const lists = Object.values(paths).flatMap((path) => (path ? [[path, readSizeAndTime(path)] as const] : []));
  return {
    selection: { input: input.map((path) => resolve(path)), limit, sample, ...paths },
    lists: Object.fromEntries(lists),
  };
}

/** The sources and their plan, with the checks that hold wherever the tensors go. */
export async function planInputs(call: RunCall, request: RecipeRequest) {
  call.destination.threads.signal?.throwIfAborted();
  const planned = await call.inputs.plan(request, call.model);
  const { plan, demand, labelling } = planned;
  const { goals, against } = call.evaluation;
  if (goals.length > 0) {
    const { checkGoals } = await import('../../evaluate/goals.js');
    checkGoals(goals, {
      labelled: Boolean(labelling.origin),
      compares: Boolean(against?.length) || plan.outputs.length > 1,
    });
  }
  if (demand.model && (call.model.feed?.length || call.model.carried?.length)) {
    const { checkStackFeeds, otherInputsOf } = await import('../../results/runtime/other-inputs.js');
    const fed = plan.outputs.map(({ name }) => name);
    otherInputsOf(demand, call.model, fed, () => planned.sources.map(({ name }) => name));
    const [source, second] = planned.sources;
    const samples = source && !second && (await readStackSize(source, readerOf(itemAt(plan.outputs, 0).steps)));
    if (samples) checkStackFeeds(demand, call.model.feed ?? [], samples);
  }

  const warnings = new Set([...(demand.model?.warnings ?? []), ...labelling.warnings]);
  const warn = (message: string | undefined) => void (message && warnings.add(message));
  if (demand.model) warn(checkClasses(demand.model, labelling, call.inputs.options.task, call.evaluation.labelOffset));
  for (const { name, spec } of plan.outputs) warn(contradiction(`the output "${name}"`, spec, demand));
  return { planned, warnings, warn };
}

/** Makes every choice, and every check that does not need the dataset's lock. It writes nothing. */
export async function planJob(
  call: RunCall,
  output: string,
  request: RecipeRequest,
  choice?: Pick<ChosenRecipe, 'scoring'>,
) {
  const { overwrite, subset, shard, savePipeline, reads } = call.destination;
  const plannedAt = Date.now();
  const { selection, lists } = selectionOf(call.inputs);
  const { planned, warnings, warn } = await planInputs(call, request);
  const { demand, sources, strays, labelling } = planned;
  const plan = { ...planned.plan, scoring: withSettings(planned.plan.scoring, choice?.scoring) };
  const consumer = consumerOf(call, plan, demand);
  const workspace = new Workspace(output, shard);
  const job = jobOf({ plan, consumer, subset, sources, labelling, workspace, warn });
  checkTarget(job);
  checkNames(job);

  let save = (_shown?: TaskSettings) => {};
  if (savePipeline) {
    const flag = '--save-pipeline';
    checkOutsideJob(job, savePipeline, flag);
    const file = reserveFile(savePipeline, { flag, reads: inputsOf(job, reads), isOurs: isSavedPipeline });
    const { readSettings } = await import('../../tasks/settings.js');
    const own = readSettings(call.evaluation.set);
    save = (shown) => {
      const scoring = withSettings(withSettings(plan.scoring, shown), own);
      file.write(pipelineText({ ...plan, scoring }, savePipeline));
    };
  }
  const policy: Policy = { overwrite, reads, choice };
  const threads: ConvertOptions = { ...call.destination.threads, listedAt: call.inputs.madeAt };
  return { job, policy, threads, selection, lists, save, demand, passedOver: strays.length, warnings, plannedAt };
}

export type PlannedJob = Awaited<ReturnType<typeof planJob>>;
