// What a run must remove and make. Planning it makes every refusal and changes nothing; applying it refuses nothing new.
import { randomUUID } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../errors.js';
import { sum } from '../../lists.js';
import type { Source } from '../../sources/source.js';
import { sizeAt } from '../files/paths.js';
import type { Job } from '../job.js';
import { type Conflict, claimsIn, conflictOf, writeClaim } from '../state/claims.js';
import { companionsOf } from '../state/companions.js';
import { type JournalOf, withJournals } from '../state/journal.js';
import { readStamp } from '../state/stamp.js';
import { timeIfUnchanged } from '../state/unchanged-check.js';
import { STATE_FOLDER } from '../state/workspace.js';
import { removeFiles, removeOutput, removeSources } from '../write/withdraw.js';
import { filesIn, type Inventory, isLitter, nothingLacking, takeInventory } from './inventory.js';
import { checkFolder, checkForeignTensors, checkInputs, checkNamesakes, checkOwnMap } from './ownership.js';
import { checkFreeSpace, checkStems, diskBytes } from './preflight.js';

export interface Policy {
  /** Replaces what earlier runs wrote for the job's outputs. */
  overwrite: boolean;
  /** The files that the run reads besides its sources: the model, the labels and so on. */
  reads: readonly string[];
  /** How the pipeline was chosen, to be kept with the dataset. */
  choice?: object;
}

/** For each output, the units of a source that are finished, or true if all are. */
export type Done = Record<string, number[] | true>;

/** Tells one run from all others in a dataset. */
export interface RunId {
  name: string;
  /** Above the `time` of every journal entry that the run has seen. */
  time: number;
}

export interface Change {
  run: RunId;
  /** The sources to convert, in order. */
  backlog: readonly Source[];
  /** What is done of them, where anything is. */
  begun: Map<Source, Done>;
  /** For each output that stays, what its folder holds. */
  inventories: Map<string, Inventory>;
  /** For each output that goes, its files. */
  removed: Map<string, string[]>;
  /** For each output that stays, the sources whose tensors go. */
  outdated: Map<string, string[]>;
}

const refusal = ({ difference, remedy }: Conflict) =>
  new UsageError([
    difference,
    `Choose another --output, ${remedy}, or give --overwrite to replace the output's tensors. That empties its other subsets too.`,
  ]);

function backlogOf({ share, outputs }: Job, inventories: Change['inventories']): Pick<Change, 'backlog' | 'begun'> {
  const states = outputs.map(({ name }) => {
    const { lacking = share, begun } = inventories.get(name) ?? {};
    return { name, begun, only: lacking.length < share.length ? new Set(lacking) : undefined };
  });
  const isAll = states.some(({ only }) => !only);
  const backlog = isAll ? share : share.filter((source) => states.some(({ only }) => only?.has(source)));
  const begun: Change['begun'] = new Map();
  for (const state of states) {
    for (const source of backlog) {
      const units = state.only?.has(source) === false || state.begun?.get(source);
      if (units) begun.set(source, { ...begun.get(source), [state.name]: units });
    }
  }
  return { backlog, begun };
}

function planOutputs(job: Job, { overwrite, reads }: Policy, journalOf: JournalOf): Change {
  const { workspace, outputs, share } = job;
  const claims = claimsIn(workspace);
  const inventories = new Map<string, Inventory>();
  const removed = new Map<string, string[]>();
  const outdated = new Map<string, string[]>();
  const atRisk: string[][] = [];
  let time = 0;
  let needed = 0;
  const stamps = new Map<Source, string | undefined>();
  const stampOnce = (source: Source) => stamps.get(source) ?? stamps.set(source, readStamp(source)).get(source);

  for (const name of new Set([...outputs.map(({ name }) => name), ...claims.keys()])) {
    const output = outputs.find((each) => each.name === name);
    const conflict = claims.has(name) ? conflictOf(job, name, claims.get(name)) : undefined;
    if (!output && !conflict) continue;
    // Another shard may be about to write its first file.
    if (conflict && workspace.shard.count > 1) throw refusal(conflict);
    const present = filesIn(workspace, name);
    const goes = claims.has(name) && (overwrite || conflict !== undefined);
    const unchanged = claims.has(name) && !goes ? timeIfUnchanged(job, name, present) : undefined;
    const stamper = outputs.length > 1 ? stampOnce : readStamp;
    const inventory =
      unchanged === undefined
        ? takeInventory(job, name, present, journalOf(name), goes ? undefined : stamper)
        : nothingLacking();
    const lacking = goes ? share.length : inventory.lacking.length;
    const foreign = new Set(inventory.foreign);
    const ours = goes || lacking > 0 ? present.filter((file) => !foreign.has(file) && !isLitter(file)) : [];
    if (conflict && !overwrite && (ours.length > 0 || existsSync(workspace.partsOf(name)))) throw refusal(conflict);
    atRisk.push(ours.map((file) => join(workspace.tensorsOf(name), file)));
    time = Math.max(time, unchanged ?? journalOf(name).time);
    if (goes) removed.set(name, ours);
    if (!output) continue;
    checkForeignTensors(job, output, inventory.foreign, overwrite);
    needed += lacking && lacking * diskBytes(output);
    if (goes) continue;
    inventories.set(name, inventory);
    const displaced = checkNamesakes(job, output, inventory);
    for (const source of displaced) inventory.others.delete(source);
    outdated.set(name, [...inventory.stale, ...displaced]);
  }

  const removes = removed.size > 0 || [...outdated.values()].some((sources) => sources.length > 0);
  const companions = [...companionsOf(workspace, job.subset)].map((path) => join(workspace.folder, path));
  checkInputs(job, reads, [...atRisk.flat(), ...companions]);
  checkOwnMap(job, reads, removes);
  checkFreeSpace(workspace.folder, needed, () => sum((removes ? atRisk.flat() : []).map((path) => sizeAt(path) ?? 0)));
  const run = { name: randomUUID(), time: time + 1 };
  return { run, ...backlogOf(job, inventories), inventories, removed, outdated };
}

export function planChange(job: Job, policy: Policy): Change {
  const { workspace } = job;
  checkFolder(job, policy.overwrite);
  const ignoresCase = existsSync(join(workspace.folder, STATE_FOLDER.toUpperCase()));
  if (ignoresCase) checkStems(job, (name) => name.normalize().toLowerCase());
  return withJournals(workspace, (journalOf) => planOutputs(job, policy, journalOf));
}

/** Clears the way and claims the outputs. */
export function applyChange(job: Job, { run, inventories, removed, outdated }: Change, choice?: object): void {
  const { workspace, outputs, share, subset } = job;
  workspace.checkLock();
  // Another shard may have claimed an output since the change was planned.
  for (const [name, claim] of claimsIn(workspace)) {
    const conflict = removed.has(name) ? undefined : conflictOf(job, name, claim);
    if (conflict) throw refusal(conflict);
  }
  rmSync(workspace.doneRecordOf(subset), { force: true });
  for (const [name, files] of removed) removeOutput(job, name, files);
  for (const output of outputs) writeClaim(job, output, choice);
  for (const [name, { unjournalled }] of inventories) {
    const own = new Set(unjournalled.size > 0 ? share.map((source) => source.name) : []);
    const redone = [...unjournalled].filter(([, source]) => own.has(source)).map(([file]) => file);
    removeFiles(workspace.tensorsOf(name), redone);
  }
  withJournals(workspace, (journalOf) => {
    for (const [name, sources] of outdated)
      if (sources.length > 0) removeSources(job, name, sources, journalOf(name), run.time);
  });
}
