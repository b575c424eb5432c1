// Results in one JSON file: LoadGen's accuracy log, or detections in COCO's results format. Either may have gigabytes,
// so one pass checks the entries and notes where each sample's lie. Those that it does not keep are read again in turn.
import { DataError, messageOf } from '../../errors.js';
import { addSpan, type JsonSpan, jsonItems, jsonItemsAt, jsonListIn, rereadable } from '../../formats/json-list.js';
import { readText } from '../../formats/text.js';
import { groupBy } from '../../lists.js';
import type { Batch } from '../../runtimes/index.js';
import { tasks } from '../../tasks/index.js';
import { sampleFinder } from '../../tasks/sample-finder.js';
import type { Expected, FinishedResults, ResultEntry } from '../../tasks/task.js';
import { some } from '../../wording.js';
import type { Matched, Saved } from './format.js';

export const LOADGEN_LOG = 'mlperf_log_accuracy.json';

const WHAT = 'the results file';
/** So much of the boxes is kept from the first pass. */
const KEPT_BYTES = 64e6;

interface EntryList {
  path: string;
  entries(): Iterable<JsonSpan & { value: ResultEntry }>;
  read(spans: readonly JsonSpan[]): ResultEntry[];
}

const notALog = (path: string) =>
  new DataError(`${path} is not an ${LOADGEN_LOG}: each entry needs a qsl_idx and hexadecimal data.`);

/** As in MLPerf's own scripts, the first entry for a sample counts. */
function matchLog(
  { path, entries, read }: EntryList,
  samples: readonly Expected[],
  logged: FinishedResults['logged'],
): Matched {
  const results = new Map<number, () => Saved>();
  const unmatched: string[] = [];
  const resultAt = (span: JsonSpan) => () => {
    const bytes = Buffer.from(String(read([span])[0]?.data), 'hex');
    return logged?.read(bytes, path) ?? bytes;
  };
  for (const { start, end, value } of entries()) {
    const { qsl_idx: position, data } = value ?? {};
    const isHex =
      typeof data === 'string' && data.length % 2 === 0 && !/[^\da-f]/i.test(data) && (logged || data !== '');
    if (typeof position !== 'number' || !Number.isInteger(position) || !isHex) throw notALog(path);
    if (position < 0 || position >= samples.length) unmatched.push(`qsl_idx ${position}`);
    else if (!results.has(position)) results.set(position, resultAt({ start, end }));
  }
  return {
    outputs:
      results.size > 0 ? [{ name: logged?.output ?? '', results, mayBeChoice: true, decoded: Boolean(logged) }] : [],
    unmatched,
  };
}

/**
 * A picture that the file does not mention has no detections. Where entries name their pictures' files, those names
 * count, because the ids may then be the program's own and not the labels'.
 */
function matchCoco(
  { path, entries, read }: EntryList,
  samples: readonly Expected[],
  form: NonNullable<FinishedResults['entries']>,
): Matched {
  const byId = groupBy(samples.entries(), ([, sample]) => String(form.idOf(sample)));
  const byFile = sampleFinder(samples);
  const spans = samples.map((): JsonSpan[] => []);
  const unmatched = new Set<string>();
  const fileOf = (entry: ResultEntry) => (typeof entry?.file_name === 'string' ? entry.file_name : undefined);
  const namedBy = (file: string) => byFile(file) ?? byFile(file.replace(/.*[\\/]/s, ''));
  let namesFiles = false;
  for (const { value } of entries()) {
    const file = fileOf(value);
    namesFiles = file !== undefined && namedBy(file) !== undefined;
    if (file === undefined || namesFiles) break;
  }

  function positionOf(entry: ResultEntry): number | undefined {
    const file = namesFiles ? fileOf(entry) : undefined;
    const named = file === undefined ? undefined : namedBy(file);
    if (named !== undefined) return named;
    const sharers = byId.get(String(entry?.image_id)) ?? [];
    if (sharers.length < 2) return file === undefined ? sharers[0]?.[0] : undefined;
    throw new DataError([
      `${path}: image_id ${entry?.image_id} could be any of ${some(sharers.map(([, { name }]) => name))}.`,
      "Give each entry a file_name with its picture's folder, as in those names.",
    ]);
  }

  const kept = new Map<number, Batch>();
  let keptBytes = 0;
  const row: ResultEntry[] = [];
  /** Checks entries of one sample that come in a row. Masks are dear to read, and are checked in their turn. */
  function endRow(position: number): void {
    const entries = row.splice(0);
    if (form.takes) return;
    const batch = form.read(entries, path);
    keptBytes += batch.data.byteLength;
    if (spans[position]?.length === 1 && keptBytes < KEPT_BYTES) kept.set(position, batch);
    else kept.delete(position);
  }

  let previous = -1;
  for (const { start, end, value } of entries()) {
    const position = positionOf(value) ?? -1;
    if (position !== previous || position < 0) endRow(previous);
    previous = position;
    row.push(value);
    const own = spans[position];
    if (own) addSpan(own, start, end);
    else unmatched.add((namesFiles && fileOf(value)) || `image_id ${value?.image_id}`);
  }
  endRow(previous);
  const isForOthers = unmatched.size > 0 && spans.every((own) => own.length === 0);
  const results = new Map(
    spans.map((own, position) => [position, () => kept.get(position) ?? form.read(read(own), path)]),
  );
  return {
    outputs: isForOthers ? [] : [{ name: form.output, results, decoded: true }],
    unmatched: [...unmatched],
  };
}

export function matchJson(path: string, samples: readonly Expected[]): Matched {
  const withBytes = rereadable(path, WHAT);
  try {
    return withBytes((bytes) => {
      const items = jsonListIn(bytes);
      if (items === undefined) {
        // These say what the file is instead.
        JSON.parse(readText(path, WHAT));
        throw notALog(path);
      }
      const list: EntryList = {
        path,
        entries: () => jsonItems(bytes, items) as ReturnType<EntryList['entries']>,
        read: (spans) => withBytes((again) => spans.flatMap((span) => jsonItemsAt(again, span) as ResultEntry[])),
      };
      const [first] = list.entries();
      const kind = samples[0]?.truth?.kind;
      const own = tasks.find(({ truths, finished }) => finished?.entries && truths[0] === kind)?.finished;
      const hasIds = first ? first.value?.image_id !== undefined : own !== undefined;
      const richer = tasks.find(({ finished }) => first && finished?.entries?.takes?.(first.value))?.finished;
      const form = hasIds && (richer ?? own ?? tasks.find(({ finished }) => finished?.entries)?.finished)?.entries;
      return form ? matchCoco(list, samples, form) : matchLog(list, samples, own?.logged);
    });
  } catch (cause) {
    if (!(cause instanceof SyntaxError)) throw cause;
    throw new DataError(
      `${path} is not whole JSON (${messageOf(cause)}). A submitted MLPerf log is truncated on purpose.`,
      { cause },
    );
  }
}
