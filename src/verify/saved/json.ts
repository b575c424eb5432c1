// Results in one JSON file: LoadGen's accuracy log, or detections in COCO's results format.
import { DataError, messageOf } from '../../errors.js';
import { readText } from '../../formats/text.js';
import type { Batch } from '../../runtimes/index.js';
import { imageIdOf } from '../../tasks/detection/detection.js';
import { FINISHED } from '../../tasks/detection/heads/finished.js';
import { Rows } from '../../tasks/detection/heads/head.js';
import { toNumbers, viewAs } from '../../tensor/dtype.js';
import type { Expected, Matched, Saved } from './format.js';

export const LOADGEN_LOG = 'mlperf_log_accuracy.json';

type Entry = Record<string, unknown> | null;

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

/** As in MLPerf's own scripts, the first entry for a sample counts. */
function matchLog(path: string, entries: readonly Entry[], samples: readonly Expected[]): Matched {
  const boxes = samples[0]?.truth?.kind === 'boxes';
  const [results, unmatched] = [new Map<number, () => Saved>(), [] as string[]];
  for (const entry of entries) {
    const { qsl_idx: position, data } = entry ?? {};
    const isHex =
      typeof data === 'string' && data.length % 2 === 0 && !/[^\da-f]/i.test(data) && (boxes || data !== '');
    if (typeof position !== 'number' || !Number.isInteger(position) || !isHex)
      throw new DataError(`${path} is not an ${LOADGEN_LOG}: each entry needs a qsl_idx and hexadecimal data.`);
    const bytes = () => Buffer.from(data, 'hex');
    if (position < 0 || position >= samples.length) unmatched.push(`qsl_idx ${position}`);
    else if (!results.has(position)) results.set(position, boxes ? () => loggedDetections(bytes(), path) : bytes);
  }
  return {
    outputs:
      results.size > 0 ? [{ name: boxes ? FINISHED.fractions : '', results, mayBeChoice: true, decoded: boxes }] : [],
    unmatched,
  };
}

/** A picture that the file does not mention has no detections. */
function matchCoco(path: string, entries: readonly Entry[], samples: readonly Expected[]): Matched {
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
  const results = new Map(lists.map((list, position) => [position, () => detections(list)]));
  return { outputs: found ? [{ name: FINISHED.source, results, decoded: true }] : [], unmatched: [...unmatched] };
}

export function matchJson(path: string, samples: readonly Expected[]): Matched {
  let parsed: unknown;
  try {
    parsed = JSON.parse(readText(path, 'the results file'));
  } catch (cause) {
    if (!(cause instanceof SyntaxError)) throw cause;
    throw new DataError(
      `${path} is not whole JSON (${messageOf(cause)}). A submitted MLPerf log is truncated on purpose.`,
      { cause },
    );
  }
  const entries: Entry[] = Array.isArray(parsed) ? parsed : [null];
  const isCoco = entries.length === 0 ? samples[0]?.truth?.kind === 'boxes' : entries[0]?.image_id !== undefined;
  return isCoco ? matchCoco(path, entries, samples) : matchLog(path, entries, samples);
}
