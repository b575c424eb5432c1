// Detections that another program has saved, as outputs for the head `finished`.
import { posix } from 'node:path';
import { DataError } from '../../errors.js';
import { stemOf } from '../../formats/file-name.js';
import type { Batch } from '../../runtimes/index.js';
import { toNumbers, viewAs } from '../../tensor/dtype.js';
import type { FinishedResults, ResultEntry, Sample } from '../task.js';
import { FINISHED } from './heads/finished.js';
import { Rows } from './heads/rows.js';

/** The labels' id or else, as in Ultralytics' results, the file's stem: as a number where it is one. */
export function imageIdOf({ name, truth }: Sample): number | string {
  const stem = posix.basename(stemOf(name));
  return (truth?.kind === 'boxes' ? truth.imageId : undefined) ?? (/^\d{1,15}$/.test(stem) ? Number(stem) : stem);
}

const detections = (values: readonly number[]): Batch => ({
  dtype: 'float64',
  shape: [values.length / 6, 6],
  data: Float64Array.from(values),
});

/** MLPerf logs a detection as seven float32s: the sample, top, left, bottom and right as fractions, the score and the category. */
function loggedDetections(bytes: Uint8Array, path: string): Batch {
  if (bytes.length % 28 !== 0)
    throw new DataError(`${path} holds an entry of ${bytes.length} bytes, which is not a list of detections.`);
  const rows = new Rows(toNumbers(viewAs('float32', bytes), 'float32'), bytes.length / 28, 7);
  return detections(
    rows.indices.flatMap((row) => {
      const [top, left, bottom, right] = rows.four(row, 1);
      return [left, top, right - left, bottom - top, rows.at(row, 5), rows.at(row, 6)];
    }),
  );
}

/** An entry of a COCO results file as the box, the score and the category. */
function cocoRow(entry: ResultEntry, path: string): number[] {
  const { category_id: category, bbox, score } = entry ?? {};
  const values = Array.isArray(bbox) && bbox.length === 4 ? [bbox[0], bbox[1], bbox[2], bbox[3], score, category] : [];
  if (values.length > 0 && values.every(Number.isFinite)) return values;
  throw new DataError(
    `${path} is not in COCO's results format: each entry needs an image_id, a category_id, a bbox and a score.`,
  );
}

/** What a task has read from an entry: its box, which it may have worked out, and the rest. */
export interface RicherEntry {
  bbox: unknown;
  extras: ArrayLike<number>;
}

/** Rows with fewer extras than the longest end in zeros. */
export function finishedRows(
  entries: readonly ResultEntry[],
  path: string,
  readEntry: (entry: ResultEntry, path: string) => RicherEntry,
): Batch {
  const rows = entries.map((entry) => {
    const { bbox, extras } = readEntry(entry, path);
    return { start: cocoRow({ bbox, score: entry?.score, category_id: entry?.category_id }, path), extras };
  });
  const width = 6 + rows.reduce((most, { extras }) => Math.max(most, extras.length), 0);
  const data = new Float64Array(rows.length * width);
  for (const [row, { start, extras }] of rows.entries()) {
    data.set(start, row * width);
    if (extras.length > 0) data.set(extras, row * width + 6);
  }
  return { dtype: 'float64', shape: [rows.length, width], data };
}

export const finishedDetections: FinishedResults = {
  entries: {
    output: FINISHED.source,
    idOf: imageIdOf,
    read: (entries, path) => finishedRows(entries, path, (entry) => ({ bbox: entry?.bbox, extras: [] })),
  },
  logged: { output: FINISHED.fractions, read: loggedDetections },
};
