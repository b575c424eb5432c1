import { DataError, messageOf } from '../../errors.js';
import { zip } from '../../lists.js';
import { newWorker } from '../new-worker.js';
import {
  buffersOf,
  detachable,
  type RunInputs,
  type RunOutputs,
  type SessionReply,
  type SessionRequest,
  type SessionSetup,
} from './protocol.js';

/** One call of `Session.run` that waits for its outputs. */
export interface PendingRun {
  inputs: RunInputs;
  resolve(outputs: RunOutputs): void;
  reject(error: unknown): void;
}

/** A worker thread with a session of its own, as the main thread sees it. */
export class SessionThread {
  /** It has loaded the model, and has not ended. One that cannot load it leaves the work to the others. */
  isReady = false;
  /** How many runs it has in hand. */
  load = 0;
  readonly #worker = newWorker('session');
  readonly #requests: PendingRun[][] = [];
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
        for (const run of this.#requests.splice(0).flat()) run.reject(error);
        resolve();
      });
    });
  }

  #settle(results: Exclude<SessionReply, 'ready'>): void {
    this.load -= results.length;
    for (const [result, run] of zip(results, this.#requests.shift() ?? [])) {
      if (typeof result === 'string') run.reject(new DataError(result));
      else run.resolve(result);
    }
  }

  send(runs: PendingRun[]): void {
    const copies = runs.map(({ inputs }) =>
      Object.fromEntries(Object.entries(inputs).map(([name, batch]) => [name, detachable(batch)])),
    );
    this.#worker.postMessage(copies satisfies SessionRequest, buffersOf(copies.flatMap(Object.values)));
    this.#requests.push(runs);
    this.load += runs.length;
  }

  /** The thread ends by itself, because one that is terminated inside a native runtime can abort the process. */
  close(): Promise<void> {
    this.#worker.postMessage('close' satisfies SessionRequest);
    return this.#ended;
  }
}
