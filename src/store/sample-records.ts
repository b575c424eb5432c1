// From the journals' entries to the lines of samples.jsonl.
import { DataError } from '../errors.js';
import type { SampleTruths } from '../labels/labels.js';
import { classOf } from '../labels/truth.js';
import { itemAt } from '../lists.js';
import type { Source } from '../sources/source.js';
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
}

interface Context {
  subset: string;
  outputs: readonly HeldOutput[];
  truths: SampleTruths;
  totals: Totals;
}

export function* recordsOf(source: Source, { subset, outputs, truths, totals }: Context): Generator<SampleRecord> {
  const byOutput = outputs.map((output) => ({ output, entries: output.journal.entriesOf(source.name) }));
  if (!byOutput.every(({ entries }) => isComplete(entries))) throw new DataError(`${source.name} ${CHANGED}`);
  for (const unit of itemAt(byOutput, 0).entries.keys()) {
    const made = byOutput.map(({ output, entries }) => {
      const entry = itemAt(entries, unit);
      totals.add(output.name, entry);
      return { output, samples: entry.samples() };
    });
    for (const [index, { name, facts, label: written }] of itemAt(made, 0).samples.entries()) {
      const truth = truths.next({ name, written }, source);
      const label = classOf(truth);
      const files: SampleRecord['outputs'] = {};
      for (const { output, samples } of made) {
        const { file, bytes, crc32, shape, facts: own } = itemAt(samples, index);
        const differs = own !== facts && JSON.stringify(own) !== JSON.stringify(facts);
        const place = output.packing?.place({ name, label }, bytes);
        files[output.name] = {
          file: place?.file ?? file,
          bytes,
          crc32,
          shape,
          facts: differs ? own : undefined,
          offset: place?.offset,
        };
      }
      // The identity comes first in the line, and no stage's fact can take its place.
      const identity = { name, subset, source: source.name, label };
      yield Object.assign({}, identity, facts, identity, {
        truth: label === undefined ? truth : undefined,
        outputs: files,
      });
    }
  }
}
