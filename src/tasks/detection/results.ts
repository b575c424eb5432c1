// Detections that another program has saved, as outputs for the head `finished`.
import { DataError } from '../../errors.js';
import type { Batch } from '../../runtimes/index.js';
import { toNumbers, viewAs } from '../../tensor/dtype.js';
import { FINISHED } from './heads/finished.js';
import { Rows } from './heads/head.js';

/** The name of the output that `loggedDetections` gives. */
export const LOGGED_DETECTIONS = FINISHED.fractions;

const detections = (values: readonly number[]): Batch => ({
  dtype: 'float64',
  shape: [values.length / 6, 6],
  data: Float64Array.from(values),
});

/** MLPerf logs a detection as seven float32s: the sample, top, left, bottom and right as fractions, the score and the category. */
export function loggedDetections(bytes: Uint8Array, path: string): Batch {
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

type CocoEntry = Record<string, unknown> | null;

/** An entry of a COCO results file as the box, the score and the category. */
export function cocoRow(entry: CocoEntry, path: string): number[] {
  const { category_id: category, bbox, score } = entry ?? {};
  const values = Array.isArray(bbox) ? [...bbox, score, category] : [];
  if (values.length === 6 && values.every(Number.isFinite)) return values;
  throw new DataError(
    `${path} is not in COCO's results format: each entry needs an image_id, a category_id, a bbox and a score.`,
  );
}

export const cocoDetections = (entries: readonly CocoEntry[], path: string): Batch =>
  detections(entries.flatMap((entry) => cocoRow(entry, path)));

/** The name of the output that `cocoDetections` gives. */
export const cocoOutputName = (hasCategoryZero: boolean): string =>
  hasCategoryZero ? FINISHED.fromZero : FINISHED.source;
