// Some harnesses expect the model's outputs beside its inputs, as ONNX's test data has them.
import { itemAt } from '../lists.js';
import type { Route } from '../results/runtime/bindings.js';
import type { Answer } from '../results/source.js';
import type { SampleRecord } from '../store/records.js';
import type { Tensors } from '../store/tensors.js';
import type { Answer as Kept } from '../targets/target.js';
import type { RawOutputs } from '../tasks/outputs.js';
import { bytesOf, viewAs } from '../tensor/dtype.js';

/** The outputs of one file's samples, with their batch axis back. A short batch repeats its last sample, as its file does. */
function batchOf(samples: readonly RawOutputs[], { model, feed }: Route): Kept[] {
  const count = Math.max(feed.batch ?? 1, samples.length);
  return [...itemAt(samples, 0)].map(([name, { dtype, shape }]) => {
    const parts = Array.from({ length: count }, (_, i) => (samples[i] ?? itemAt(samples, -1)).get(name) ?? []).flat();
    const unbatched = model.outputs.find((port) => port.name === name)?.shape?.length === shape.length;
    const data = viewAs(dtype, Buffer.concat(parts.map((part) => bytesOf(part.data))));
    return { name, dtype, shape: unbatched ? shape : [count, ...shape], data };
  });
}

/** Runs `work`. Where the dataset's target keeps answers, `work` gets a function to call with each of them, in order. */
export async function withAnswers(
  data: Tensors | undefined,
  route: Route,
  work: (keep?: (answer: Answer) => void) => Promise<void>,
): Promise<void> {
  if (!data?.takesAnswers) return work();
  await data.answering(async (store) => {
    const fileOf = (record: SampleRecord) => data.fileOf(record, route.output).file;
    let pack: { first: SampleRecord; samples: RawOutputs[] } | undefined;
    const flush = () => pack && store(pack.first, route.output, batchOf(pack.samples, route));
    await work(({ record, raw }) => {
      if (!record || !raw) return;
      if (!pack || fileOf(pack.first) !== fileOf(record)) {
        flush();
        pack = { first: record, samples: [] };
      }
      pack.samples.push(raw);
    });
    flush();
  });
}
