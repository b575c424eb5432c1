import type { Bytes } from '../../../formats/bytes.js';
import { hdf5Opener } from '../../../formats/hdf5-file.js';
import type { KeyedArray } from '../../../formats/keyed-arrays.js';
import { listMat, matVersion } from '../../../formats/mat.js';
import { openKeyed } from '../label-places.js';
import { describeKeyed, type KeyedDescription, keyedRows } from './description.js';
import type { DataFormat } from './format.js';
import { listHdf5 } from './hdf5.js';

const variablesOf = async (bytes: Bytes): Promise<KeyedArray[]> =>
  matVersion(bytes) === 5 ? listMat(bytes) : listHdf5((await hdf5Opener())(bytes), true);

/** MATLAB writes a struct's field after a dot. */
const keyOf = (name: string) => name.replaceAll('.', '/');

export const mat: DataFormat<{ kind: 'mat'; version: string; arrays: KeyedDescription[]; more?: true }> = {
  name: 'mat',
  title: 'MAT',
  hasKeys: true,
  extensions: ['.mat'],
  recognises: (bytes) => matVersion(bytes) !== undefined,
  async openArray({ bytes }, { key, labels }, { spool }) {
    const choice = { key: key && keyOf(key), labels: labels && { ...labels, name: keyOf(labels.name) } };
    return openKeyed(await variablesOf(bytes), choice, spool);
  },
  describe: async ({ bytes }) => ({
    kind: 'mat',
    version: String(matVersion(bytes)),
    ...(await describeKeyed(await variablesOf(bytes))),
  }),
  rows: ({ arrays, more }) => keyedRows(arrays, more),
};
