import { unfinishedShards } from '../../cluster/shard-records.js';
import { planChange } from '../../store/change/change.js';
import type { PrepareOptions } from './call.js';
import { planJob } from './plan-job.js';

/** Makes every check that a run would, so that a mistake shows once, and not in every shard. It writes nothing. */
export async function planShards(pipeline: string, options: PrepareOptions, count: number) {
  const { job, policy, warnings } = await planJob(pipeline, { ...options, shard: { index: 0, count } });
  planChange(job, policy);
  return { subset: job.subset, unfinished: unfinishedShards(job, count), warnings: [...warnings] };
}
