import { setImmediate } from 'node:timers/promises';
import { Converter } from './converter.js';
import type { Outcome, Threads, WorkerSetup, WorkItem } from './protocol.js';

/** Does the items on the calling thread, one after another, for a run that is too small to be worth a worker. */
export class OwnThread implements Threads {
  readonly #converter: ReturnType<typeof Converter.create>;
  #last: Promise<unknown>;
  #closing?: Promise<void>;

  constructor(setup: WorkerSetup) {
    this.#converter = Converter.create(setup);
    this.#last = this.#converter;
  }

  run(items: WorkItem[]): Promise<Outcome[]> {
    const batch = this.#last.then(async () => {
      const outcomes: Outcome[] = [];
      for (const item of items) {
        // Signals and the caller's timers get their turn.
        await setImmediate();
        if (this.#closing) return [];
        outcomes.push(...(await (await this.#converter).perform([item])));
      }
      return outcomes;
    });
    this.#last = batch;
    return batch;
  }

  close(): Promise<void> {
    this.#closing ??= this.#last.then(async () => (await this.#converter).close());
    return this.#closing;
  }
}
