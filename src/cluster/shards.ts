import { DataError } from '../errors.js';
import { statGiven } from '../formats/text.js';
import { mapFileName } from '../formats/val-map.js';
import { findSourcesAgain } from '../inputs/source-reader.js';
import { restoreLabelling } from '../labels/labels.js';
import { itemAt, range, sum } from '../lists.js';
import type { Source } from '../sources/source.js';
import { checkFolder, checkForeignTensors } from '../store/change/ownership.js';
import { jobOf } from '../store/job.js';
import { claimsIn, conflictOf } from '../store/state/claims.js';
import { withJournals } from '../store/state/journal.js';
import { Workspace } from '../store/state/workspace.js';
import { warnOfOrphans } from '../store/write/finish.js';
import { publish } from '../store/write/publish.js';
import { counted, some } from '../wording.js';
import { changedList, inventoriesOf, readRecords, type ShardRecord, shardsBehind } from './shard-records.js';

export interface MergeResult {
  shards: number;
  samples: number;
  failed: number;
  map: string;
  warnings: string[];
}

const again = (indices: readonly number[], count: number) =>
  `Run again with ${some(
    indices.map((index) => `--shard ${index}/${count}`),
    20,
  )}, or repeat the slurm command; then merge.`;

/** The records of all shards, which must be of one run, and the latest of them. */
function finishedRecords(workspace: Workspace, subset: string) {
  const { folder } = workspace;
  const count = workspace.latestShardCount(subset);
  if (!count)
    throw new DataError(`${folder} has no finished shard of the subset "${subset}". Run each with --shard i/n first.`);
  const found = readRecords(folder, subset, count);
  const absent = [...found.keys()].filter((index) => !found[index]);
  if (absent.length > 0)
    throw new DataError([
      `${absent.length} of ${count} shards of ${folder} ${absent.length > 1 ? 'are' : 'is'} missing or unfinished.`,
      again(absent, count),
    ]);
  const records = found.filter((record) => record !== undefined);
  // The latest shard had the command and the files as they are meant now.
  const latest = records.reduce((a, b) => (b.written > a.written ? b : a));
  const odd = [...records.keys()].filter((index) => records[index]?.run !== latest.run);
  if (odd.length > 0)
    throw new DataError([
      `the shards of ${folder} are mixed: they were not all run with the same pipeline, outputs, sources and labels.`,
      again(odd, count),
    ]);
  return { records, latest };
}

/** The sources that the shards' command would take now, and did not then. A list or a draw stays as it was. */
async function addedSources({ plan, selection }: ShardRecord, sources: readonly Source[], output: string) {
  const { input, select, sample, limit, labels, classes } = selection;
  if (select || sample || input.length === 0) return [];
  const now = await findSourcesAgain([input].flat(), itemAt(plan.outputs, 0).steps, [output, labels, classes]);
  const namesOf = (source: Source) => [source, ...(source.files ?? [])].map(({ name }) => name);
  const known = new Set(sources.flatMap(namesOf));
  return now.slice(0, limit).flatMap((source) => namesOf(source).find((name) => !known.has(name)) ?? []);
}

async function mergeLocked(workspace: Workspace, subset: string): Promise<MergeResult> {
  const { folder } = workspace;
  const { records, latest } = finishedRecords(workspace, subset);
  const { plan, consumer, inputs } = latest;
  const count = records.length;
  const sources = range(0, sum(records.map((record) => record.sources.length)) - 1).map((position) =>
    itemAt(itemAt(records, position % count).sources, Math.floor(position / count)),
  );
  const all = range(0, count - 1);
  const warnings = new Set<string>();
  const warn = (message: string) => void warnings.add(message);
  const changed = changedList(latest);
  if (changed) throw new DataError([`${changed} has changed since the shards ran.`, again(all, count)]);
  const labelling = restoreLabelling(latest.labelling, sources);
  const job = jobOf({ plan, consumer, subset, sources, labelling, workspace, warn });
  const claims = claimsIn(workspace);
  if (job.outputs.some(({ name }) => conflictOf(job, name, claims.get(name))))
    throw new DataError([`${folder} has been made with another recipe since its shards ran.`, again(all, count)]);
  checkFolder(job, true);

  const failures = records.flatMap((record) => record.failures).sort((a, b) => (a.source < b.source ? -1 : 1));
  const failed = new Set(failures.map(({ source }) => source));
  const inventories = withJournals(workspace, (journalOf) => inventoriesOf(job, failed, journalOf));
  const behind = shardsBehind(job, count, inventories);
  if (behind.length > 0)
    throw new DataError([`sources or tensors of ${folder} have changed since their shards ran.`, again(behind, count)]);
  const added = await addedSources(latest, sources, folder);
  if (added.length > 0)
    throw new DataError([
      `the input has gained ${counted(added.length, 'source')} since the shards ran: ${some(added)}.`,
      again(all, count),
    ]);
  for (const output of job.outputs) checkForeignTensors(job, output, inventories.get(output.name)?.foreign ?? [], true);

  const summary = withJournals(workspace, (journalOf) => publish(job, { inputs, failures }, journalOf));
  for (const warning of summary.warnings) warn(warning);
  warnOfOrphans(job, inventories);
  const map = `${folder}/${mapFileName(subset)}`;
  return { shards: count, samples: summary.samples, failed: failures.length, map, warnings: [...warnings] };
}

/** Writes the map and manifest of a dataset whose shards are all done. */
export async function merge(folder: string, { subset = 'val' }: { subset?: string } = {}): Promise<MergeResult> {
  statGiven(folder, 'the dataset');
  const workspace = new Workspace(folder);
  // A merge that comes too early says which shards it lacks, and does not stand in their way.
  finishedRecords(workspace, subset);
  return workspace.exclusively(() => mergeLocked(workspace, subset));
}
