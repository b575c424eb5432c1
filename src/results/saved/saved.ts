import { join } from 'node:path';
import { DataError } from '../../errors.js';
import { extensionOf } from '../../formats/file-name.js';
import { compareBytewise, filesBelow, isHidden, isTensorFile } from '../../formats/folder.js';
import { isFolder, statGiven } from '../../formats/text.js';
import { isSpread } from '../../lists.js';
import { said } from '../../tasks/figures.js';
import type { RawOutputs } from '../../tasks/outputs.js';
import type { Expected, Sample } from '../../tasks/task.js';
import { counted, some } from '../../wording.js';
import type { OutputSource, Result, ResultKind } from '../source.js';
import { settleArrangement } from './arrangement.js';
import { matchFolder } from './folder.js';
import type { Matched } from './format.js';
import { unjoined } from './joined.js';
import { LOADGEN_LOG, matchJson } from './json.js';
import { type Hints, readingsOf } from './reading.js';
import { matchTable } from './table.js';

export interface SavedOutputs extends OutputSource {
  /** The names of the samples that have no result. */
  missing: string[];
  assumptions: string[];
  ahead(): Iterable<Result>;
  /** A warning about the results that have no sample. */
  surplus?: string;
}

/** How many results show in which layout and type they are. */
const EXAMPLES = 8;

const isTable = (path: string) => ['.csv', '.tsv'].includes(extensionOf(path));

const matchFile = (path: string, samples: readonly Expected[]) =>
  isTable(path) ? matchTable(path, samples) : matchJson(path, samples);

/** Finds each sample's result in a file or a folder. A folder may also hold just one such file. */
export function matchResults(path: string, samples: readonly Expected[]): Matched {
  if (!statGiven(path, 'the path').isDirectory()) return matchFile(path, samples);
  const files = [...filesBelow(path)].filter((file) => !isHidden(file)).sort(compareBytewise);
  if (files.includes(LOADGEN_LOG)) return matchJson(join(path, LOADGEN_LOG), samples);
  const matched = matchFolder(path, files, samples);
  const [only, rival] = files.filter((file) => isTable(file) || extensionOf(file) === '.json');
  const isAlone = only && !rival && matched.outputs.length === 0 && !files.some(isTensorFile);
  return isAlone ? matchFile(join(path, only), samples) : matched;
}

export const readSaved = async (path: string, samples: readonly Expected[], hints: Omit<Hints, 'truth'>) =>
  savedSource(matchResults(path, samples), path, samples, hints);

/** Gives matched results their types and shapes. `place` says where they are, for an error. */
export async function savedSource(
  { outputs, unmatched, assumption, areLabels }: Matched,
  place: string,
  samples: readonly Expected[],
  hints: Omit<Hints, 'truth'>,
): Promise<SavedOutputs> {
  const model = areLabels ? undefined : hints.model;
  const { readings, assumptions } = readingsOf(unjoined(outputs, model), { ...hints, model, truth: samples[0]?.truth });
  const isWhole = (position: number) =>
    readings.length > 0 && readings.every(({ output }) => output.results.has(position));
  function rawOf(position: number, sample: Expected): RawOutputs | undefined {
    const entries = readings.flatMap(({ name, output, read }) => {
      const saved = output.results.get(position)?.();
      return saved ? [[name, read(saved, sample.name)] as const] : [];
    });
    return isWhole(position) ? new Map(entries) : undefined;
  }

  const first = samples.find((_, each) => isWhole(each));
  if (!first)
    throw new DataError(
      `${place} holds no result for a sample such as ${samples[0]?.name}${unmatched[0] ? `; it has ${some(unmatched)}` : ''}.`,
    );

  const whole = [...samples.entries()].filter(([position]) => isWhole(position));
  const borrowing = (what: 'shape' | 'type') => readings.filter(({ borrows }) => borrows[what]).map(({ name }) => name);
  const open = { shapeless: borrowing('shape'), typeless: borrowing('type') };
  // They are spread out, because the first few are often of one class.
  const examples = () =>
    whole
      .filter((_, i) => isSpread(i, whole.length, EXAMPLES))
      .map(([position, sample]): [Sample, RawOutputs] => [sample, rawOf(position, sample) ?? new Map()]);
  const arrangement =
    model && open.shapeless.length > 0 ? await settleArrangement(examples(), open, model, hints) : undefined;

  function* results() {
    for (const [each, sample] of samples.entries()) {
      const raw = rawOf(each, sample);
      yield { sample, raw: raw && (arrangement?.restore(raw) ?? raw) };
    }
  }
  const missing = samples.filter((_, each) => !isWhole(each)).map(({ name }) => name);
  const fate =
    first.truth?.kind === 'values' || !first.truth ? 'the missing are left out' : 'the missing count as wrong';
  const shortfall = `${counted(missing.length, 'sample has', 'samples have')} no result, and ${fate}: ${some(missing)}.`;
  const surplus = `${counted(unmatched.length, 'result belongs', 'results belong')} to no sample of the map: ${some(unmatched)}.`;
  return {
    results: results(),
    model,
    ahead: results,
    decisions: arrangement?.decisions,
    missing,
    assumptions: said([assumption, ...assumptions]),
    faults: () => (missing.length > 0 ? [shortfall] : []),
    surplus: unmatched.length > 0 ? surplus : undefined,
  };
}

export const savedResults: ResultKind = {
  name: 'saved',
  takes: (path) => isFolder(path) || isTable(path) || extensionOf(path) === '.json',
  open: (path, { samples, hints }) => readSaved(path, samples(), hints),
};
