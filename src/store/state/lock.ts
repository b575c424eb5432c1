// Locks on a shared file system. A run announces itself in a file of its own and then looks for others, so of two
// runs that start together at least one sees the other. Nothing here compares the clocks of two hosts.
import { randomUUID } from 'node:crypto';
import {
  closeSync,
  existsSync,
  fstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  writeSync,
} from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DataError } from '../../errors.js';
import { FILE_MODE } from '../files/paths.js';

/** In milliseconds. */
export const timing = {
  heartbeat: 1000,
  /** A lock from another host is dead once it has been watched for this long without changing. */
  silence: 20_000,
  /** How long a lock may be empty between its creation and its first write. */
  writing: 1000,
};

/** Containers can share a host's name and not its process numbers. */
const pidNamespace = () => (existsSync('/proc/self/ns/pid') ? readlinkSync('/proc/self/ns/pid') : '-');

/** Equal for two processes that can look each other up by number. */
export const processSpace = (): string => `${hostname()} ${pidNamespace()}`;

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    // It belongs to another user.
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

export interface LockOwner {
  path: string;
  /** Such as "process 41 on node7". */
  who: string;
}

/** The content and time of a lock, or undefined once it is gone. Opening it makes NFS fetch both afresh. */
function readLock(path: string): { text: string; mark: string } | undefined {
  try {
    const text = readFileSync(path, 'utf8');
    return { text, mark: `${text} ${statSync(path).mtimeMs}` };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

/** An owner keeps its lock open, which tells it from a zombie, an ended thread, or a later process of its number. */
function holdsOpen(path: string, pid: number, descriptor: number | undefined): boolean {
  try {
    process.kill(pid, 0);
    const { ino } = statSync(path);
    if (pid === process.pid) return descriptor !== undefined && fstatSync(descriptor).ino === ino;
    if (descriptor === undefined || !existsSync('/proc/self/fd')) return true;
    return statSync(`/proc/${pid}/fd/${descriptor}`).ino === ino;
  } catch (error) {
    // It belongs to another user.
    return ['EPERM', 'EACCES'].includes((error as NodeJS.ErrnoException).code ?? '');
  }
}

async function changesWithin(path: string, mark: string, milliseconds: number, signal?: AbortSignal) {
  for (const end = performance.now() + milliseconds; performance.now() < end; ) {
    await sleep(50);
    signal?.throwIfAborted();
    const now = readLock(path);
    if (now?.mark !== mark) return now !== undefined;
  }
  return false;
}

/** Removes the lock if its owner is dead. */
async function liveOwner(path: string, signal?: AbortSignal): Promise<LockOwner | undefined> {
  const seen = readLock(path);
  if (!seen) return undefined;
  const [, pid, host, space, descriptor] = /^(\d+) (.+)(?:\n(\S+) (\d+))?/.exec(seen.text) ?? [];
  const isHere = host === hostname() && (space === undefined || space === pidNamespace());
  const lives = isHere
    ? holdsOpen(path, Number(pid), descriptor === undefined ? undefined : Number(descriptor))
    : await changesWithin(path, seen.mark, pid ? timing.silence : timing.writing, signal);
  if (lives) return { path, who: pid ? `process ${pid} on ${host}` : 'just starting' };
  rmSync(path, { force: true });
  return undefined;
}

export class Lock {
  readonly #path: string;
  readonly #descriptor: number;
  readonly #identity: string;
  readonly #timer: NodeJS.Timeout;
  #lastBeat = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly folder: string,
    scope: string,
  ) {
    this.#path = join(folder, `${scope}.${randomUUID()}.lock`);
    this.#descriptor = openSync(this.#path, 'wx', FILE_MODE);
    this.#identity = `${process.pid} ${hostname()}\n${pidNamespace()} ${this.#descriptor}`;
    this.#timer = setInterval(() => this.beat(), timing.heartbeat).unref();
    this.beat();
  }

  /** Shows that the owner is alive. Long work that keeps the timer from firing calls this itself. */
  beat(): void {
    const now = performance.now();
    if (now - this.#lastBeat < timing.heartbeat / 2) return;
    this.#lastBeat = now;
    try {
      writeSync(this.#descriptor, `${this.#identity} ${Math.round(now)}\n`, 0);
    } catch {
      // The run's own writes will report a full disk.
    }
  }

  /** A run that was suspended for long may have been taken for dead. */
  check(): void {
    if (existsSync(this.#path)) return;
    throw new DataError(`this run's lock in ${this.folder} was removed while it ran. Repeat the command.`);
  }

  /** The first live lock whose scope conflicts with this one. */
  async conflictingOwner(conflicts: (scope: string) => boolean, signal?: AbortSignal): Promise<LockOwner | undefined> {
    const paths = readdirSync(this.folder)
      .filter((name) => name.endsWith('.lock') && conflicts(name.slice(0, name.indexOf('.'))))
      .map((name) => join(this.folder, name))
      .filter((path) => path !== this.#path);
    const found = new AbortController();
    const either = signal ? AbortSignal.any([signal, found.signal]) : found.signal;
    const watch = async (path: string) => {
      const owner = await liveOwner(path, either);
      if (owner) found.abort(owner);
    };
    const outcomes = await Promise.allSettled(paths.map(watch));
    if (found.signal.aborted) return found.signal.reason;
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
    return undefined;
  }

  release(): void {
    clearInterval(this.#timer);
    closeSync(this.#descriptor);
    rmSync(this.#path, { force: true });
  }
}

interface Attempt {
  scope: string;
  conflicts(scope: string): boolean;
  /** How often to try. Two runs that start together see each other, and one wins after a random pause. */
  tries: number;
  signal?: AbortSignal;
}

/** Takes a lock in `folder`, or says who is in the way. */
export async function acquire(folder: string, { scope, conflicts, tries, signal }: Attempt): Promise<Lock | LockOwner> {
  for (let attempt = 1; ; attempt++) {
    const lock = new Lock(folder, scope);
    const owner = await lock.conflictingOwner(conflicts, signal).catch((error) => {
      lock.release();
      throw error;
    });
    if (!owner) return lock;
    lock.release();
    if (attempt >= tries) return owner;
    await sleep(Math.random() * 30 * Math.min(attempt, 50));
  }
}
