// One model on several threads, behind the interface of one session.
import { freemem } from 'node:os';
import { sum } from '../../lists.js';
import type { Session } from '../../runtimes/index.js';
import { clamp } from '../../tensor/rounding.js';
import {
  buffersOf,
  detachable,
  type RunInputs,
  type RunOutputs,
  type SessionJob,
  type SessionSetup,
} from './protocol.js';
import { type PendingJob, SessionThread } from './session-thread.js';

/** Threads start once the model has run for this long, so that a short call pays for none. */
const START_AFTER_MILLISECONDS = 40;
/** A quicker run costs less than sending it to another thread. */
const QUICKEST_MILLISECONDS = 0.1;
/** Quick runs go together in messages of about this much work. */
const MESSAGE_MILLISECONDS = 4;
const MOST_IN_MESSAGE = 8;
/** A thread has so many messages in hand, so that it has work while the main thread runs the model or scores. */
const MESSAGES_IN_HAND = 3;

export interface PoolOptions extends SessionSetup {
  /** The most sessions, the main thread's included. */
  size: number;
  /** The memory that the process held before the model was loaded. */
  bytesBefore: number;
}

/**
 * The main thread has the first session, and runs it whenever the other threads have enough in hand.
 * All sessions are alike, so the outputs do not depend on which of them ran.
 */
export class SessionPool implements Session {
  readonly backend: Session['backend'];
  readonly device: string;
  readonly warnings: string[];
  readonly #waiting: PendingJob[] = [];
  #threads?: SessionThread[];
  #turn?: Promise<void>;
  #isClosed = false;
  readonly #own = { milliseconds: 0, quickest: Number.POSITIVE_INFINITY };

  constructor(
    private readonly session: Session,
    private readonly options: PoolOptions,
  ) {
    this.backend = session.backend;
    this.device = session.device;
    this.warnings = session.warnings;
  }

  get #runsInMessage(): number {
    return clamp(Math.floor(MESSAGE_MILLISECONDS / this.#own.quickest), 1, MOST_IN_MESSAGE);
  }

  get concurrency(): number {
    return this.#threads ? (this.#threads.length + 1) * (MESSAGES_IN_HAND + 1) * this.#runsInMessage : 2;
  }

  run(inputs: RunInputs): Promise<RunOutputs> {
    function pack() {
      const copies = Object.fromEntries(Object.entries(inputs).map(([name, batch]) => [name, detachable(batch)]));
      return { value: copies, buffers: buffersOf(Object.values(copies)) };
    }
    return this.share({ pack, doHere: (session) => session.run(inputs) });
  }

  share<Result>(job: SessionJob<Result>): Promise<Result> {
    // After a failure, the search's other recipes may still ask. They must not start threads that nobody would end.
    if (this.#isClosed) return Promise.reject(new Error('the session is closed'));
    return new Promise((resolve, reject) => {
      this.#waiting.push({ job, resolve, reject });
      this.#wake();
    });
  }

  /** The turn comes after the caller has asked for all that it can, and after the threads' replies. */
  #wake(): void {
    if (this.#waiting.length === 0) return;
    this.#turn ??= new Promise(setImmediate).then(async () => {
      this.#startThreads();
      this.#handOut();
      for (const run of this.#waiting.splice(0, this.#threads ? this.#runsInMessage : 2)) await this.#runHere(run);
      this.#turn = undefined;
      this.#wake();
    });
  }

  #startThreads(): void {
    if (this.#threads || this.#waiting.length < 2) return;
    if (this.#own.milliseconds < START_AFTER_MILLISECONDS || this.#own.quickest < QUICKEST_MILLISECONDS) return;
    const { model, options, size, bytesBefore } = this.options;
    // The file's size does not tell how much working memory a session takes, but the first session has shown it.
    const bytesEach = Math.max(process.memoryUsage.rss() - bytesBefore, 1);
    const affordable = Math.floor((process.availableMemory?.() ?? freemem()) / 2 / bytesEach);
    const length = Math.min(size - 1, affordable);
    this.#threads = Array.from({ length }, () => new SessionThread({ model, options }, () => this.#wake()));
  }

  /** No thread gets more than its share, so that a few runs end together. */
  #handOut(): void {
    const ready = this.#threads?.filter(({ isReady }) => isReady) ?? [];
    const all = this.#waiting.length + sum(ready.map(({ load }) => load));
    const together = this.#runsInMessage;
    const most = clamp(Math.floor(all / (ready.length + 1)), 1, MESSAGES_IN_HAND * together);
    for (const thread of ready) {
      while (thread.load < most && this.#waiting.length > 1 && (thread.load === 0 || most - thread.load >= together))
        thread.send(this.#waiting.splice(0, Math.min(together, most - thread.load, this.#waiting.length - 1)));
    }
  }

  async #runHere({ job, resolve, reject }: PendingJob): Promise<void> {
    const started = performance.now();
    await job.doHere(this.session).then(resolve, reject);
    const milliseconds = performance.now() - started;
    this.#own.milliseconds += milliseconds;
    this.#own.quickest = Math.min(this.#own.quickest, milliseconds);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#waiting.length = 0;
    await this.#turn;
    await Promise.all(this.#threads?.map((thread) => thread.close()) ?? []);
    await this.session.close();
  }
}
