// Runs samples through a model in the batches that it takes.
import { DataError } from '../../errors.js';
import { itemAt } from '../../lists.js';
import type { InputAdapter } from '../../pipeline/plan/input-adapter.js';
import type { Batch, Session } from '../../runtimes/index.js';
import { allocate } from '../../tensor/dtype.js';
import { release } from '../../tensor/release.js';
import { clamp } from '../../tensor/rounding.js';
import type { Tensor } from '../../tensor/tensor.js';
import { CarriedState } from './carried-state.js';
import type { OtherInputs } from './other-inputs.js';

/** The size of a dynamic batch, in elements and in samples. */
const BATCH_ELEMENTS = 1 << 18;
const BATCH_SAMPLES = 128;

export interface NamedTensors {
  name: string;
  source: string;
  /** One for each of the ports. */
  tensors: readonly Tensor[];
}

/** One of the model's inputs that comes with each sample. */
export interface FedPort {
  input: string;
  feed: InputAdapter;
}

type SampleOutputs = Map<string, Batch>;

function stack(samples: readonly Tensor[], count: number, batched: boolean): Batch {
  const { dtype, shape, data: first } = itemAt(samples, 0);
  if (count === 1) return { dtype, shape: batched ? [1, ...shape] : shape, data: first };
  const data = allocate(dtype, first.length * count);
  // A fixed batch is filled up with its last sample, whose extra results are dropped.
  for (let i = 0; i < count; i++) data.set((samples[i] ?? itemAt(samples, -1)).data as never, i * first.length);
  return { dtype, shape: batched ? [count, ...shape] : shape, data };
}

function sliceOf(name: string, { dtype, shape, data }: Batch, index: number, count: number): Batch {
  if (count === 1) return { dtype, shape: shape[0] === 1 ? shape.slice(1) : shape, data };
  if (shape[0] !== count) {
    throw new DataError(
      `the model's output "${name}" is [${shape}] for a batch of ${count}, so it cannot be split into samples.`,
    );
  }
  const length = data.length / count;
  return { dtype, shape: shape.slice(1), data: data.subarray(index * length, (index + 1) * length) };
}

const haveSameShapes = (a: NamedTensors, b: NamedTensors) =>
  a.tensors.every(({ shape }, i) => shape === b.tensors[i]?.shape || shape.join() === b.tensors[i]?.shape.join());

export class Inference {
  readonly #feed: InputAdapter;
  readonly #state?: CarriedState;
  /**
   * Some exports declare a dynamic batch and work only with one sample, or have outputs with no batch axis. The first
   * batch of several samples shows that, and no other may start before it has.
   */
  isBatchable?: boolean;

  /** The main input comes first among `ports`. `others` are the inputs that --feed and --carry give. */
  constructor(
    private readonly ports: readonly FedPort[],
    private readonly others?: OtherInputs,
  ) {
    this.#feed = itemAt(ports, 0).feed;
    if (this.#feed.batch !== null) this.isBatchable = true;
    if (others?.state.length) this.#state = new CarriedState(others.state);
  }

  /** A window needs the state that the one before it leaves, so no two runs may overlap. */
  get carriesState(): boolean {
    return this.#state !== undefined;
  }

  /** How many samples with so many elements make a batch. */
  batchSize(elements: number): number {
    if (this.others) return 1;
    if (this.#feed.batch !== null) return this.#feed.batch ?? 1;
    return clamp(Math.floor(BATCH_ELEMENTS / elements), 1, BATCH_SAMPLES);
  }

  /** Gives each sample's outputs. There must be no more samples than make a batch. */
  async run(session: Pick<Session, 'run'>, samples: readonly NamedTensors[]): Promise<SampleOutputs[]> {
    const batches: NamedTensors[][] = [];
    for (const { name, source, tensors } of samples) {
      const ready = { name, source, tensors: this.ports.map(({ feed }, i) => feed.toModel(itemAt(tensors, i))) };
      const last = batches.at(-1);
      if (last && haveSameShapes(itemAt(last, 0), ready)) last.push(ready);
      else batches.push([ready]);
    }
    return this.#runEach(session, batches);
  }

  async #runEach(session: Pick<Session, 'run'>, batches: NamedTensors[][]): Promise<SampleOutputs[]> {
    if (batches.length === 1) return this.#runBatch(session, itemAt(batches, 0));
    const runs: Promise<SampleOutputs[]>[] = [];
    for (const batch of batches) {
      const run = this.#runBatch(session, batch);
      const ended = run.catch(() => undefined);
      runs.push(run);
      if (batch.length > 1 && this.isBatchable === undefined) await ended;
    }
    return (await Promise.all(runs)).flat();
  }

  async #runBatch(session: Pick<Session, 'run'>, batch: NamedTensors[]): Promise<SampleOutputs[]> {
    const singly = () =>
      this.#runEach(
        session,
        batch.map((sample) => [sample]),
      );
    if (batch.length > 1 && this.isBatchable === false) return singly();
    const count = this.#feed.batch ?? batch.length;
    const first = itemAt(batch, 0);
    const inputs = { ...this.others?.valuesFor(first), ...this.#state?.inputsFor(first.source) };
    const stacks = this.ports.map(({ input, feed }, i) => {
      const tensors = batch.map((sample) => itemAt(sample.tensors, i));
      inputs[input] = stack(tensors, count, feed.batch !== undefined);
      return inputs[input];
    });
    try {
      const results = await session.run(inputs);
      const outputs = [...(this.#state?.take(results) ?? results)];
      const split = batch.map((_, i) => new Map(outputs.map(([name, all]) => [name, sliceOf(name, all, i, count)])));
      if (count > 1) {
        this.isBatchable ??= true;
        release(stacks);
      }
      return split;
    } catch (error) {
      if (this.#feed.batch !== null || count === 1) throw error;
      this.isBatchable ??= false;
      return singly();
    }
  }
}
