// Some harnesses expect the model's outputs beside its inputs, as ONNX's test data has them.
import { itemAt } from '../lists.js';
import type { InputBinding } from '../results/runtime/bindings.js';
import type { Result } from '../results/source.js';
import type { SampleRecord } from '../store/records.js';
import type { Tensors } from '../store/tensors.js';
import type { NamedOutput } from '../targets/target.js';
import type { RawOutputs } from '../tasks/outputs.js';
import { bytesOf, viewAs } from '../tensor/dtype.js';

/** The outputs of one file's samples, with their batch axis back. A short batch repeats its last sample, as its file does. */
function batchOf(samples: readonly RawOutputs[], { model, feed }: InputBinding): NamedOutput[] {
  const count = Math.max(feed.batch ?? 1, samples.length);
  return [...itemAt(samples, 0)].map(([name, { dtype, shape }]) => {
    const parts = Array.from({ length: count }, (_, i) => (samples[i] ?? itemAt(samples, -1)).get(name) ?? []).flat();
    const unbatched = model.outputs.find((port) => port.name === name)?.shape?.length === shape.length;
    const data = viewAs(dtype, Buffer.concat(parts.map((part) => bytesOf(part.data))));
    return { name, dtype, shape: unbatched ? shape : [count, ...shape], data };
  });
}

/** Runs `work`. Where the dataset's target keeps answers, `work` gets a function to call with each of them, in order. */
export async function withAnswers<T>(
  data: Tensors | undefined,
  binding: InputBinding,
  work: (keep?: (result: Result) => void) => Promise<T>,
): Promise<T> {
  if (!data?.takesAnswers) return work();
  return data.answering(async (store) => {
    const fileOf = (record: SampleRecord) => data.fileOf(record, binding.output).file;
    let pack: { first: SampleRecord; samples: RawOutputs[] } | undefined;
    const flush = () => pack && store(pack.first, binding.output, batchOf(pack.samples, binding));
    const done = await work(({ record, raw }) => {
      if (!record || !raw) return;
      if (!pack || fileOf(pack.first) !== fileOf(record)) {
        flush();
        pack = { first: record, samples: [] };
      }
      pack.samples.push(raw);
    });
    flush();
    return done;
  });
}
