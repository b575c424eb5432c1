import { within } from '../../errors.js';
import { withFile } from '../../formats/bytes.js';
import { isNpy } from '../../formats/npy.js';
import { npyLabels } from '../../formats/stored-array.js';
import type { LabelFormat } from '../format.js';
import { labelSetOf } from '../rows.js';

/** An npy array with a label or a row for each sample, in the samples' order. */
export const array: LabelFormat = {
  name: 'an npy array',
  read(request) {
    const { path, contents } = request;
    if (contents || !withFile(path, isNpy)) return undefined;
    const labels = within(path, () =>
      withFile(path, (bytes) => {
        const { count, read } = npyLabels(bytes);
        return read(0, count);
      }),
    );
    const rows = labels.map((label, index) => ({ name: '', label, line: index + 1 }));
    return labelSetOf(rows, path, request);
  },
};
