import { checkNpyLength, isNpy, type NpyHeader, readNpyHeader } from '../../../formats/npy.js';
import { npyArray } from '../../../formats/stored-array.js';
import { toNumbers } from '../../../tensor/dtype.js';
import { elementCount } from '../../../tensor/tensor.js';
import { withLabelColumns } from '../label-places.js';
import { type ArrayDescription, arrayText, summarise } from './description.js';
import type { DataFormat } from './format.js';

export type NpyDescription = ArrayDescription & { bytes: number; descr: string; fortranOrder: boolean };

export const describeHeader = ({ dtype, descr, shape, dataBytes, fortranOrder }: NpyHeader): NpyDescription => ({
  dtype: dtype ?? descr,
  shape,
  bytes: dataBytes,
  descr,
  fortranOrder,
});

export const npy: DataFormat<{ kind: 'npy' } & NpyDescription> = {
  name: 'npy',
  title: 'npy',
  extensions: ['.npy'],
  recognises: isNpy,
  openArray: async ({ bytes }, { labels }) => withLabelColumns(npyArray(bytes), labels),
  async describe({ bytes }) {
    const header = readNpyHeader(bytes);
    checkNpyLength(bytes, header);
    const { dtype, shape } = header;
    if (!dtype) return { kind: 'npy', ...describeHeader(header) };
    const length = elementCount(shape);
    const { slab } = npyArray(bytes, { ...header, shape: [length] });
    const summary = summarise(length, (first, count) => toNumbers(slab(0, first, first + count), dtype));
    return { kind: 'npy', ...describeHeader(header), ...summary };
  },
  rows: (array) => [[arrayText(array)]],
};
