import { Notes, type Remarks } from '../../stages/notes.js';
import { counted, some } from '../../wording.js';
import type { Job } from '../job.js';
import type { Failure } from '../records.js';
import type { JournalOf } from '../state/journal.js';

export interface RunTotals {
  samples: number;
  /** For each output, the totals of what the stages counted. */
  tallies: Record<string, Remarks>;
  warnings: string[];
}

/** Adds up what the stages counted, and gathers the sources of which they warned. */
export class Totals {
  readonly #tallies: Record<string, Notes> = {};
  readonly #warned = new Map<string, Set<string>>();

  add(output: string, { source, counts, warnings = [] }: Remarks & { source: string }): void {
    this.#tallies[output] ??= new Notes();
    this.#tallies[output].add({ counts });
    for (const warning of warnings)
      this.#warned.set(warning, (this.#warned.get(warning) ?? new Set<string>()).add(source));
  }

  summary(samples: number): RunTotals {
    const warnings = [...this.#warned].map(
      ([warning, names]) =>
        `${names.size > 3 ? `${counted(names.size, 'source')}, ` : ''}${some([...names])}: ${warning}.`,
    );
    return { samples, tallies: this.#tallies, warnings };
  }
}

/** The totals of a shard, which writes no records. */
export function summarise({ outputs, share }: Job, failures: readonly Failure[], journalOf: JournalOf): RunTotals {
  const failed = new Set(failures.map(({ source }) => source));
  const totals = new Totals();
  let samples = 0;
  for (const output of outputs) {
    for (const entry of share.flatMap(({ name }) => (failed.has(name) ? [] : journalOf(output.name).entriesOf(name)))) {
      totals.add(output.name, entry);
      if (output === outputs[0]) samples += entry.count;
    }
  }
  return totals.summary(samples);
}
