// Shards share a folder and do not communicate. Each leaves a record when it is done, and merge joins the records.

import { createHash } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import type { SavedLabelling } from '../labels/labels.js';
import { truthKey } from '../labels/truth.js';
import { range } from '../lists.js';
import type { Plan } from '../pipeline/plan/plan.js';
import type { SampleOptions } from '../sources/choose.js';
import type { Source } from '../sources/source.js';
import { filesIn, type Inventory, takeInventory } from '../store/change/inventory.js';
import { type Consumer, type Job, jobOf } from '../store/job.js';
import { type JournalOf, withJournals } from '../store/state/journal.js';
import { readSizeAndTime, readStamp } from '../store/state/stamp.js';
import { upgradeShardRecord } from '../store/state/upgrade.js';
import { readState, Workspace } from '../store/state/workspace.js';
import type { About } from '../store/write/publish.js';

export interface ShardRecord extends About {
  /** Equal for the shards of one run. */
  run: string;
  plan: Plan;
  consumer: Consumer;
  /** The options that chose the sources, with absolute paths. */
  selection: SampleOptions;
  /** The files that gave the labels, the classes and the selection, each with its size and time. */
  lists: Record<string, string>;
  labelling: SavedLabelling;
  sources: Source[];
}

/** The first of a shard's lists that has changed since it ran. One that is gone says nothing new. */
export const changedList = ({ lists }: ShardRecord): string | undefined =>
  Object.keys(lists).find((path) => existsSync(path) && readSizeAndTime(path) !== lists[path]);

/** A digest of the recipe, and of all sources with their labels. */
function runDigest({ outputs, target, sources }: Job): string {
  const recipe = outputs.map(({ name, fingerprint }) => [name, fingerprint]);
  const hash = createHash('sha256').update(JSON.stringify([target.name, recipe]));
  for (const { name, truth } of sources) hash.update(`${name}\t${truthKey(truth)}\n`);
  return hash.digest('hex');
}

export function recordShard(job: Job, about: About & Pick<ShardRecord, 'selection' | 'lists'>): void {
  const { workspace, subset, plan, consumer, labelling, share } = job;
  const sources = share.map(({ runs: _, ...source }) => source);
  const record: ShardRecord = { ...about, run: runDigest(job), plan, consumer, labelling: labelling.saved, sources };
  workspace.checkLock();
  workspace.writeWhole(workspace.doneRecordOf(subset), JSON.stringify(record));
}

/** Each shard's record, if it is done, with when it was written by the file system's clock. */
export function readRecords(folder: string, subset: string, count: number) {
  return range(0, count - 1).map((index) => {
    const path = new Workspace(folder, { index, count }).doneRecordOf(subset);
    const record = readState<ShardRecord>(path);
    return record && { ...upgradeShardRecord(record), written: statSync(path).mtimeMs };
  });
}

/** What each output's folder holds for the job's sources, apart from those that failed. */
export function inventoriesOf(job: Job, failed: ReadonlySet<string>, journalOf: JournalOf): Map<string, Inventory> {
  const workspace = job.workspace.shard.count === 1 ? job.workspace : new Workspace(job.workspace.folder);
  const good = jobOf({ ...job, workspace, sources: job.sources.filter(({ name }) => !failed.has(name)) });
  return new Map(
    job.outputs.map(({ name }) => [
      name,
      takeInventory(good, name, filesIn(workspace, name), journalOf(name), readStamp),
    ]),
  );
}

/** The shards that have a source or a tensor that has changed, or is missing. */
export function shardsBehind({ sources }: Job, count: number, inventories: Map<string, Inventory>): number[] {
  const lacked = new Set([...inventories.values()].flatMap(({ lacking }) => lacking));
  const behind = new Set(sources.flatMap((source, position) => (lacked.has(source) ? position % count : [])));
  return [...behind].sort((a, b) => a - b);
}

/** The shards that have no record of this run, or are behind. */
export function unfinishedShards(job: Job, count: number): number[] {
  const records = readRecords(job.workspace.folder, job.subset, count);
  const failed = new Set(records.flatMap((record) => record?.failures.map(({ source }) => source) ?? []));
  const inventories = withJournals(job.workspace, (journalOf) => inventoriesOf(job, failed, journalOf));
  const behind = shardsBehind(job, count, inventories);
  const run = runDigest(job);
  return [...records.keys()].filter((index) => {
    const record = records[index];
    return record?.run !== run || changedList(record) !== undefined || behind.includes(index);
  });
}
