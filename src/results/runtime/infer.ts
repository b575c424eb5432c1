import { DataError } from '../../errors.js';
import { itemAt } from '../../lists.js';
import type { InputAdapter } from '../../pipeline/plan/input-adapter.js';
import type { Batch, Session } from '../../runtimes/index.js';
import { allocate } from '../../tensor/dtype.js';
import type { Tensor } from '../../tensor/tensor.js';
import { CarriedState } from './carried-state.js';
import type { OtherInputs } from './other-inputs.js';

/** The size of a dynamic batch, in elements and in samples. */
const BATCH_ELEMENTS = 1 << 18;
const BATCH_SAMPLES = 128;

export interface Named {
  name: string;
  source: string;
  tensor: Tensor;
  /** The tensors for the inputs in `Inference.further`, in that order. */
  further?: readonly Tensor[];
}

export interface Inference {
  session: Pick<Session, 'run' | 'concurrency'>;
  input: string;
  feed: InputAdapter;
  /** The model's other inputs that come with each sample. */
  further?: readonly { input: string; feed: InputAdapter }[];
  /** The inputs that --feed and --carry give. */
  others?: OtherInputs;
  /** For a caller that gives the windows of one stream over several calls. */
  state?: CarriedState;
}

export const stateFor = (others: OtherInputs | undefined): CarriedState | undefined =>
  others?.state.length ? new CarriedState(others.state) : undefined;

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

/** One sample's tensors as the model takes them, the main input's first. */
interface Ready {
  name: string;
  source: string;
  tensors: Tensor[];
}

const haveSameShapes = (a: Ready, b: Ready) =>
  a.tensors.every(({ shape }, i) => shape === b.tensors[i]?.shape || shape.join() === b.tensors[i]?.shape.join());

type SampleOutputs = Map<string, Batch>;

/**
 * Runs samples through a model in the batches that it takes, and yields each sample's outputs in order.
 * It reads as far ahead as the session needs to keep its threads busy. The batches do not depend on that.
 */
export async function* infer(
  { session, input, feed, further = [], others, state = stateFor(others) }: Inference,
  samples: Iterable<Named> | AsyncIterable<Named>,
): AsyncGenerator<SampleOutputs> {
  const ports = [{ input, feed }, ...further];
  // Some exports declare a dynamic batch and work only with one sample, or have outputs with no batch axis.
  let batchable = others || feed.batch !== null ? false : undefined;

  async function run(batch: Ready[]): Promise<SampleOutputs[]> {
    const count = feed.batch ?? batch.length;
    const first = itemAt(batch, 0);
    const inputs = { ...others?.valuesFor(first), ...state?.inputsFor(first.source) };
    for (const [i, port] of ports.entries()) {
      const tensors = batch.map((sample) => itemAt(sample.tensors, i));
      inputs[port.input] = stack(tensors, count, port.feed.batch !== undefined);
    }
    try {
      const results = await session.run(inputs);
      const outputs = [...(state?.take(results) ?? results)];
      const split = batch.map((_, i) => new Map(outputs.map(([name, all]) => [name, sliceOf(name, all, i, count)])));
      if (count > 1) batchable ??= true;
      return split;
    } catch (error) {
      if (feed.batch !== null || count === 1) throw error;
      batchable ??= false;
      return (await Promise.all(batch.map((sample) => run([sample])))).flat();
    }
  }

  const running: Promise<SampleOutputs[]>[] = [];
  async function start(batch: Ready[]): Promise<void> {
    const outputs = run(batch);
    running.push(outputs);
    // A failure is thrown when its turn comes.
    const ended = outputs.catch(() => undefined);
    if (batch.length > 1 && batchable === undefined) await ended;
  }
  function sizeOfBatch({ tensors }: Ready): number {
    if (others) return 1;
    if (batchable === false) return feed.batch ?? 1;
    return Math.min(BATCH_SAMPLES, Math.floor(BATCH_ELEMENTS / itemAt(tensors, 0).data.length));
  }

  // A window needs the state that the one before it leaves.
  const ahead = () => (state ? 1 : (session.concurrency ?? 1));
  const batch: Ready[] = [];
  for await (const { name, source, tensor, further: rest = [] } of samples) {
    const ready = {
      name,
      source,
      tensors: ports.map((port, i) => port.feed.toModel(i === 0 ? tensor : itemAt(rest, i - 1))),
    };
    if (batch[0] && !haveSameShapes(batch[0], ready)) await start(batch.splice(0));
    if (batch.push(ready) >= sizeOfBatch(ready)) await start(batch.splice(0));
    while (running.length >= ahead()) for (const outputs of await itemAt(running.splice(0, 1), 0)) yield outputs;
  }
  if (batch.length > 0) await start(batch);
  for (const outputs of running) yield* await outputs;
}
