import { stemOf } from '../formats/file-name.js';
import { shellWord } from '../wording.js';
import { headerless, readHeaderless } from './encodings.js';
import { listedOutputs, listPath, listsOf, nameFor, refuseSpaceInFolder, refuseSpaceInName } from './input-list.js';
import { refuseAipp, refuseUneven, unfedInputs } from './refusals.js';
import type { Dataset, Target } from './target.js';

const CONSUMER = 'qnn-net-run';
const LIST = 'input_list.txt';
const NATIVE_FILES = '--use_native_input_files';

const hasNativeFiles = (dataset: Dataset) => listedOutputs(dataset).some(({ spec }) => spec.dtype !== 'float32');

function* warnings(dataset: Dataset): Generator<string> {
  yield* unfedInputs(dataset);
  for (const { name, spec } of listedOutputs(dataset)) {
    if (spec.dtype !== 'float32') {
      yield `"${name}" is ${spec.dtype}. ${CONSUMER} reads its files as float32 unless it gets ${NATIVE_FILES}, and then they must have the converted model's own type, scale and offset.`;
    }
    if (spec.axes.join() === 'channel,height,width' && spec.shape[0] !== 1) {
      yield `"${name}" is NCHW, and Qualcomm's converters make an input NHWC unless told to keep its layout. If yours did, prepare with --layout nhwc and --shape in place of --model.`;
    }
  }
}

export const qnn: Target<'qnn'> = {
  name: 'qnn',
  summary: "<stem>.raw, headerless, with the input_list.txt that Qualcomm's QNN and SNPE read.",
  convention: 'qnn',
  sink: () => ({ encode: headerless, stem: stemOf, extension: '.raw' }),
  read: readHeaderless,
  companions(dataset, samples) {
    const named = (dataset.model?.inputs.length ?? 1) > 1;
    return listsOf(dataset, samples, LIST, (path, { input }) => (named ? `${input?.name}:=${path}` : path));
  },
  refuseTensors(spec) {
    if (spec.dtype === 'float64') return `${CONSUMER} reads no float64. Give --dtype float32.`;
    return refuseAipp(spec) ?? refuseUneven(`${CONSUMER} reads every file at the size of the model's input`, spec);
  },
  refuseName: (name) =>
    name.includes(':=')
      ? `${CONSUMER} takes ":=" for the end of an input's name. Rename it.`
      : refuseSpaceInName(CONSUMER, name),
  refuseDataset: (dataset) => refuseSpaceInFolder(CONSUMER, dataset),
  warnings,
  listName: (subset) => nameFor(subset, LIST),
  // Result_<line of the list>/<output>.raw
  resultName(path) {
    const [, line, output] = /(?:^|\/)Result_(\d+)\/(.*?)(?:_native)?$/.exec(path) ?? [];
    return output === undefined ? undefined : { line: Number(line), output };
  },
  usage(dataset) {
    const command = `${CONSUMER} --backend libQnnHtp.so --model libmodel.so --input_list ${shellWord(listPath(dataset, LIST))}`;
    return hasNativeFiles(dataset) ? `${command} ${NATIVE_FILES}` : command;
  },
};
