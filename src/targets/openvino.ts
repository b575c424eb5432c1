import { stemOf } from '../formats/file-name.js';
import { npyHeader } from '../formats/npy.js';
import { formatShape } from '../tensor/tensor.js';
import { shellWord } from '../wording.js';
import type { Target } from './target.js';

export const openvino: Target = {
  name: 'openvino',
  summary:
    "<stem>.npy with a batch axis of 1, in one flat folder: the form that all of OpenVINO's benchmark_app versions take.",
  convention: 'openvino',
  extension: '.npy',
  stem: (name) => stemOf(name).replaceAll('/', '__'),
  readsSorted: true,
  header: (dtype, shape) => npyHeader(dtype, [1, ...shape]),
  refuseHeader({ version, shape, text }, wanted) {
    if (version !== 1 || !text.includes("'fortran_order': "))
      return "has an npy header that OpenVINO's C++ reader does not take: it needs version 1, as numpy spells it.";
    if (!wanted || shape.join() === wanted.join()) return undefined;
    return `is ${formatShape(shape)}, and benchmark_app wants the whole of ${formatShape(wanted)}, batch included.`;
  },
  usage({ tensors, model, dtype }) {
    const precision = dtype.replace(/^(.)\D*/, '$1');
    return `benchmark_app -m ${shellWord(model ?? 'model.xml')} -i ${shellWord(tensors)} -ip ${precision}`;
  },
};
