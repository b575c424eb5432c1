import { posix } from 'node:path';
import { DataError, within } from '../../../errors.js';
import { contentOf } from '../../../formats/gzip.js';
import { idxArray, isIdx, startsAsIdx } from '../../../formats/idx.js';
import { arrayLabels } from '../../../formats/stored-array.js';
import { beside, type Source } from '../../../sources/source.js';
import { withLabelColumns } from '../label-places.js';
import { type ArrayDescription, arrayText, describeArray } from './description.js';
import { type DataFormat, OWN_LABELS } from './format.js';

/** MNIST's labels have the pictures' name, with "labels" and idx1. Either file may have been unpacked. */
function labelsBeside(pictures: Source): Source | undefined {
  const name = posix.basename(pictures.name).replace(/\.gz$/i, '');
  const labels = name.replace(/images(?=[.-]idx\d)/, 'labels').replace(/idx\d/, 'idx1');
  if (!/images[.-]idx\d/.test(name)) return undefined;
  return beside(pictures, labels) ?? beside(pictures, `${labels}.gz`);
}

export const idx: DataFormat<{ kind: 'idx' } & ArrayDescription> = {
  name: 'idx',
  title: 'idx',
  extensions: ['.idx'],
  holdsSamples: true,
  // A file of one axis holds labels.
  named: /[.-]idx[2-9]-[a-z]+$/i,
  recognises: isIdx,
  // So that a file that is cut is called that.
  mayHold: startsAsIdx,
  ownLabels: (file) => labelsBeside(file) && { place: OWN_LABELS },
  async openArray({ source, bytes }, { labels: place }, { files }) {
    const array = idxArray(bytes);
    if (place?.name !== OWN_LABELS) return { rows: array.shape.length > 1, ...withLabelColumns(array, place) };
    const file = labelsBeside(source);
    if (!file) throw new DataError('has no file of labels beside it. Give --labels, or --labels none.');
    const labels = within(file.name, () => arrayLabels(idxArray(contentOf(files.bytes(file)))));
    return { array, labels, rows: true };
  },
  describe: async ({ bytes }) => ({ kind: 'idx', ...describeArray(idxArray(bytes)) }),
  rows: (array) => [[`idx, ${arrayText(array)}`]],
};
