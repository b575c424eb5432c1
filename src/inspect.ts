import { type Manifest, requireManifest } from './datasets/prepared.js';
import { within } from './errors.js';
import { readAippConfig } from './formats/aipp/config.js';
import type { AippFields } from './formats/aipp/fields.js';
import { type Bytes, withFile } from './formats/bytes.js';
import { checkNpyLength, isNpy, readNpyHeader, readNpyValues } from './formats/npy.js';
import { extensionOf } from './formats/source.js';
import { statGiven } from './formats/text.js';
import { readModel } from './models/index.js';
import type { Model } from './models/model.js';
import { toNumbers } from './tensor/dtype.js';
import { Statistics, type Summary } from './tensor/statistics.js';
import { elementCount } from './tensor/tensor.js';

export interface ArrayDescription extends Partial<Summary> {
  dtype: string;
  shape: number[];
  /** Of the values, without the header. */
  bytes: number;
  /** numpy's code for the type, with its byte order. */
  descr: string;
  fortranOrder: boolean;
}

export type Description =
  | ({ kind: 'model' } & Model)
  | ({ kind: 'npy' } & ArrayDescription)
  | ({ kind: 'dataset' } & Manifest)
  | { kind: 'aipp'; blocks: AippFields[] };

const ELEMENTS_A_READ = 1 << 20;

function describeArray(bytes: Bytes): ArrayDescription {
  const header = readNpyHeader(bytes);
  checkNpyLength(bytes, header);
  const { dtype, descr, shape, dataBytes, fortranOrder } = header;
  const statistics = new Statistics();
  for (let first = 0, count = elementCount(shape); dtype && first < count; first += ELEMENTS_A_READ) {
    statistics.add(toNumbers(readNpyValues(bytes, header, first, Math.min(ELEMENTS_A_READ, count - first)), dtype));
  }
  return { dtype: dtype ?? descr, shape, bytes: dataBytes, descr, fortranOrder, ...(dtype && statistics.summary) };
}

/** Describes a model, a tensor file, an AIPP config or a prepared dataset. */
export async function inspect(path: string): Promise<Description> {
  if (statGiven(path, 'the file').isDirectory()) return { kind: 'dataset', ...requireManifest(path) };
  if (extensionOf(path) === '.npy' || withFile(path, isNpy))
    return { kind: 'npy', ...within(path, () => withFile(path, describeArray)) };
  if (/\.(cfg|conf|config|aippconfig|ini|txt)$/i.test(path)) return { kind: 'aipp', blocks: readAippConfig(path) };
  return { kind: 'model', ...readModel(path) };
}
