// Results in one JSON file: LoadGen's accuracy log, or detections in COCO's results format. Either may have gigabytes,
// so one pass checks the entries and notes where each sample's lie, and they are read again in the sample's turn.
import { DataError, messageOf } from '../../errors.js';
import { type Bytes, memoryBytes, withFile } from '../../formats/bytes.js';
import { type JsonSpan, jsonItems, jsonItemsAt, jsonListStart } from '../../formats/json-list.js';
import { readText, requireFile } from '../../formats/text.js';
import { groupBy } from '../../lists.js';
import { tasks } from '../../tasks/index.js';
import { sampleFinder } from '../../tasks/sample-finder.js';
import type { Expected, FinishedResults, ResultEntry } from '../../tasks/task.js';
import { some } from '../../wording.js';
import type { Matched, Saved } from './format.js';

export const LOADGEN_LOG = 'mlperf_log_accuracy.json';

const WHAT = 'the results file';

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

  for (const { start, end, value } of entries()) {
    // Masks are dear to read, and are checked in their turn.
    if (!form.takes) form.read([value], path);
    const own = spans[positionOf(value) ?? -1];
    const last = own?.at(-1);
    if (!own) unmatched.add((namesFiles && fileOf(value)) || `image_id ${value?.image_id}`);
    else if (last?.end === start - 1) last.end = end;
    else own.push({ start, end });
  }
  const isForOthers = unmatched.size > 0 && spans.every((own) => own.length === 0);
  const results = new Map(spans.map((own, position) => [position, () => form.read(read(own), path)]));
  return {
    outputs: isForOthers ? [] : [{ name: form.output, results, decoded: true }],
    unmatched: [...unmatched],
  };
}

/** A pipe can be read only once, so it is held in memory. */
function openerOf(path: string): <T>(use: (bytes: Bytes) => T) => T {
  if (!requireFile(path, WHAT).isFile()) {
    const held = memoryBytes(Buffer.from(readText(path, WHAT)));
    return (use) => use(held);
  }
  let identity: string | undefined;
  return (use) =>
    withFile(path, (file) => {
      identity ??= file.identity;
      if (file.identity !== identity) throw new DataError(`${path} changed while it was read. Repeat the command.`);
      return use(file);
    });
}

export function matchJson(path: string, samples: readonly Expected[]): Matched {
  const withBytes = openerOf(path);
  try {
    return withBytes((bytes) => {
      const listStart = jsonListStart(bytes);
      if (listStart === undefined) {
        // These say what the file is instead.
        JSON.parse(readText(path, WHAT));
        throw notALog(path);
      }
      const list: EntryList = {
        path,
        entries: () => jsonItems(bytes, listStart) as ReturnType<EntryList['entries']>,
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
