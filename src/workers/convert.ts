// Converts a run's backlog on worker threads.
import { existsSync, rmSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { sum } from '../lists.js';
import { hasUsersStage, type Plan } from '../pipeline/plan/plan.js';
import { inReadingOrder, pathOf, type Source } from '../sources/source.js';
import type { Change } from '../store/change/change.js';
import { checkFreeSpace, diskBytes } from '../store/change/preflight.js';
import type { Job } from '../store/job.js';
import { changedSince, isIndexed, readStamp } from '../store/state/stamp.js';
import { canFillInPlace } from '../store/write/packing.js';
import { FEW_BYTES, FEW_SOURCES } from './head-start.js';
import { OwnThread } from './own-thread.js';
import { Pool } from './pool.js';
import type { Threads, WorkerSetup, WorkItem } from './protocol.js';
import { type Converted, type ScheduleOptions, Scheduler } from './scheduler.js';

export interface ConvertOptions extends ScheduleOptions, Pick<WorkerSetup, 'decoder' | 'profile'> {
  /** When the search for sources began, in milliseconds since 1970. */
  listedAt: number;
}

/** An index of a tar or of miniSEED holds only for the file as it was when the index was made. */
export function stampsOfIndexed(sources: Iterable<Source>, listedAt: number): Map<Source, string> {
  const stamps = new Map<Source, string>();
  for (const source of sources) {
    const stamp = isIndexed(source) ? readStamp(source) : undefined;
    if (stamp) stamps.set(source, changedSince(stamp, listedAt) ? 'changed' : stamp);
  }
  return stamps;
}

/** Whether the work is likely to take less time than starting a worker. A user's stage is kept apart all the same. */
function isSmallRun({ outputs }: Plan, sources: readonly Source[]): boolean {
  if (sources.length > FEW_SOURCES || outputs.some(({ steps }) => hasUsersStage(steps))) return false;
  const files = sources.flatMap((source) => source.files ?? source);
  return sum(files.map((file) => (existsSync(pathOf(file)) ? statSync(pathOf(file)).size : 0))) <= FEW_BYTES;
}

export const threadsFor = (sources: readonly Source[], setup: WorkerSetup, jobs: number): Threads =>
  isSmallRun(setup.plan, sources) && !setup.profile ? new OwnThread(setup) : new Pool(jobs, setup);

export async function convert(job: Job, change: Change, options: ConvertOptions): Promise<Converted> {
  const { plan, consumer, workspace, subset, outputs } = job;
  const { backlog, begun, run } = change;
  if (backlog.length === 0) return { written: 0, failures: [] };
  const stamps = stampsOfIndexed(backlog, options.listedAt);
  const isAll = backlog.length === job.sources.length && begun.size === 0;
  const inPlace = isAll && outputs.every(canFillInPlace);
  // Many pictures or arrays are taken to give one sample each. Recordings must say how many windows they have.
  const oneEach = backlog.length > 1 && !outputs[0].steps[0]?.spec.continuous;
  const order = inReadingOrder(backlog);
  const positions = new Map(inPlace && oneEach ? job.sources.map((source, position) => [source, position]) : []);
  function* items(): Generator<WorkItem> {
    for (const source of order) {
      const first = positions.get(source);
      const slot = first === undefined ? undefined : { first, count: 1 };
      yield { source, done: begun.get(source), stamp: stamps.get(source), slot };
    }
  }
  const sampleBytes = sum(outputs.map(diskBytes));
  const work = {
    count: backlog.length,
    items: items(),
    placesSamples: inPlace && !oneEach && order.every((source, i) => source === job.sources[i]),
    expect: (samples: number) => checkFreeSpace(workspace.folder, samples * sampleBytes),
    release: ({ name }: Source) => rmSync(workspace.spoolOf(name), { force: true }),
  };
  const { decoder, profile } = options;
  const writer = { plan, consumer, folder: resolve(workspace.folder), shard: workspace.shard, subset, run };
  const setup = { plan, writer, decoder, profile };
  return new Scheduler(work, threadsFor(order, setup, options.jobs), setup, options).run();
}
