import { rmSync, statSync } from 'node:fs';
import { UsageError } from '../errors.js';
import type { Task } from '../run/protocol.js';
import type { Source } from '../sources/source.js';
import type { Job } from './job.js';
import { type JournalEntry, JournalIndex, placeOf, stampOf } from './journal.js';
import { readManifest, readSamples } from './records.js';
import { isStackCurrent } from './stack.js';
import { withdraw } from './withdraw.js';
import type { Workspace } from './workspace.js';

/** What a run still has to do. */
export interface Backlog {
  sources: Source[];
  /** For a source that is partly done. */
  done: Map<Source, Task['done']>;
  /** For each output, how many sources lack it. */
  lacking: Map<string, number>;
  /** For each output, the sources that have changed since it was made. */
  stale: Map<string, string[]>;
  /** Those of them that are now at another path. */
  elsewhere: Set<string>;
}

function filesOf(workspace: Workspace, output: string, entry: JournalEntry): { path: string; bytes: number }[] {
  const samples = entry.samples();
  if (!entry.part) return samples.map(({ file, bytes }) => ({ path: `${workspace.tensorsOf(output)}/${file}`, bytes }));
  return samples
    .slice(0, 1)
    .map(({ bytes }) => ({ path: `${workspace.partsOf(output)}/${entry.part}`, bytes: bytes * samples.length }));
}

/** Removes what was made of these sources, after taking it out of the dataset's records. */
export function removeSources(job: Job, output: string, sources: readonly string[]): void {
  if (sources.length === 0) return;
  const { workspace } = job;
  withdraw(job, output, new Set(sources));
  const journal = new JournalIndex(workspace.stateOf(output));
  for (const entry of sources.flatMap((source) => journal.entriesOf(source))) {
    for (const { path } of filesOf(workspace, output, entry)) rmSync(path, { force: true });
  }
  journal.close();
}

/** Compares the journals with the sources and the tensor files, by size and time. It changes nothing. */
export function findBacklog(job: Job): Backlog {
  const { plan, sources, workspace, target } = job;
  const outputs = plan.outputs.map(({ name }) => ({
    name,
    journal: new JournalIndex(workspace.stateOf(name)),
    stacked: target.stacks && isStackCurrent(job, name, sources),
  }));
  const isWhole = ({ path, bytes }: { path: string; bytes: number }) =>
    statSync(path, { throwIfNoEntry: false })?.size === bytes;
  const backlog: Backlog = {
    sources: [],
    done: new Map(),
    lacking: new Map(),
    stale: new Map(outputs.map(({ name }) => [name, []])),
    elsewhere: new Set(),
  };
  for (const source of sources) {
    let stamp: string | undefined;
    let done: Task['done'];
    let complete = true;
    for (const { name, journal, stacked } of outputs) {
      const entries = journal.entriesOf(source.name);
      if (entries.length > 0) stamp ??= stampOf(source);
      const changed = entries.length > 0 && entries[0]!.stamp !== stamp;
      if (changed) backlog.stale.get(name)!.push(source.name);
      if (changed && stamp && placeOf(stamp) !== placeOf(entries[0]!.stamp)) backlog.elsewhere.add(source.name);
      const units = changed
        ? []
        : entries.filter((entry) => stacked || filesOf(workspace, name, entry).every(isWhole)).map(({ unit }) => unit);
      if (units.length > 0) done = { ...done, [name]: units };
      if (units.length !== entries[0]?.units) {
        complete = false;
        backlog.lacking.set(name, (backlog.lacking.get(name) ?? 0) + 1);
      }
    }
    if (complete) continue;
    backlog.sources.push(source);
    if (done) backlog.done.set(source, done);
  }
  for (const { journal } of outputs) journal.close();
  return backlog;
}

/** Refuses to replace another subset's tensors with those of a different file that has the same name. */
export function checkNamesakes({ workspace, subset: own }: Job, { elsewhere }: Backlog): void {
  const subsets = elsewhere.size > 0 ? readManifest(workspace.folder)?.subsets : undefined;
  for (const { subset, source } of subsets ? readSamples(workspace.folder) : []) {
    if (subset === own || !subsets![subset] || !elsewhere.has(source)) continue;
    throw new UsageError([
      `${source} is in the subset "${subset}" already, from ${subsets![subset].inputs.join(', ')}, and this is another file of that name.`,
      'Give the folder above both as --input and choose with --select, rename one, or choose another --output.',
    ]);
  }
}
