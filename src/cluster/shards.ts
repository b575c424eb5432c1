// Shards share a folder and never speak. Each leaves a record when it is done, and merge joins the records.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { DataError, UsageError } from '../errors.js';
import { statGiven } from '../formats/text.js';
import { mapFileName } from '../formats/val-map.js';
import { applyLabels, type LabelOptions } from '../labels/labels.js';
import type { Plan } from '../pipeline/plan/plan.js';
import type { Source } from '../sources/source.js';
import type { Job } from '../store/job.js';
import { type About, publish } from '../store/publish.js';
import { findBacklog } from '../store/resume.js';
import { type Shard, Workspace } from '../store/workspace.js';
import { targetNamed } from '../targets/index.js';
import { some } from '../wording.js';

interface ShardRecord extends About {
  /** Equal for the shards of one run. */
  run: string;
  time: number;
  /** The files that gave the labels, the classes and the selection. */
  lists: string[];
  plan: Plan;
  target: string;
  sources: Source[];
  /** Where the labels are the samples', and so are given only when all samples are known. */
  labelOptions?: LabelOptions;
}

export interface MergeResult {
  shards: number;
  samples: number;
  failed: number;
  map: string;
  warnings: string[];
}

export function checkShard({ index, count }: Shard): void {
  if (!(Number.isInteger(index) && Number.isInteger(count) && index >= 0 && index < count)) {
    throw new UsageError(
      `--shard ${index}/${count} does not exist: shards count from 0, so the last of ${count} is ${count - 1}/${count}.`,
    );
  }
}

/** Every nth source, so that a run of large ones is shared. */
export const shareOf = (sources: readonly Source[], { index, count }: Shard): Source[] =>
  sources.filter((_, position) => position % count === index);

/** A digest of the recipe, and of all sources with their labels. */
export function runDigest({ plan, target, sources }: Job): string {
  const hash = createHash('sha256').update(
    JSON.stringify([target.name, plan.outputs.map(({ name, fingerprint }) => [name, fingerprint])]),
  );
  for (const { name, label } of sources) hash.update(`${name}\t${label}\n`);
  return hash.digest('hex');
}

export function recordShard(
  { workspace, subset, plan, target, sources }: Job,
  about: About & Pick<ShardRecord, 'run' | 'lists' | 'labelOptions'>,
): void {
  const record: ShardRecord = {
    ...about,
    time: Date.now(),
    plan,
    target: target.name,
    sources: sources.map(({ runs: _, ...source }) => source),
  };
  workspace.writeWhole(workspace.doneRecordOf(subset), JSON.stringify(record));
}

function readRecords(folder: string, subset: string, count: number): (ShardRecord | undefined)[] {
  return Array.from({ length: count }, (_, index) => {
    const path = new Workspace(folder, { index, count }).doneRecordOf(subset);
    return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined;
  });
}

/** The shards that have no record of this run, or one of whose sources or tensors has changed since. */
export function unfinishedShards(job: Job, count: number, run = runDigest(job)): number[] {
  const records = readRecords(job.workspace.folder, job.subset, count);
  const failed = new Set(records.flatMap((record) => record?.failures.map(({ source }) => source) ?? []));
  const good = job.sources.filter(({ name }) => !failed.has(name));
  const lacking = new Set(findBacklog({ ...job, sources: good }).sources);
  const behind = new Set(job.sources.flatMap((source, position) => (lacking.has(source) ? position % count : [])));
  return [...records.keys()].filter((index) => records[index]?.run !== run || behind.has(index));
}

/** Writes the map and manifest of a dataset whose shards are all done. */
export async function merge(folder: string, options: { subset?: string } = {}): Promise<MergeResult> {
  statGiven(folder, 'the dataset');
  const { subset = 'val' } = options;
  const workspace = new Workspace(folder);
  const count = workspace.latestShardCount(subset);
  if (!count)
    throw new DataError(`${folder} has no finished shard of the subset "${subset}". Run each with --shard i/n first.`);
  const again = (indices: number[]) =>
    `Run again with ${some(
      indices.map((index) => `--shard ${index}/${count}`),
      20,
    )}, or repeat the slurm command; then merge.`;

  const found = readRecords(folder, subset, count);
  const absent = [...found.keys()].filter((index) => !found[index]);
  if (absent.length > 0)
    throw new DataError([
      `${absent.length} of ${count} shards of ${folder} ${absent.length > 1 ? 'are' : 'is'} missing or unfinished.`,
      again(absent),
    ]);
  const records = found as ShardRecord[];
  // The latest shard had the command and the files as they are meant now.
  const { run, plan, target, inputs, classes, labelOptions, lists, time } = records.reduce((a, b) =>
    b.time > a.time ? b : a,
  );
  const odd = [...records.keys()].filter((index) => records[index]!.run !== run);
  if (odd.length > 0)
    throw new DataError([
      `the shards of ${folder} are mixed: they were not all run with the same pipeline, outputs, sources and labels.`,
      again(odd),
    ]);

  const total = records.reduce((sum, record) => sum + record.sources.length, 0);
  const sources = Array.from(
    { length: total },
    (_, position) => records[position % count]!.sources[Math.floor(position / count)]!,
  );
  const changed = lists.filter((path) => Math.floor(statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) > time);
  const warnings = new Set(
    changed.map(
      (path) =>
        `${path} has changed since the shards ran, and the map is as it was then. Run them again to take it in.`,
    ),
  );
  const sampleLabels = labelOptions && applyLabels(sources, sources, labelOptions, true)?.sampleLabels;
  const job: Job = {
    plan,
    sources,
    sampleLabels,
    target: targetNamed(target),
    subset,
    workspace,
    warn: (message) => void warnings.add(message),
  };
  return workspace.exclusively(async () => {
    const behind = unfinishedShards(job, count, run);
    if (behind.length > 0)
      throw new DataError([`sources or tensors of ${folder} have changed since their shards ran.`, again(behind)]);
    const failures = records.flatMap((record) => record.failures).sort((a, b) => (a.source < b.source ? -1 : 1));
    const { samples } = publish(job, { inputs, classes, failures });
    return {
      shards: count,
      samples,
      failed: failures.length,
      map: `${folder}/${mapFileName(subset)}`,
      warnings: [...warnings],
    };
  });
}
