import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Source } from '../formats/source.js';
import type { Job } from './job.js';
import { type JournalEntry, JournalIndex, stampOf } from './journal.js';
import type { Task } from './protocol.js';
import { withdraw } from './publish.js';

/** What a run still has to do. */
export interface Backlog {
  sources: Source[];
  /** For a source that is partly done. */
  done: Map<Source, Task['done']>;
  /** For each output, how many sources lack it. */
  lacking: Map<string, number>;
}

export function removeFiles(folder: string, entries: readonly JournalEntry[]): void {
  for (const { file } of entries.flatMap(({ samples }) => samples)) rmSync(join(folder, file), { force: true });
}

/** Compares the journals with the sources and the tensor files, by size and time, and removes what is stale. */
export function findBacklog({ plan, sources, workspace }: Job): Backlog {
  const outputs = plan.outputs.map(({ name }) => ({
    name,
    folder: workspace.tensorsOf(name),
    journal: new JournalIndex(workspace.stateOf(name)),
    stale: [] as JournalEntry[],
  }));
  const backlog: Backlog = { sources: [], done: new Map(), lacking: new Map() };
  for (const source of sources) {
    let stamp: string | undefined;
    let done: Task['done'];
    let complete = true;
    for (const { name, folder, journal, stale } of outputs) {
      const entries = journal.entriesOf(source.name);
      if (entries.length > 0) stamp ??= stampOf(source);
      const changed = entries.length > 0 && entries[0]!.stamp !== stamp;
      if (changed) stale.push(...entries);
      const whole = ({ file, bytes }: { file: string; bytes: number }) =>
        statSync(`${folder}/${file}`, { throwIfNoEntry: false })?.size === bytes;
      const units = changed ? [] : entries.filter(({ samples }) => samples.every(whole)).map(({ unit }) => unit);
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
  for (const { name, folder, journal, stale } of outputs) {
    journal.close();
    if (stale.length === 0) continue;
    withdraw(workspace, name, new Set(stale.map(({ source }) => source)));
    removeFiles(folder, stale);
  }
  return backlog;
}
