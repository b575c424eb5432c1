// Writes the units that a worker makes into the dataset.
import { sampleName } from '../inputs/stack.js';
import { type Executor, unitCount } from '../pipeline/execute/executor.js';
import { timed } from '../pipeline/execute/stopwatch.js';
import { type UnitWriter, unitWritersFor, type WriterSetup } from '../store/write/unit-writer.js';
import type { EndUnit, OpenUnit, UnitMaker } from './protocol.js';

const WRITING = 'checksum and write';

export class UnitSaver implements UnitMaker {
  readonly #writers: UnitWriter[];

  constructor(
    setup: WriterSetup,
    private readonly executor: Executor,
  ) {
    this.#writers = unitWritersFor(setup);
  }

  async make({ item, samples, stamp, notes }: OpenUnit): Promise<EndUnit> {
    const { source, done, slot, unit = 0 } = item;
    const writers = this.#writers.filter(({ output }) => {
      const finished = done?.[output.name];
      return finished !== true && !finished?.includes(unit);
    });
    const position = slot?.count === samples.count ? slot.first + unit * samples.perUnit : undefined;
    for (const writer of writers) writer.begin(source.name, position);
    const wanted = writers.map(({ output }) => output.name);
    await this.executor.run(samples, unit, wanted, notes, (output, tensor, sampleNotes, { index, label }) => {
      const suffix = samples.numbered ? sampleName('', index, source.stackSize ?? samples.count) : '';
      timed(WRITING, () => writers[wanted.indexOf(output)]?.add(suffix, tensor, sampleNotes, label));
    });
    return () => {
      const record = { stamp, unit, units: unitCount(samples) };
      const units = timed(WRITING, () => writers.map((writer) => writer.end(record, notes)));
      return () => {
        try {
          return { written: timed(WRITING, () => units.reduce((most, each) => Math.max(most, each.commit()), 0)) };
        } catch (error) {
          for (const each of units) each.discard();
          throw error;
        }
      };
    };
  }

  discard(): void {
    for (const writer of this.#writers) writer.discard();
  }

  close(): void {
    for (const writer of this.#writers) writer.close();
  }
}
