import { stemOf } from '../formats/file-name.js';
import { formatShape } from '../tensor/tensor.js';
import { shellWord } from '../wording.js';
import { npyEncoder, readNpy } from './encodings.js';
import { fixedBatchOf } from './shapes.js';
import { type Dataset, type DatasetOutput, feedsOf, type Target } from './target.js';

const precisionOf = ({ spec }: DatasetOutput) => spec.dtype.replace(/^(.)\D*/, '$1');

/** The model's batch, where it is fixed at more than 1. */
function largeBatchOf({ outputs }: Dataset): number | undefined {
  const batch = fixedBatchOf(outputs[0]) ?? 1;
  return batch > 1 ? batch : undefined;
}

function usage(dataset: Dataset): string {
  const { model, outputs } = dataset;
  const words = ['-m', model?.path ?? 'model.xml'];
  if (model && model.inputs.length > 1) {
    // Without names, benchmark_app deals the files out among all inputs, and gives all of them one type.
    const fed = feedsOf(dataset) ?? [outputs[0]];
    const named = (text: (output: DatasetOutput) => string) =>
      fed.map((output) => `${output.input?.name}:${text(output)}`).join(',');
    words.push(
      '-i',
      named(({ folder }) => folder),
      '-iop',
      named(precisionOf),
    );
  } else {
    words.push('-i', outputs[0].folder, '-ip', precisionOf(outputs[0]));
  }
  // benchmark_app wants each file in the input's whole shape, so the model is reshaped to one sample.
  const batch = largeBatchOf(dataset);
  const reshaped = (model?.inputs ?? []).flatMap(({ name, shape }) =>
    batch && shape?.[0] === batch ? name + formatShape(shape.with(0, 1)) : [],
  );
  if (reshaped.length > 0) words.push('-shape', reshaped.join(','));
  return `benchmark_app ${words.map(shellWord).join(' ')}`;
}

function* warnings(dataset: Dataset): Generator<string> {
  const { folder, model, outputs } = dataset;
  if (/[,:]/.test(folder.replace(/^[a-z]:\\/i, '')))
    yield `benchmark_app splits its -i at commas and colons, and ${folder} has one. Rename the folder before you run it.`;
  const batch = largeBatchOf(dataset);
  if (batch)
    yield `the model takes batches of ${batch} and each file holds one sample, so the benchmark_app command reshapes it to a batch of 1. That fails if its batch is built into its layers.`;
  for (const { input } of model && model.inputs.length > 1 ? outputs : []) {
    if (input && !/^[\w.]+$/.test(input.name))
      yield `Python's benchmark_app takes only letters, digits, _ and . in an input's name, so it cannot be given files for "${input.name}".`;
  }
}

export const openvino: Target<'openvino'> = {
  name: 'openvino',
  summary:
    "<stem>.npy with a batch axis of 1, in one flat folder: the form that all of OpenVINO's benchmark_app versions take.",
  convention: 'openvino',
  sink: () => ({
    encode: npyEncoder([1]),
    stem: (name) => stemOf(name).replaceAll('/', '__'),
    extension: '.npy',
    readsSorted: true,
  }),
  read: readNpy,
  refuseHeader({ version, shape, text }, wanted) {
    if (version !== 1 || !text.includes("'fortran_order': "))
      return "has an npy header that OpenVINO's C++ reader does not take: it needs version 1, as numpy spells it.";
    if (!wanted || shape.join() === wanted.join()) return undefined;
    return `is ${formatShape(shape)}, and benchmark_app wants the whole of ${formatShape(wanted)}, batch included.`;
  },
  usage,
  warnings,
};
