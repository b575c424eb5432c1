import { unfinishedShards } from '../cluster/shards.js';
import type { PrepareOptions } from './call.js';
import { planJob } from './prepare.js';

/** Makes every check that a run would, so that a mistake shows once, and not in every shard. It writes nothing. */
export async function planShards(pipeline: string, options: PrepareOptions, count: number) {
  const { job, warnings } = await planJob(pipeline, { ...options, shard: { index: 0, count }, dryRun: true });
  return { subset: job.subset, unfinished: unfinishedShards(job, count), warnings: [...warnings] };
}
