// From the journals' entries to the lines of samples.jsonl.
import { DataError } from '../../errors.js';
import type { SampleTruths } from '../../labels/labels.js';
import { classOf, type Truth } from '../../labels/truth.js';
import { itemAt, zip } from '../../lists.js';
import type { Source } from '../../sources/source.js';
import { isComplete, type Journal } from '../state/journal.js';
import type { JournalSample } from '../state/sample-list.js';
import { CHANGED } from '../state/stamp.js';
import type { UnchangedCheck } from '../state/unchanged-check.js';
import type { Packing } from './packing.js';
import type { Totals } from './totals.js';

/** An output that holds every sample of the subset. */
export interface HeldOutput {
  name: string;
  journal: Journal;
  packing?: Packing;
  unchangedCheck?: UnchangedCheck;
}

interface Context {
  subset: string;
  outputs: readonly HeldOutput[];
  truths: SampleTruths;
  totals: Totals;
}

/** No stage's fact can take the place of these in a line. */
export const RESERVED = ['name', 'subset', 'source', 'label', 'truth', 'outputs'];
const WITHOUT_RESERVED = Object.fromEntries(RESERVED.map((key) => [key, undefined]));

export const factsText = (facts: Record<string, unknown>): string =>
  JSON.stringify(RESERVED.some((key) => key in facts) ? { ...facts, ...WITHOUT_RESERVED } : facts);

/** Where the outputs' facts differ, each output gets those that are not the first's, and its own `toSource`. */
function ownFacts(texts: readonly string[]): string[] {
  const places = texts.map((text): unknown => JSON.parse(text).toSource);
  const placesDiffer = new Set(places.map(String)).size > 1;
  return [...zip(texts, places)].map(
    ([text, place]) =>
      (text === texts[0] ? '' : `,"facts":${text}`) +
      (placesDiffer && place !== undefined ? `,"toSource":${JSON.stringify(place)}` : ''),
  );
}

/** The members of a `FileRecord`. */
const fileText = (file: string, { bytes, crc32, shape }: JournalSample, offset: number | undefined) =>
  `"file":${JSON.stringify(file)},"bytes":${bytes},"crc32":"${crc32}"` +
  (shape ? `,"shape":[${shape}]` : '') +
  (offset === undefined ? '' : `,"offset":${offset}`);

export interface RecordedSample {
  name: string;
  /** In the first output. */
  file: string;
  truth?: Truth;
  /** A `SampleRecord` as JSON, with its line break. */
  line: string;
}

/** A line is joined from texts. Making an object for each takes 11% more CPU time for `gpd`'s many small samples. */
export function* recordsOf(source: Source, { subset, outputs, truths, totals }: Context): Generator<RecordedSample> {
  const byOutput = outputs.map((output) => ({ output, entries: output.journal.entriesOf(source.name) }));
  if (!byOutput.every(({ entries }) => isComplete(entries))) throw new DataError(`${source.name} ${CHANGED}`);
  const sourceText = JSON.stringify(source.name);
  // A sample's suffix goes between these two, inside the quotes of its name.
  const start = `{"name":${sourceText.slice(0, -1)}`;
  const origin = `","subset":${JSON.stringify(subset)},"source":${sourceText}`;
  for (const unit of itemAt(byOutput, 0).entries.keys()) {
    const made = byOutput.map(({ output, entries }) => {
      const entry = itemAt(entries, unit);
      const samples = entry.samples();
      totals.add(output.name, entry);
      output.unchangedCheck?.addUnit(entry, samples);
      return { key: JSON.stringify(output.name), packing: output.packing, samples, facts: entry.facts() };
    });
    const first = itemAt(made, 0);
    for (let index = 0; index < first.samples.length; index++) {
      const { suffix, label: written } = itemAt(first.samples, index);
      const name = source.name + suffix;
      const truth = truths.next({ name, written }, source);
      const label = classOf(truth);
      const facts = itemAt(first.facts, index);
      const differ = made.length > 1 && made.some((each) => each.facts[index] !== facts);
      const own = differ ? ownFacts(made.map((each) => itemAt(each.facts, index))) : undefined;
      let firstFile = '';
      let files = '';
      for (let i = 0; i < made.length; i++) {
        const { key, packing, samples } = itemAt(made, i);
        const sample = itemAt(samples, index);
        const place = packing?.place({ name, label }, sample.bytes);
        const file = place?.file ?? sample.file;
        firstFile ||= file;
        files += `${files && ','}${key}:{${fileText(file, sample, place?.offset)}${own?.[i] ?? ''}}`;
      }
      const labelText = label === undefined ? '' : `,"label":${label}`;
      const stagesText = facts.length > 2 ? `,${facts.slice(1, -1)}` : '';
      const truthText = truth && label === undefined ? `,"truth":${JSON.stringify(truth)}` : '';
      const line = `${start}${suffix}${origin}${labelText}${stagesText}${truthText},"outputs":{${files}}}\n`;
      yield { name, file: firstFile, truth, line };
    }
  }
}
