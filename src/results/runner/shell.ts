// Runs one command in the shell, with a time limit, and leaves none of its processes behind when it is stopped.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { withFile } from '../../formats/bytes.js';

const TAIL = { bytes: 4000, lines: 15 };
/** How long a command has to tidy up after SIGTERM. */
const GRACE_MILLISECONDS = 2000;
const LONGEST_TIMER = 2 ** 31 - 1;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** The last lines that a command printed. */
export function tailOf(log: string): string[] {
  const bytes = withFile(log, (file) =>
    file.read(Math.max(file.size - TAIL.bytes, 0), Math.min(file.size, TAIL.bytes)),
  );
  const lines = stripVTControlCharacters(new TextDecoder().decode(bytes)).split(/[\r\n]+/);
  return lines.filter((line) => line.trim() !== '').slice(-TAIL.lines);
}

function signalGroup(leader: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-leader, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}

/** Resolves to how the command failed, in words, or to undefined where it succeeded. */
export async function runInShell(
  command: string,
  { log, seconds, signal }: { log: string; seconds: number; signal: AbortSignal },
): Promise<string | undefined> {
  signal.throwIfAborted();
  // A pipe would be held open by a server that the command starts, such as adb's.
  const printed = openSync(log, 'w');
  // In a group of its own, the command can be ended together with all that it has started.
  const child = spawn('sh', ['-c', command], { detached: true, stdio: ['ignore', printed, printed] });
  closeSync(printed);
  const exit = once(child, 'exit');
  const ended = new AbortController();
  const limit = delay(Math.min(seconds * 1000, LONGEST_TIMER), undefined, { signal: ended.signal });
  const stopped = Promise.race([limit, once(signal, 'abort', { signal: ended.signal })]).then(() => undefined);
  const outcome = await Promise.race([exit, stopped]).finally(() => ended.abort());
  if (outcome) {
    const [status, killer] = outcome;
    if (status === 0) return undefined;
    return killer ? `was ended by ${killer}` : `exited with status ${status}`;
  }
  signalGroup(Number(child.pid), 'SIGTERM');
  await Promise.race([exit, delay(GRACE_MILLISECONDS, undefined, { ref: false })]);
  signalGroup(Number(child.pid), 'SIGKILL');
  await exit;
  return `took over ${seconds} s, which is the limit that --timeout sets`;
}

/**
 * The terminal's Ctrl-C does not reach a group of its own, so `work` gets a signal that stands for it and for the
 * caller's. Where nothing else handles Ctrl-C, it ends this process once `work` has tidied up.
 */
export async function interruptibly<T>(
  given: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const interruption = new AbortController();
  let unhandled: NodeJS.Signals | undefined;
  const unheard = SIGNALS.filter((name) => process.listenerCount(name) === 0);
  function interrupt(name: (typeof SIGNALS)[number]): void {
    if (unheard.includes(name)) unhandled = name;
    interruption.abort(new Error(`interrupted by ${name}`));
  }
  for (const name of SIGNALS) process.on(name, interrupt);
  try {
    return await work(AbortSignal.any([given ?? [], interruption.signal].flat()));
  } finally {
    for (const name of SIGNALS) process.off(name, interrupt);
    if (unhandled) process.kill(process.pid, unhandled);
  }
}
