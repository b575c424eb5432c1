import { within } from '../../errors.js';
import { type Bytes, withFile } from '../../formats/bytes.js';
import { contentOf } from '../../formats/gzip.js';
import { idxArray, startsAsIdx } from '../../formats/idx.js';
import { isNpy } from '../../formats/npy.js';
import { arrayLabels, npyLabels } from '../../formats/stored-array.js';
import type { WrittenLabel } from '../../formats/written-labels.js';
import type { LabelFormat } from '../format.js';
import { labelSetOf } from '../rows.js';

function labelsIn(file: Bytes): WrittenLabel[] | undefined {
  const bytes = contentOf(file);
  if (!isNpy(bytes) && !startsAsIdx(bytes)) return undefined;
  const { count, read } = isNpy(bytes) ? npyLabels(bytes) : arrayLabels(idxArray(bytes));
  return read(0, count);
}

/** An npy or idx array with a label or a row for each sample, in the samples' order. It may be compressed with gzip. */
export const array: LabelFormat = {
  name: 'an array',
  read(request) {
    const { path, contents } = request;
    if (contents || /\.(tar\.gz|tgz)$/i.test(path)) return undefined;
    const labels = within(path, () => withFile(path, labelsIn));
    const rows = labels?.map((label, index) => ({ name: '', label, line: index + 1 }));
    return rows && labelSetOf(rows, path, request);
  },
};
