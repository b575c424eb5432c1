import { existsSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { hostname, uptime } from 'node:os';
import { UsageError } from '../errors.js';

const HEARTBEAT_MS = 5000;
/** Whether a process on another machine lives can only be told from its heartbeat. */
const SILENCE_MS = 30_000;
/** How long a lock may be empty between its creation and its first write. */
const WRITING_MS = 1000;

const heldHere = new Set<string>();

function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
  // A killed process that nobody has reaped still takes signals.
  const status = `/proc/${pid}/stat`;
  return !(existsSync(status) && /\) Z /.test(readFileSync(status, 'utf8')));
}

function liveHolder(path: string): string | undefined {
  const age = Date.now() - statSync(path).mtimeMs;
  const [, pid, host] = /^(\d+) (.+)$/.exec(readFileSync(path, 'utf8')) ?? [];
  if (!pid) return age < WRITING_MS ? 'just starting' : undefined;
  const liveHere = () =>
    Number(pid) === process.pid ? heldHere.has(path) : age < uptime() * 1000 && isRunning(Number(pid));
  return (host === hostname() ? liveHere() : age < SILENCE_MS) ? `process ${pid} on ${host}` : undefined;
}

/** Takes the lock, recovering it from a dead process, and returns the function that gives it back. */
export function acquireLock(path: string, dataset: string): () => void {
  const busy = (holder: string) =>
    new UsageError([
      `another run (${holder}) is writing to ${dataset}.`,
      `Wait for it, stop it, or choose another --output. If no such run exists, delete ${path}.`,
    ]);
  if (existsSync(path)) {
    const holder = liveHolder(path);
    if (holder) throw busy(holder);
    rmSync(path, { force: true });
  }
  try {
    writeFileSync(path, `${process.pid} ${hostname()}`, { flag: 'wx' });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') throw busy('just starting');
    rmSync(path, { force: true });
    throw error;
  }
  heldHere.add(path);
  const heartbeat = setInterval(
    () => existsSync(path) && utimesSync(path, new Date(), new Date()),
    HEARTBEAT_MS,
  ).unref();
  return () => {
    clearInterval(heartbeat);
    heldHere.delete(path);
    rmSync(path, { force: true });
  };
}
