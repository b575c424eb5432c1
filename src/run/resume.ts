import { rmSync, statSync } from 'node:fs';
import type { Source } from '../formats/source.js';
import type { Job } from './job.js';
import { type JournalEntry, JournalIndex, stampOf } from './journal.js';
import type { Task } from './protocol.js';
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
}

function filesOf(workspace: Workspace, output: string, entry: JournalEntry): { path: string; bytes: number }[] {
  const samples = entry.samples();
  if (!entry.part) return samples.map(({ file, bytes }) => ({ path: `${workspace.tensorsOf(output)}/${file}`, bytes }));
  return samples
    .slice(0, 1)
    .map(({ bytes }) => ({ path: `${workspace.partsOf(output)}/${entry.part}`, bytes: bytes * samples.length }));
}

/** Removes what was made of these sources, after taking it out of the dataset's records. */
export function removeSources(workspace: Workspace, output: string, sources: readonly string[]): void {
  if (sources.length === 0) return;
  withdraw(workspace, output, new Set(sources));
  const journal = new JournalIndex(workspace.stateOf(output));
  for (const entry of sources.flatMap((source) => journal.entriesOf(source))) {
    for (const { path } of filesOf(workspace, output, entry)) rmSync(path, { force: true });
  }
  journal.close();
}

/** Compares the journals with the sources and the tensor files, by size and time, and removes what is stale. */
export function findBacklog(job: Job): Backlog {
  const { plan, sources, workspace, target } = job;
  const outputs = plan.outputs.map(({ name }) => ({
    name,
    journal: new JournalIndex(workspace.stateOf(name)),
    stacked: target.stacks && isStackCurrent(job, name, sources),
    stale: [] as string[],
  }));
  const isWhole = ({ path, bytes }: { path: string; bytes: number }) =>
    statSync(path, { throwIfNoEntry: false })?.size === bytes;
  const backlog: Backlog = { sources: [], done: new Map(), lacking: new Map() };
  for (const source of sources) {
    let stamp: string | undefined;
    let done: Task['done'];
    let complete = true;
    for (const { name, journal, stacked, stale } of outputs) {
      const entries = journal.entriesOf(source.name);
      if (entries.length > 0) stamp ??= stampOf(source);
      const changed = entries.length > 0 && entries[0]!.stamp !== stamp;
      if (changed) stale.push(source.name);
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
  for (const { name, journal, stale } of outputs) {
    journal.close();
    removeSources(workspace, name, stale);
  }
  return backlog;
}
