import { DataError } from '../errors.js';
import type { Feed } from '../pipeline/plan/feed.js';
import type { Batch, Session } from '../runtimes/onnx.js';
import { allocate, bytesOf } from '../tensor/dtype.js';
import type { Tensor } from '../tensor/tensor.js';
import type { OtherInputs } from './other-inputs.js';

/** The size of a dynamic batch, in elements and in samples. */
const [BATCH_ELEMENTS, BATCH_SAMPLES] = [1 << 21, 32];

interface Named {
  name: string;
  tensor: Tensor;
}

export interface Inference {
  session: Session;
  input: string;
  feed: Feed;
  others?: OtherInputs;
}

function stack(samples: readonly Tensor[], count: number, batched: boolean): Batch {
  const { dtype, shape, data: first } = samples[0]!;
  const data = allocate(dtype, first.length * count);
  // A fixed batch is filled up with its last sample, whose extra results are dropped.
  for (let i = 0; i < count; i++)
    bytesOf(data).set(bytesOf((samples[i] ?? samples.at(-1)!).data), i * first.byteLength);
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

/** Runs samples through a model in the batches that it takes, and yields each sample's outputs in order. */
export async function* infer(
  { session, input, feed, others }: Inference,
  samples: Iterable<Named> | AsyncIterable<Named>,
): AsyncGenerator<Map<string, Batch>> {
  // Some exports declare a dynamic batch and work only with one sample, or have outputs with no batch axis.
  let batchable = !others;
  let otherInputs: Record<string, Batch> | undefined;
  async function* run(batch: Tensor[]): AsyncGenerator<Map<string, Batch>> {
    const count = feed.batch ?? batch.length;
    let split: Map<string, Batch>[];
    try {
      const outputs = [
        ...(await session.run({ ...otherInputs, [input]: stack(batch, count, feed.batch !== undefined) })),
      ];
      split = batch.map((_, i) => new Map(outputs.map(([name, output]) => [name, sliceOf(name, output, i, count)])));
    } catch (error) {
      if (feed.batch !== null || count === 1) throw error;
      batchable = false;
      for (const sample of batch) yield* run([sample]);
      return;
    }
    yield* split;
  }

  let batch: Tensor[] = [];
  for await (const { name, tensor } of samples) {
    const sample = feed.toModel(tensor);
    if (batch[0] && batch[0].shape.join() !== sample.shape.join()) yield* run(batch.splice(0));
    batch.push(sample);
    otherInputs = others?.(name);
    const dynamic = feed.batch === null && batchable ? Math.min(BATCH_SAMPLES, BATCH_ELEMENTS / sample.data.length) : 1;
    if (others || batch.length >= (feed.batch ?? dynamic)) {
      yield* run(batch);
      batch = [];
    }
  }
  if (batch.length > 0) yield* run(batch);
}
