import { DataError, messageOf, UsageError } from '../../errors.js';
import { zip } from '../../lists.js';
import { newWorker } from '../new-worker.js';
import type { JobOutcome, SentJob, SessionJob, SessionReply, SessionRequest, SessionSetup } from './protocol.js';

/** A job that waits for its result. */
export interface PendingJob {
  job: SessionJob<unknown>;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** A worker thread with a session of its own, as the main thread sees it. */
export class SessionThread {
  /** It has loaded the model, and has not ended. One that cannot load it leaves the work to the others. */
  isReady = false;
  /** How many jobs it has in hand. */
  load = 0;
  readonly #worker = newWorker('session');
  readonly #requests: PendingJob[][] = [];
  /** The number of each setup that it has been sent. */
  #kinds = new Map<object | undefined, number>([[undefined, 0]]);
  readonly #ended: Promise<void>;

  /** `onFree` is called whenever it can take more. */
  constructor(setup: SessionSetup, onFree: () => void) {
    let cause: string | undefined;
    this.#worker
      .on('message', (reply: SessionReply) => {
        if (reply === 'ready') this.isReady = true;
        else this.#settle(reply);
        onFree();
      })
      .on('error', (error) => {
        cause = messageOf(error);
      })
      .postMessage(setup);
    this.#ended = new Promise((resolve) => {
      this.#worker.on('exit', (code) => {
        this.isReady = false;
        const error = new DataError([
          `a thread that ran ${setup.model.path} crashed (${cause ?? `exit code ${code}`}).`,
          'With --jobs 1 the model runs on the main thread alone.',
        ]);
        for (const { reject } of this.#requests.splice(0).flat()) reject(error);
        resolve();
      });
    });
  }

  #settle(outcomes: JobOutcome[]): void {
    this.load -= outcomes.length;
    for (const [outcome, { resolve, reject }] of zip(outcomes, this.#requests.shift() ?? [])) {
      if ('result' in outcome) resolve(outcome.result);
      else reject(new (outcome.usage ? UsageError : DataError)(outcome.failure));
    }
  }

  send(pending: PendingJob[]): void {
    const kinds = new Map(this.#kinds);
    const handedOver: ArrayBuffer[] = [];
    try {
      const jobs = pending.map(({ job }): SentJob => {
        const { value: item, buffers } = job.pack();
        handedOver.push(...buffers);
        const known = kinds.get(job.setup);
        if (known !== undefined) return { kind: known, item };
        kinds.set(job.setup, kinds.size);
        return { kind: kinds.size - 1, setup: job.setup, item };
      });
      this.#worker.postMessage(jobs satisfies SessionRequest, handedOver);
    } catch (error) {
      // Copying a sample reads its labels, which may fail.
      for (const { reject } of pending) reject(error);
      return;
    }
    this.#kinds = kinds;
    this.#requests.push(pending);
    this.load += pending.length;
  }

  /** The thread ends by itself, because one that is terminated inside a native runtime can abort the process. */
  close(): Promise<void> {
    this.#worker.postMessage('close' satisfies SessionRequest);
    return this.#ended;
  }
}
