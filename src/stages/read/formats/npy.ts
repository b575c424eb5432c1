import { checkNpyLength, isNpy, type NpyHeader, readNpyHeader, readNpyValues } from '../../../formats/npy.js';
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
    const summary =
      dtype &&
      summarise(elementCount(shape), (first, count) => toNumbers(readNpyValues(bytes, header, first, count), dtype));
    return { kind: 'npy', ...describeHeader(header), ...summary };
  },
  rows: (array) => [[arrayText(array)]],
};
