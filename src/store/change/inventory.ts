// Compares an output's folder with its journal and with the sources, by size and time. It changes nothing.
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { filesBelow } from '../../formats/folder.js';
import type { Source } from '../../sources/source.js';
import { sizeAt } from '../files/paths.js';
import type { Job } from '../job.js';
import { earlierSamples } from '../records.js';
import { companionsOf } from '../state/companions.js';
import { Journal, type JournalEntry } from '../state/journal.js';
import { arePacksCurrent, packsOf } from '../state/pack-receipt.js';
import { extentOf } from '../state/parts.js';
import { isCurrent, placeOf } from '../state/stamp.js';
import type { Workspace } from '../state/workspace.js';

/** What file managers and file systems leave behind. */
export const isLitter = (path: string): boolean =>
  /^(\.DS_Store|\._.*|\.nfs[\da-f]+|Thumbs\.db|desktop\.ini|lost\+found)$/.test(basename(path));

export interface Inventory {
  /** The sources of this shard that are not finished. */
  lacking: Source[];
  /** For those that are begun, the units that are finished. */
  begun: Map<Source, number[]>;
  /** Those that have changed since their tensors were made. */
  stale: string[];
  /** Those among the stale that are now at another path, or give other samples. */
  moved: Set<string>;
  /** The files of the sources that are not in this shard. */
  others: Map<string, string[]>;
  /** Files that only samples.jsonl shows to be ours, because the journal is lost. Each has its source. */
  unjournalled: Map<string, string>;
  /** Files that tensorprep did not write. */
  foreign: string[];
}

export const nothingLacking = (): Inventory => ({
  lacking: [],
  begun: new Map(),
  stale: [],
  moved: new Set(),
  others: new Map(),
  unjournalled: new Map(),
  foreign: [],
});

export function filesIn(workspace: Workspace, output: string): string[] {
  const folder = workspace.tensorsOf(output);
  return existsSync(folder) ? [...filesBelow(folder)] : [];
}

/** Sorts out the files that the journal did not account for. */
function sortOut({ workspace }: Job, output: string, unknown: Set<string>) {
  const unjournalled = new Map<string, string>();
  const folder = workspace.tensorsOf(output);
  for (const file of unknown) if (isLitter(file)) unknown.delete(file);
  if (unknown.size === 0) return { unjournalled, foreign: [] };
  for (const file of packsOf(workspace, output).keys()) unknown.delete(file);
  for (const path of companionsOf(workspace))
    if (path.startsWith(`${output}/`)) unknown.delete(path.slice(output.length + 1));
  if (unknown.size > 0 && workspace.shard.count > 1) {
    // Another shard may have been replacing these files.
    for (const file of unknown) if (!existsSync(`${folder}/${file}`)) unknown.delete(file);
    const later = new Journal(workspace.stateOf(output));
    for (const source of later.sources()) for (const file of later.filesOf(source)) unknown.delete(file);
    later.close();
  }
  for (const { source, outputs } of unknown.size > 0 ? earlierSamples(workspace.folder) : []) {
    const { file = '', bytes, offset } = outputs[output] ?? {};
    if (!unknown.has(file) || (offset === undefined && sizeAt(`${folder}/${file}`) !== bytes)) continue;
    unknown.delete(file);
    unjournalled.set(file, source);
  }
  return { unjournalled, foreign: [...unknown] };
}

/**
 * `present` must be listed before the journal is opened, since another shard may be adding to both.
 * Without `readStamp`, the output is about to be removed, and only the owners of its files matter.
 */
export function takeInventory(
  job: Job,
  output: string,
  present: readonly string[],
  journal: Journal,
  readStamp?: (source: Source) => string | undefined,
): Inventory {
  const { workspace, share } = job;
  const folder = workspace.tensorsOf(output);
  const parts = workspace.partsOf(output);
  const unknown = new Set(present);
  const joined = arePacksCurrent(job, output, job.sources, journal);
  const hasFiles = (entry: JournalEntry): boolean => {
    let whole = true;
    for (const { file, bytes } of entry.samples())
      whole = unknown.delete(file) && whole && sizeAt(`${folder}/${file}`) === bytes;
    return whole;
  };
  const hasPart = (entry: JournalEntry): boolean => {
    const { path, at, bytes } = extentOf(parts, entry);
    return bytes === 0 || at + bytes <= (sizeAt(path) ?? 0);
  };

  const lacking: Source[] = [];
  const begun = new Map<Source, number[]>();
  const stale: string[] = [];
  const moved = new Set<string>();
  const onlyJoined: Source[] = [];
  let recorded = 0;
  for (const source of readStamp ? share : []) {
    workspace.beat();
    const entries = journal.entriesOf(source.name);
    const [first] = entries;
    if (!first) {
      lacking.push(source);
      continue;
    }
    recorded++;
    const now = readStamp?.(source);
    const units = entries
      .filter((entry) => (entry.part ? joined || hasPart(entry) : hasFiles(entry)))
      .map(({ unit }) => unit);
    if (!isCurrent(first.stamp, now)) {
      stale.push(source.name);
      if (now && placeOf(now) !== placeOf(first.stamp)) moved.add(source.name);
      lacking.push(source);
    } else if (units.length < first.units) {
      lacking.push(source);
      if (units.length > 0) begun.set(source, units);
    } else if (joined) onlyJoined.push(source);
  }
  // A pack is joined from parts alone, so one changed source means that all are made again.
  // The changed source may belong to another shard that has not run yet.
  const hasChanged = (source: Source) =>
    journal.entriesOf(source.name).some(({ stamp }) => !isCurrent(stamp, readStamp?.(source)));
  const isOutdated = stale.length > 0 || (joined && workspace.shard.count > 1 && job.sources.some(hasChanged));
  for (const source of isOutdated ? onlyJoined : []) lacking.push(source);

  const others = new Map<string, string[]>();
  if (recorded < journal.size && unknown.size > 0) {
    const own = new Set(readStamp ? share.map(({ name }) => name) : []);
    for (const source of journal.sources()) {
      workspace.beat();
      const files = own.has(source) ? [] : journal.filesOf(source).filter((file) => unknown.delete(file));
      if (files.length > 0) others.set(source, files);
    }
  }
  return { lacking, begun, stale, moved, others, ...sortOut(job, output, unknown) };
}
