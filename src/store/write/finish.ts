// The end of a run: from converted sources to a dataset that can be used.
import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { mapFileName } from '../../formats/val-map.js';
import { truthKey } from '../../labels/truth.js';
import { version } from '../../package.js';
import { counted, some } from '../../wording.js';
import type { Change } from '../change/change.js';
import type { Job } from '../job.js';
import { earlierSamples, type Failure, MANIFEST, SAMPLES } from '../records.js';
import { claimsIn, earlierManifest, keptChoice } from '../state/claims.js';
import { companionsOf } from '../state/companions.js';
import { type JournalEntry, type JournalOf, journalsIn } from '../state/journal.js';
import { readPackReceipt } from '../state/pack-receipt.js';
import { partName } from '../state/parts.js';
import { CHANGED, outlineOf, readStamp } from '../state/stamp.js';
import { readState } from '../state/workspace.js';
import { type About, publish } from './publish.js';
import type { RunTotals } from './totals.js';
import { removeSources } from './withdraw.js';

const HASHED_TOGETHER = 1000;

/** The converted sources that have changed since they were read. */
export function changedSources({ outputs, workspace }: Job, { backlog }: Change, journalOf: JournalOf): Failure[] {
  const changed: Failure[] = [];
  const journals = backlog.length > 0 ? outputs.map(({ name }) => journalOf(name)) : [];
  for (const source of backlog) {
    workspace.beat();
    const now = readStamp(source) ?? '';
    const isOld = ({ stamp }: JournalEntry) => stamp !== now && outlineOf(stamp) !== outlineOf(now);
    if (journals.some((journal) => journal.entriesOf(source.name).some(isOld)))
      changed.push({ source: source.name, reason: CHANGED });
  }
  return changed;
}

/** A long recording may fail after some of its windows are written. */
export function removeFailed(job: Job, { run }: Change, failures: readonly Failure[], journalOf: JournalOf): void {
  const names = failures.map(({ source }) => source);
  for (const { name } of job.outputs) removeSources(job, name, names, journalOf(name), run.time);
}

/** A harness that reads a whole folder would take tensors that no map lists for samples. */
export function warnOfOrphans({ workspace, subset: own, warn }: Job, inventories: Change['inventories']): void {
  for (const [output, { others }] of inventories) {
    const orphans = new Map(others);
    const subsets = orphans.size > 0 ? Object.keys(earlierManifest(workspace)?.subsets ?? {}) : [];
    for (const { subset, source } of subsets.length > 1 ? earlierSamples(workspace.folder) : [])
      if (subset !== own) orphans.delete(source);
    const files = [...orphans.values()].flat();
    if (files.length === 0) continue;
    warn(
      `${workspace.tensorsOf(output)} still holds ${counted(files.length, 'file')} that no map lists (${some(files)}), from sources that were renamed, removed or not selected. Delete them, or give --overwrite, before a harness reads the whole folder.`,
    );
  }
}

/** A digest of all that the records are made from, and of the records' own sizes and times. */
function stateOf({ plan, sources, consumer, labelling, subset, workspace, target }: Job, about: About): string {
  const { folder } = workspace;
  // Only companions depend on the model and on where the dataset lies.
  const reader = target.companions ? [consumer, resolve(folder)] : [consumer.target, consumer.batch];
  const hash = createHash('sha256').update(
    JSON.stringify([version, plan, reader, about, labelling.saved, keptChoice(folder)]),
  );
  for (let first = 0; first < sources.length; first += HASHED_TOGETHER) {
    const lines = sources
      .slice(first, first + HASHED_TOGETHER)
      .map(({ name, truth }) => `${name}\t${truthKey(truth)}\n`);
    hash.update(lines.join(''));
  }
  const outputs = [...claimsIn(workspace).keys()];
  const paths = [
    ...[MANIFEST, SAMPLES, mapFileName(subset), ...companionsOf(workspace, subset)].map((name) => join(folder, name)),
    ...outputs.flatMap((output) => journalsIn(workspace.stateOf(output))),
    ...outputs.flatMap(
      (output) => readPackReceipt(workspace, output, subset)?.files.map(([file]) => join(folder, output, file)) ?? [],
    ),
    ...(target.companions && consumer.model ? [consumer.model.path] : []),
  ];
  for (const path of paths) {
    const stats = statSync(path, { throwIfNoEntry: false });
    hash.update(`${stats?.size} ${stats?.ctimeMs}\n`);
  }
  return hash.digest('hex');
}

/** Writes the records, unless a receipt shows that nothing has changed since they were written. */
export function finish(job: Job, change: Change, about: About, journalOf: JournalOf): RunTotals {
  const { workspace, subset, labelling } = job;
  const path = join(workspace.state, `${subset}.published`);
  const mayStand = change.backlog.length === 0 && !labelling.perSample;
  const receipt = mayStand ? readState<{ state: string; summary: RunTotals }>(path) : undefined;
  let summary = receipt && receipt.state === stateOf(job, about) ? receipt.summary : undefined;
  if (!summary) {
    summary = publish(job, about, journalOf, partName(subset, change.run.name, 'shared'));
    workspace.writeWhole(path, JSON.stringify({ state: stateOf(job, about), summary }));
  }
  warnOfOrphans(job, change.inventories);
  return summary;
}
