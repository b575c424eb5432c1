import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { UsageError } from '../../errors.js';
import { Draft } from '../files/draft.js';
import { isInside, makeFolder } from '../files/paths.js';
import { acquire, Lock, type LockOwner } from './lock.js';

export const STATE_FOLDER = '.tensorprep';

/** A file name that stands for any text. */
export const keyOf = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 24);

export const namesIn = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder) : []);

/** A file of our working state. One that a power cut has left empty counts as missing. */
export function readState<State>(path: string): State | undefined {
  if (!existsSync(path)) return undefined;
  const text = readFileSync(path, 'utf8');
  try {
    return JSON.parse(text) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Removes `folder` and those above it, up to and including `highest`, for as long as they are empty. */
export function removeEmptyFolders(folder: string, highest: string): void {
  try {
    for (let path = resolve(folder); isInside(resolve(highest), path); path = dirname(path)) rmdirSync(path);
  } catch {
    // The first folder that holds something ends the climb.
  }
}

export interface Shard {
  index: number;
  count: number;
}

const WHOLE: Shard = { index: 0, count: 1 };
const nameOf = ({ index, count }: Shard) => `shard-${index}-of-${count}`;

/** The places in a dataset's folder, as one shard sees them. A plain run is shard 0 of 1. */
export class Workspace {
  readonly #shardName: string;
  readonly state: string;
  /** This shard's unfinished files. */
  readonly scratch: string;
  #lock?: Lock;
  #drafts = 0;

  constructor(
    readonly folder: string,
    readonly shard: Shard = WHOLE,
  ) {
    this.#shardName = nameOf(shard);
    this.state = resolve(folder, STATE_FOLDER);
    this.scratch = join(this.state, `${this.#shardName}.tmp`);
  }

  /** Whether any run has claimed an output here. */
  get isStarted(): boolean {
    return existsSync(this.stateOf(''));
  }

  tensorsOf(output: string): string {
    return join(this.folder, output);
  }

  stateOf(output: string): string {
    return join(this.state, 'outputs', output);
  }

  /** Where the samples of a packed output wait to be joined. */
  partsOf(output: string): string {
    return join(this.stateOf(output), 'parts');
  }

  spoolOf(source: string): string {
    return join(this.scratch, `spool-${keyOf(source)}`);
  }

  journalOf(output: string): string {
    return join(this.stateOf(output), `${this.#shardName}.journal`);
  }

  doneRecordOf(subset: string): string {
    return join(this.state, `${this.#shardName}.${subset}.done`);
  }

  /** Into how many shards the subset was last split. */
  latestShardCount(subset: string): number | undefined {
    const records = namesIn(this.state).filter((name) => name.endsWith(`.${subset}.done`));
    const timeOf = (name: string) => statSync(join(this.state, name)).mtimeMs;
    const [latest] = records.sort((a, b) => timeOf(b) - timeOf(a));
    return latest === undefined ? undefined : Number(/-of-(\d+)\./.exec(latest)?.[1]);
  }

  /** Notes that a map is about to be ours, in case the run dies before the manifest says so. */
  mark(file: string): void {
    writeFileSync(join(this.state, `${file}.ours`), '');
  }

  hasMarked(file: string): boolean {
    return existsSync(join(this.state, `${file}.ours`));
  }

  /** Whether any run has begun to write a map, and with it the manifest. */
  get hasPublished(): boolean {
    return namesIn(this.state).some((name) => name.endsWith('.ours'));
  }

  #busy({ who, path }: LockOwner): UsageError {
    return new UsageError([
      `another run (${who}) is writing to ${this.folder}.`,
      `Wait for it, stop it, or choose another --output. If no such run exists, delete ${path}.`,
    ]);
  }

  /**
   * Runs `work` with an empty scratch folder. Different shards may work side by side; a plain run or a merge works
   * alone. If `work` leaves nothing, the folders that were made for the lock are removed again.
   */
  async exclusively<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const scope = this.#shardName;
    const whole = nameOf(WHOLE);
    const conflicts = (other: string) => scope === whole || other === whole || other === scope;
    const made = makeFolder(this.state);
    const lock = await acquire(this.state, { scope, conflicts, tries: 3, signal });
    if (!(lock instanceof Lock)) throw this.#busy(lock);
    const clear = (name: string) => rmSync(join(this.state, name), { recursive: true, force: true });
    try {
      this.#lock = lock;
      for (const name of namesIn(this.state)) if (name.endsWith('.tmp') && conflicts(name.slice(0, -4))) clear(name);
      makeFolder(this.scratch);
      return await work();
    } finally {
      this.#lock = undefined;
      try {
        clear(`${scope}.tmp`);
      } finally {
        // A host program lives on after a failed run, and its lock must not.
        lock.release();
      }
      if (made) removeEmptyFolders(this.state, made);
    }
  }

  /** Runs a short change to what all shards share, the claims and the manifest, while no other shard does. */
  async inTurn(work: () => void, signal?: AbortSignal): Promise<void> {
    if (this.shard.count === 1) return work();
    const scope = 'records';
    const lock = await acquire(this.state, { scope, conflicts: (other) => other === scope, tries: 1000, signal });
    if (!(lock instanceof Lock)) throw this.#busy(lock);
    try {
      work();
    } finally {
      lock.release();
    }
  }

  /** Long loops call this, so that other hosts see that the run is alive. */
  beat(): void {
    this.#lock?.beat();
  }

  checkLock(): void {
    this.#lock?.check();
  }

  /** Starts a file that appears at `path`, whole, when it is committed. */
  draft(path: string): Draft {
    return new Draft(join(this.scratch, `draft-${this.#drafts++}`), path);
  }

  writeWhole(path: string, text: string): void {
    this.draft(path).write(text).commit();
  }
}
