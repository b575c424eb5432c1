// Detections that another program has saved, as outputs for the head `finished`.
import { DataError } from '../../errors.js';
import type { Batch } from '../../runtimes/index.js';
import { toNumbers, viewAs } from '../../tensor/dtype.js';
import type { Sample } from '../task.js';
import { imageIdOf } from './detection.js';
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

/**
 * The entries of a COCO results file by the sample's position, unless none is for any sample. A picture that the file
 * does not mention has no detections.
 */
export function cocoResults(
  path: string,
  entries: readonly (Record<string, unknown> | null)[],
  samples: readonly Sample[],
) {
  const lists = samples.map((): number[] => []);
  const byId = new Map(samples.map((sample, position) => [String(imageIdOf(sample)), lists[position]]));
  const unmatched = new Set<string>();
  for (const entry of entries) {
    const { image_id: id, category_id: category, bbox, score } = entry ?? {};
    const values = Array.isArray(bbox) ? [...bbox, score, category] : [];
    if (values.length !== 6 || !values.every(Number.isFinite))
      throw new DataError(
        `${path} is not in COCO's results format: each entry needs an image_id, a category_id, a bbox and a score.`,
      );
    if (!byId.get(String(id))?.push(...values)) unmatched.add(`image_id ${id}`);
  }
  const found = entries.length === 0 || lists.some((list) => list.length > 0);
  return {
    name: entries.some((entry) => entry?.category_id === 0) ? FINISHED.fromZero : FINISHED.source,
    results: found ? new Map(lists.map((list, position) => [position, () => detections(list)])) : undefined,
    unmatched: [...unmatched],
  };
}
