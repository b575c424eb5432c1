import { stemOf } from '../formats/file-name.js';
import { npyEncoder, readNpy } from './encodings.js';
import { listedOutputs, listPath, listsOf, nameFor, refuseSpaceInFolder, refuseSpaceInName } from './input-list.js';
import { refuseAipp, refuseUneven, unfedInputs } from './refusals.js';
import { hasBatchAxis } from './shapes.js';
import type { Dataset, Target } from './target.js';

const CONSUMER = 'RKNN Toolkit';
const LIST = 'dataset.txt';

function* warnings(dataset: Dataset): Generator<string> {
  yield* unfedInputs(dataset);
  for (const { name, spec, input, normalized } of listedOutputs(dataset)) {
    if (normalized) {
      yield `"${name}" is normalised already, and ${CONSUMER} applies the mean_values and std_values of rknn.config to it again. Leave those at 0 and 1, or give --quantize raw for plain pixels.`;
    }
    if (!input && spec.axes.join() === 'height,width,channel') {
      yield `"${name}" is NHWC, which ${CONSUMER} refuses for an NCHW model. For such a model, give --model or --layout nchw.`;
    }
  }
}

function refuseQuantized(dataset: Dataset): string | undefined {
  const quantized = listedOutputs(dataset).find(({ spec }) => spec.quantization);
  return (
    quantized &&
    `"${quantized.name}" is quantised, and ${CONSUMER} would take the levels for real values, which it quantises itself. Prepare float tensors or raw pixels, or use --target npy.`
  );
}

function usage(dataset: Dataset): string {
  const build = `rknn.build(do_quantization=True, dataset=${JSON.stringify(listPath(dataset, LIST))})`;
  const left = listedOutputs(dataset).map(({ spec }) => spec.normalizing);
  if (!left.every((each) => each !== undefined)) return build;
  const list = (term: 'mean' | 'std') => JSON.stringify(left.map((each) => each[term]));
  return `rknn.config(mean_values=${list('mean')}, std_values=${list('std')}, target_platform=...); ${build}`;
}

export const rknn: Target<'rknn'> = {
  name: 'rknn',
  summary: "<stem>.npy with a batch axis of 1, and the dataset.txt that Rockchip's RKNN Toolkit calibrates on.",
  convention: 'rknn',
  normalizes: true,
  sink: (output) => ({
    encode: npyEncoder(hasBatchAxis(output) ? [1] : []),
    variant: hasBatchAxis(output) ? undefined : 'a model with no batch axis',
    stem: stemOf,
    extension: '.npy',
  }),
  read: readNpy,
  companions: (dataset, samples) => listsOf(dataset, samples, LIST),
  refuseTensors: (spec) => refuseAipp(spec) ?? refuseUneven(`${CONSUMER} calibrates at one size`, spec),
  refuseName: (name) => refuseSpaceInName(CONSUMER, name),
  refuseDataset: (dataset) => refuseSpaceInFolder(CONSUMER, dataset) ?? refuseQuantized(dataset),
  warnings,
  // rknn_benchmark takes one input, and writes rt_output<number of the output>.npy
  resultName(path) {
    const [, index] = /(?:^|\/)rt_output(\d+)$/.exec(path) ?? [];
    return index === undefined ? undefined : { input: '', output: `output ${index}`, index: Number(index) };
  },
  listName: (subset) => nameFor(subset, LIST),
  usage,
};
