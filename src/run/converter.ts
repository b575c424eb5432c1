// A worker's side of a run.

import { DataError, messageOf, UsageError } from '../errors.js';
import { type Spool, spoolAt } from '../formats/spool.js';
import { Executor, unitCount } from '../pipeline/execute/executor.js';
import { isPass, measureAll, type Opened, openSource, type Pass } from '../pipeline/execute/opener.js';
import { timed } from '../pipeline/execute/stopwatch.js';
import { OpenFiles, type Source } from '../sources/source.js';
import { Notes } from '../stages/notes.js';
import type { Cuts } from '../stages/stage.js';
import { stampOf } from '../store/journal.js';
import { UnitWriter } from '../store/unit-writer.js';
import { Workspace } from '../store/workspace.js';
import { targetNamed } from '../targets/index.js';
import type { Target } from '../targets/target.js';
import { bytesOf } from '../tensor/dtype.js';
import { isKnown } from '../tensor/tensor.js';
import type { Outcome, Task, WorkerSetup } from './protocol.js';

const WRITING = 'checksum and write';

/** Faults of the output's file system, which the next source would meet too. */
const FATAL_CODES = ['ENOSPC', 'EDQUOT', 'EROFS', 'EFBIG'];

function outcomeOf(error: unknown): Outcome {
  const usage = error instanceof UsageError;
  const fatal = usage || FATAL_CODES.includes((error as NodeJS.ErrnoException | undefined)?.code ?? '');
  return fatal ? { fatal: messageOf(error), usage } : { failure: messageOf(error) };
}

/** The source in hand. It stays open, since the next task is often another of its units. */
interface Current {
  name: string;
  stamp: string;
  files: OpenFiles;
  opened: Opened;
  notes: Notes;
}

export class Converter {
  readonly #target: Target;
  readonly #workspace: Workspace;
  readonly #writer: UnitWriter;
  readonly #headers: Map<string, Uint8Array | false>;
  #current?: Current;

  constructor(
    private readonly setup: WorkerSetup,
    private readonly executor: Executor,
  ) {
    this.#target = targetNamed(setup.target);
    this.#workspace = new Workspace(setup.folder, setup.shard);
    this.#writer = new UnitWriter(this.#workspace, this.#target.stacks ?? false);
    this.#headers = new Map(
      setup.plan.outputs.map(({ name, spec }) => [
        name,
        isKnown(spec.shape) && this.#target.header(spec.dtype, spec.shape),
      ]),
    );
  }

  static async create(setup: WorkerSetup): Promise<Converter> {
    return new Converter(setup, await Executor.create(setup.plan));
  }

  async #open(source: Source): Promise<Current> {
    if (this.#current?.name === source.name) return this.#current;
    this.#current?.files.close();
    this.#current = undefined;
    const stamp = stampOf(source);
    if (!stamp) throw new DataError('does not exist, or is a link to nothing');
    const [files, notes] = [new OpenFiles(), new Notes()];
    const spool: Spool = (produce) => spoolAt(this.#workspace.spoolOf(source.name), files)(produce);
    try {
      const opened = await openSource(this.setup.plan, source, {
        files,
        spool,
        decoder: this.setup.decoder,
        count: notes.count,
        warn: notes.warn,
      });
      this.#current = { name: source.name, stamp, files, opened, notes };
      return this.#current;
    } catch (error) {
      files.close();
      throw error;
    }
  }

  async #write({ source, done }: Task, stamp: string, cuts: Cuts, unit: number, notes: Notes): Promise<number> {
    const wanted = [...this.#headers.keys()].filter((output) => !done?.[output]?.includes(unit));
    const tallies = new Map(wanted.map((output) => [output, new Notes()]));
    const stem = this.#target.stem(source.name);
    const digits = Math.max(6, String(cuts.count - 1).length);
    let written = 0;
    await this.executor.run(cuts, unit, wanted, notes, (output, { dtype, shape, data }, said, { index, label }) => {
      const suffix = cuts.numbered ? `_${String(index).padStart(digits, '0')}` : '';
      const header = this.#headers.get(output);
      const file = this.#target.stacks ? '' : stem + suffix + this.#target.extension;
      const sample = { name: source.name + suffix, label, file, facts: said.facts, shape: header ? undefined : shape };
      timed(WRITING, () =>
        this.#writer.add(output, sample, header || this.#target.header(dtype, shape), bytesOf(data)),
      );
      tallies.get(output)!.add(said);
      if (output === wanted[0]) written++;
    });
    for (const tally of tallies.values()) tally.add(notes);
    timed(WRITING, () => this.#writer.commit({ source: source.name, stamp, unit, units: unitCount(cuts) }, tallies));
    return written;
  }

  async perform(task: Task): Promise<Outcome> {
    try {
      const { opened, stamp, notes: ofReader } = await this.#open(task.source);
      if (task.part !== undefined) return { sums: (opened(task.passes!, new Notes()) as Pass).measure(task.part) };
      const { next, passes, notes } = measureAll(opened, task.passes ?? [], 1);
      if (isPass(next)) return { parts: next.parts, passes };
      if (task.unit === undefined && unitCount(next) > 1)
        return { units: unitCount(next), samples: next.count, passes };
      // What is said of the whole source is recorded once, with its first unit.
      return {
        written: await this.#write(task, stamp, next, task.unit ?? 0, task.unit ? new Notes() : notes.add(ofReader)),
      };
    } catch (error) {
      this.#writer.discard();
      return outcomeOf(error);
    }
  }
}
