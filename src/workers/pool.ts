import { existsSync, opendirSync, statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { messageOf } from '../errors.js';
import { range } from '../lists.js';
import { packagePath } from '../package.js';
import type { Source } from '../sources/source.js';
import type { Outcome, SentTask, Task, Threads, WorkerSetup } from './protocol.js';

interface Batch {
  tasks: Task[];
  resolve(outcomes: Outcome[] | Promise<Outcome[]>): void;
}

interface Thread {
  worker: Worker;
  /** The first is in progress. */
  batches: Batch[];
  /** That of the last task that it was sent. */
  source?: Source;
}

const newWorker = () =>
  new Worker(packagePath('bin/worker.js'), {
    // Flags such as --input-type apply to the host program, and would stop a worker from starting.
    execArgv: [],
    // A source's bytes are freed only by a collection, which a small young generation brings on sooner.
    resourceLimits: { maxYoungGenerationSizeMb: 6 },
  });

/** Started before it is known how much there is to do. */
const WARM_WORKERS = 2;
const spares: Worker[] = [];

/** Up to this much is converted on the calling thread. */
export const FEW_SOURCES = 8;
export const FEW_BYTES = 1e6;

function looksLarge(input: string): boolean {
  try {
    const stats = statSync(input);
    if (!stats.isDirectory()) return stats.size > FEW_BYTES;
    const folder = opendirSync(input, { bufferSize: FEW_SOURCES + 1 });
    const names = range(0, FEW_SOURCES).flatMap(() => folder.readSync()?.name ?? []);
    folder.closeSync();
    return (
      names.length > FEW_SOURCES ||
      names.some((name) => statSync(join(input, name)).size > (FEW_BYTES / FEW_SOURCES) * 2)
    );
  } catch {
    // The run itself says what is wrong with its input.
    return false;
  }
}

/** Starts workers ahead of a run that is likely to need them, so that they load their code while the main thread plans. */
export function warmUpFor({
  input,
  output,
  jobs = availableParallelism(),
  limit,
}: {
  input: string | readonly string[];
  output: string;
  jobs?: number;
  limit?: number;
}): void {
  const isRepeat = existsSync(join(output, 'manifest.json'));
  if (isRepeat || (limit ?? Number.POSITIVE_INFINITY) <= FEW_SOURCES || ![input].flat().some(looksLarge)) return;
  while (spares.length < Math.min(jobs, WARM_WORKERS)) {
    const worker = newWorker();
    worker.unref();
    spares.push(worker);
  }
}

/** Worker threads, started as they are needed and replaced when they crash. */
export class Pool implements Threads {
  readonly #threads = new Set<Thread>();
  #closed = false;

  constructor(
    private readonly size: number,
    private readonly setup: WorkerSetup,
  ) {}

  run(tasks: Task[], among = this.size): Promise<Outcome[]> {
    if (this.#closed) return Promise.resolve([]);
    const allowed = [...this.#threads].slice(0, among);
    const [idlest] = allowed.sort((a, b) => a.batches.length - b.batches.length);
    const isFull = allowed.length >= Math.min(among, this.size);
    const thread = idlest && (idlest.batches.length === 0 || isFull) ? idlest : this.#spawn();
    const message = tasks.map(
      (task): SentTask => (task.source === thread.source ? { ...task, source: undefined } : task),
    );
    thread.source = tasks.at(-1)?.source;
    thread.worker.postMessage(message);
    return new Promise((resolve) => thread.batches.push({ tasks, resolve }));
  }

  #spawn(): Thread {
    const thread: Thread = { worker: spares.pop() ?? newWorker(), batches: [] };
    thread.worker.ref();
    let cause: string | undefined;
    thread.worker
      .on('message', (outcomes: Outcome[]) => thread.batches.shift()?.resolve(outcomes))
      .on('error', (error) => {
        cause = messageOf(error);
      })
      .on('exit', (code) => this.#recover(thread, cause ?? `exit code ${code}`))
      .postMessage(this.setup);
    this.#threads.add(thread);
    return thread;
  }

  /** The batch in progress is run again a task at a time, so that only the task at fault fails. */
  #recover(thread: Thread, cause: string): void {
    this.#threads.delete(thread);
    for (const [position, { tasks, resolve }] of thread.batches.entries()) {
      if (position > 0 || this.#closed) resolve(this.run(tasks));
      else if (tasks.length === 1) resolve([{ failure: `crashed its worker (${cause})` }]);
      else resolve(Promise.all(tasks.map((task) => this.run([task]))).then((outcomes) => outcomes.flat()));
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#threads].map(({ worker }) => worker.terminate()));
  }
}
