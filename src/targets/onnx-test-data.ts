import { posix } from 'node:path';
import { extensionOf } from '../formats/file-name.js';
import { tensorProtoHead } from '../formats/onnx-tensor.js';
import { bytesOf, sizeOf, viewAs } from '../tensor/dtype.js';
import { elementCount } from '../tensor/tensor.js';
import { shellWord } from '../wording.js';
import { unfedInputs } from './refusals.js';
import { fixedBatchOf, hasBatchAxis } from './shapes.js';
import type { SinkSpec } from './sink.js';
import { type Companion, type Dataset, feedsOf, type ListedSample, type Target } from './target.js';

const CONSUMER = 'onnx_test_runner';
const MODEL_FILE = 'model.onnx';

const inputFile = ({ input }: SinkSpec, set: number) => `test_data_set_${set}/input_${input?.index ?? 0}.pb`;

const onnxModelOf = ({ model }: Dataset) => (model && extensionOf(model.path) === '.onnx' ? model.path : undefined);

/** A model's inputs must lie together, so the first output's folder also gets those of the others. */
function* companions(dataset: Dataset, samples: Iterable<ListedSample>): Generator<Companion> {
  const fed = feedsOf(dataset);
  const model = onnxModelOf(dataset);
  const [first] = dataset.outputs;
  for (const { name } of fed ? [first] : dataset.outputs) {
    if (model) yield { path: `${name}/${MODEL_FILE}`, copyOf: model };
  }
  let set = 0;
  for (const { files } of fed ? samples : []) {
    for (const other of fed?.filter(({ name }) => name !== first.name) ?? []) {
      yield { path: `${first.name}/${inputFile(other, set)}`, copyOf: String(files[other.name]) };
    }
    set++;
  }
}

function refuseOutput(output: Dataset['outputs'][number]): string | undefined {
  const { name, deviceWork } = output;
  const batch = fixedBatchOf(output) ?? 1;
  if (batch > 1) {
    return `a test set holds one sample, and the model takes batches of ${batch}. Export it with a dynamic batch or a batch of 1, or use --target raw --batch ${batch}.`;
  }
  if (deviceWork.length === 0) return undefined;
  return `${CONSUMER} gives the files to the model as they are, and "${name}" first needs ${deviceWork.join(' and ')}. Prepare it in the type of the model's input.`;
}

export const onnxTestData: Target<'onnx-test-data'> = {
  name: 'onnx-test-data',
  summary:
    "test_data_set_N/input_0.pb beside model.onnx, for onnx_test_runner. With --verify it adds the model's outputs.",
  convention: 'onnx-test-data',
  sink(output) {
    const name = output.input?.name;
    const leading = hasBatchAxis(output) ? [1] : [];
    return {
      encode: ({ dtype, shape, data }) => [tensorProtoHead(name, dtype, [...leading, ...shape]), bytesOf(data)],
      variant: output.input && `the input ${output.input.index}, "${name}", with ${leading.length} batch axis`,
      size: 1,
      file: ({ index }) => inputFile(output, index),
    };
  },
  // The values are the message's last field.
  read: (stored, { dtype, shape }) =>
    viewAs(dtype, stored.subarray(stored.length - elementCount(shape) * sizeOf(dtype))),
  companions,
  modelFile: MODEL_FILE,
  answers: (file, results) =>
    results.map(({ name, dtype, shape, data }, index) => ({
      path: `${posix.dirname(file)}/output_${index}.pb`,
      content: Buffer.concat([tensorProtoHead(name, dtype, shape), bytesOf(data)]),
    })),
  refuseDataset: ({ outputs }) => outputs.map(refuseOutput).find(Boolean),
  *warnings(dataset) {
    yield* unfedInputs(dataset);
    if (!onnxModelOf(dataset)) {
      yield `${CONSUMER} needs a model.onnx in ${dataset.outputs[0].folder}. Give an ONNX model as --model, and it is copied there.`;
    }
  },
  usage: ({ outputs }) => `${CONSUMER} ${shellWord(outputs[0].folder)}`,
};
