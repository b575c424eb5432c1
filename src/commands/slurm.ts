import { unfinishedShards } from '../cluster/shard-records.js';
import { planChange } from '../store/change/change.js';
import { withSessions } from '../workers/inference/sessions.js';
import { readCall } from './run/call.js';
import type { PrepareOptions } from './run/options.js';
import { planJob } from './run/plan-job.js';
import { settleRecipe } from './run/recipe.js';

/** Chooses the recipe and makes every check that a run would, so that this happens once, and not in every shard. */
export async function planShards(pipeline: string | undefined, options: PrepareOptions, count: number) {
  const call = await readCall(pipeline, { ...options, shard: { index: 0, count } });
  const { assume } = options;
  const { request, choice } = await withSessions((sessions) => settleRecipe(pipeline, call, { sessions, assume }));
  const { job, policy, warnings } = await planJob(call, options.output, request);
  planChange(job, policy);
  return { request, choice, subset: job.subset, unfinished: unfinishedShards(job, count), warnings: [...warnings] };
}
