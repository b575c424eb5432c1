// Results in one JSON file: LoadGen's accuracy log, or detections in COCO's results format.
import { DataError, messageOf } from '../../errors.js';
import { readText } from '../../formats/text.js';
import { cocoResults, LOGGED_DETECTIONS, loggedDetections } from '../../tasks/detection/results.js';
import type { Expected, Matched, Saved } from './format.js';

export const LOADGEN_LOG = 'mlperf_log_accuracy.json';

type Entry = Record<string, unknown> | null;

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
      results.size > 0 ? [{ name: boxes ? LOGGED_DETECTIONS : '', results, mayBeChoice: true, decoded: boxes }] : [],
    unmatched,
  };
}

function matchCoco(path: string, entries: readonly Entry[], samples: readonly Expected[]): Matched {
  const { name, results, unmatched } = cocoResults(path, entries, samples);
  return { outputs: results ? [{ name, results, decoded: true }] : [], unmatched };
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
