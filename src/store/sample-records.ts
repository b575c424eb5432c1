// From the journals' entries to the lines of samples.jsonl.
import { DataError } from '../errors.js';
import type { SampleTruths } from '../labels/labels.js';
import { classOf } from '../labels/truth.js';
import { itemAt, zip } from '../lists.js';
import type { Source } from '../sources/source.js';
import type { Census } from './census.js';
import { isComplete, type Journal } from './journal.js';
import type { Packing } from './packing.js';
import type { SampleRecord } from './records.js';
import { CHANGED } from './stamp.js';
import type { Totals } from './totals.js';

/** An output that holds every sample of the subset. */
export interface HeldOutput {
  name: string;
  journal: Journal;
  packing?: Packing;
  census?: Census;
}

interface Context {
  subset: string;
  outputs: readonly HeldOutput[];
  truths: SampleTruths;
  totals: Totals;
}

/** No stage's fact can take the place of these in a line. */
const RESERVED = ['name', 'subset', 'source', 'label', 'truth', 'outputs'];
const WITHOUT_RESERVED = Object.fromEntries(RESERVED.map((key) => [key, undefined]));

export const factsText = (facts: Record<string, unknown>): string =>
  JSON.stringify(RESERVED.some((key) => key in facts) ? { ...facts, ...WITHOUT_RESERVED } : facts);

/** Where the outputs' facts differ, each output gets those that are not the first's, and its own `toSource`. */
function addOwnFacts(outputs: readonly { file: SampleRecord['outputs'][string] | undefined; text: string }[]): void {
  const all = outputs.map(({ text }): Record<string, unknown> => JSON.parse(text));
  const placesDiffer = new Set(all.map(({ toSource }) => String(toSource))).size > 1;
  for (const [{ file, text }, facts] of zip(outputs, all)) {
    if (file && text !== outputs[0]?.text) file.facts = facts;
    if (file && placesDiffer) file.toSource = facts.toSource;
  }
}

/** The records lack the stages' facts. Those go into the lines as they were written, since parsing them is slow. */
export function* recordsOf(
  source: Source,
  { subset, outputs, truths, totals }: Context,
): Generator<{ record: SampleRecord; line: string }> {
  const byOutput = outputs.map((output) => ({ output, entries: output.journal.entriesOf(source.name) }));
  if (!byOutput.every(({ entries }) => isComplete(entries))) throw new DataError(`${source.name} ${CHANGED}`);
  const origin = JSON.stringify({ subset, source: source.name }).slice(1, -1);
  for (const unit of itemAt(byOutput, 0).entries.keys()) {
    const made = byOutput.map(({ output, entries }) => {
      const entry = itemAt(entries, unit);
      const samples = entry.samples();
      totals.add(output.name, entry);
      output.census?.addUnit(entry, samples);
      return { output, samples, facts: entry.facts() };
    });
    const first = itemAt(made, 0);
    for (let index = 0; index < first.samples.length; index++) {
      const { name, label: written } = itemAt(first.samples, index);
      const truth = truths.next({ name, written }, source);
      const label = classOf(truth);
      const files: SampleRecord['outputs'] = {};
      for (const { output, samples } of made) {
        const { file, bytes, crc32, shape } = itemAt(samples, index);
        const place = output.packing?.place({ name, label }, bytes);
        files[output.name] = { file: place?.file ?? file, bytes, crc32, shape, offset: place?.offset };
      }
      const facts = itemAt(first.facts, index);
      if (made.some((each) => each.facts[index] !== facts))
        addOwnFacts(made.map((each) => ({ file: files[each.output.name], text: itemAt(each.facts, index) })));
      const record = {
        name,
        subset,
        source: source.name,
        label,
        truth: label === undefined ? truth : undefined,
        outputs: files,
      };
      const labelText = label === undefined ? '' : `,"label":${label}`;
      const stagesText = facts.length > 2 ? `,${facts.slice(1, -1)}` : '';
      const truthText = record.truth ? `,"truth":${JSON.stringify(record.truth)}` : '';
      const line = `{"name":${JSON.stringify(name)},${origin}${labelText}${stagesText}${truthText},"outputs":${JSON.stringify(files)}}\n`;
      yield { record, line };
    }
  }
}
