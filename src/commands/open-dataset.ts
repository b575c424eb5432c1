import type { Truth } from '../labels/truth.js';
import { itemAt } from '../lists.js';
import { openLabelled, sampleOf } from '../results/labelled.js';
import { RESERVED } from '../store/write/sample-records.js';
import type { Tensor } from '../tensor/tensor.js';

export interface OpenDatasetOptions {
  /** By default `val`, or the only one. */
  subset?: string;
  /** Which output to read, where the dataset has several. By default the first. */
  emit?: string;
}

export interface DatasetSample {
  name: string;
  /** Without a batch axis. */
  tensor: Tensor;
  /** Its class, where the labels are classes. */
  label?: number;
  /** Labels of any kind, such as boxes. */
  truth?: Truth;
  /** What the stages noted, such as `toSource` or a window's `start`. */
  facts: Readonly<Record<string, unknown>>;
}

/** Opens a prepared dataset of any target. Its samples are read as they are asked for, as often as it is iterated. */
export async function openDataset(
  folder: string,
  { subset, emit }: OpenDatasetOptions = {},
): Promise<AsyncIterable<DatasetSample> & { count: number; classes?: readonly string[] }> {
  const { data, samples, count, context } = await openLabelled(folder, { subset });
  const output = emit ?? itemAt(data.record.outputs, 0);
  data.specOf(output);
  return {
    count,
    classes: context.classes,
    async *[Symbol.asyncIterator]() {
      for await (const { sample, tensors } of data.stream(samples(), [output])) {
        const recorded = Object.entries(sampleOf(data, sample, output).facts);
        const facts = Object.fromEntries(recorded.filter(([key]) => !RESERVED.includes(key)));
        const first = itemAt(tensors, 0);
        const tensor = 'data' in first ? first : data.read(sample, output);
        yield { name: sample.name, tensor, label: sample.label, truth: sample.truth, facts };
      }
    },
  };
}
