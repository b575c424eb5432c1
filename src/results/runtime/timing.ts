// How long a model takes on this host. It is timed alone, because in the loop the models share the cores.
import { itemAt } from '../../lists.js';
import type { Batch, Session } from '../../runtimes/index.js';
import { detachable } from '../../workers/inference/protocol.js';
import type { PortBinding } from './bindings.js';

const MOST = { runs: 15, milliseconds: 300 };

/** All of a model's inputs for one run. */
export type ModelInputs = Record<string, Batch>;

/** Passes runs on to a session, and keeps the first one's inputs to time it with. */
export class TimedSession {
  #first?: ModelInputs;

  constructor(private readonly session: Pick<Session, 'run'>) {}

  get hasInputs(): boolean {
    return this.#first !== undefined;
  }

  async run(inputs: ModelInputs): Promise<Map<string, Batch>> {
    const outputs = await this.session.run(inputs);
    this.#first ??= Object.fromEntries(Object.entries(inputs).map(([name, batch]) => [name, detachable(batch)]));
    return outputs;
  }

  /** The median time for one sample, in milliseconds. */
  async timeSample({ input, feed }: PortBinding): Promise<number | undefined> {
    const inputs = this.#first;
    if (!inputs) return undefined;
    const times: number[] = [];
    const began = performance.now();
    do {
      const start = performance.now();
      await this.session.run(inputs);
      times.push(performance.now() - start);
    } while (times.length < MOST.runs && performance.now() - began < MOST.milliseconds);
    times.sort((a, b) => a - b);
    const samples = feed.batch === undefined ? 1 : (inputs[input]?.shape[0] ?? 1);
    return itemAt(times, times.length >> 1) / samples;
  }
}
