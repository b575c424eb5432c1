import type { Worker } from 'node:worker_threads';
import { messageOf } from '../errors.js';
import { hasUsersStage } from '../pipeline/plan/plan.js';
import type { Source } from '../sources/source.js';
import { newWorker } from './new-worker.js';
import type { Outcome, SentWorkItem, Threads, WorkerSetup, WorkItem } from './protocol.js';

interface Batch {
  items: WorkItem[];
  resolve(outcomes: Outcome[] | Promise<Outcome[]>): void;
}

interface Thread {
  worker: Worker;
  /** The first is in progress. */
  batches: Batch[];
  /** That of the last item that it was sent. */
  source?: Source;
}

/** Boxes with their polygons are slow to copy. Converting needs only events, which may place the windows. */
const withoutBoxes = (source: Source): Source =>
  source.truth?.kind === 'boxes' ? { ...source, truth: undefined } : source;

/** Worker threads, started as they are needed and replaced when they crash. */
export class Pool implements Threads {
  readonly #threads = new Set<Thread>();
  #closed = false;

  constructor(
    private readonly size: number,
    private readonly setup: WorkerSetup,
  ) {}

  run(items: WorkItem[], among = this.size): Promise<Outcome[]> {
    if (this.#closed) return Promise.resolve([]);
    const allowed = [...this.#threads].slice(0, among);
    const [idlest] = allowed.sort((a, b) => a.batches.length - b.batches.length);
    const isFull = allowed.length >= Math.min(among, this.size);
    const thread = idlest && (idlest.batches.length === 0 || isFull) ? idlest : this.#spawn();
    const message = items.map(
      (item): SentWorkItem => ({
        ...item,
        source: item.source === thread.source ? undefined : withoutBoxes(item.source),
      }),
    );
    thread.source = items.at(-1)?.source;
    thread.worker.postMessage(message);
    return new Promise((resolve) => thread.batches.push({ items, resolve }));
  }

  #spawn(): Thread {
    const isHost = this.setup.plan.outputs.some(({ steps }) => hasUsersStage(steps));
    const thread: Thread = { worker: newWorker(isHost ? 'stage-host' : 'converter'), batches: [] };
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

  /** The batch in progress is run again an item at a time, so that only the item at fault fails. */
  #recover(thread: Thread, cause: string): void {
    this.#threads.delete(thread);
    for (const [position, { items, resolve }] of thread.batches.entries()) {
      if (position > 0 || this.#closed) resolve(this.run(items));
      else if (items.length === 1) resolve([{ failure: `crashed its worker (${cause})` }]);
      else resolve(Promise.all(items.map((item) => this.run([item]))).then((outcomes) => outcomes.flat()));
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#threads].map(({ worker }) => worker.terminate()));
  }
}
