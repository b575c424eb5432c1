// A worker's side of a run.
import { DataError, messageOf, UsageError } from '../errors.js';
import { readingRoom } from '../formats/bytes.js';
import { type Spool, spoolAt } from '../formats/spool.js';
import { whyAbsent } from '../formats/text.js';
import { Executor, unitCount } from '../pipeline/execute/executor.js';
import { isPass, measureAll, type Opened, openSource } from '../pipeline/execute/opener.js';
import { timed } from '../pipeline/execute/stopwatch.js';
import { sampleName } from '../pipeline/stack.js';
import { OpenFiles, pathOf, type Source } from '../sources/source.js';
import { Notes } from '../stages/notes.js';
import type { Cuts } from '../stages/read/reader.js';
import { CHANGED, stampOf } from '../store/stamp.js';
import { type UnitWriter, unitWritersFor } from '../store/unit-writer.js';
import { Workspace } from '../store/workspace.js';
import type { Outcome, Task, WorkerSetup } from './protocol.js';

const WRITING = 'checksum and write';
/** A source that needs more working memory than this asks first. */
const LARGE_BYTES = 64e6;
/** Files up to this size are read into one buffer. A buffer for each would pile up until the next collection. */
const ROOM_BYTES = 32e6;
/** Faults of the output's file system, which the next source would meet too. */
const FATAL_CODES = ['ENOSPC', 'EDQUOT', 'EROFS', 'EFBIG'];

function outcomeOf(error: unknown): Outcome {
  const usage = error instanceof UsageError;
  const fatal = usage || FATAL_CODES.includes((error as NodeJS.ErrnoException | undefined)?.code ?? '');
  return fatal ? { fatal: messageOf(error), usage } : { failure: messageOf(error) };
}

function checkUnchanged({ source, stamp }: Task): void {
  if (stamp !== undefined && stampOf(source) !== stamp) throw new DataError(CHANGED);
}

/** The source in hand. It stays open, since the next task is often another of its units. */
interface Current {
  name: string;
  stamp: string;
  files: OpenFiles;
  opened: Opened;
  /** What its reader has said. */
  notes: Notes;
}

export class Converter {
  readonly #workspace: Workspace;
  readonly #writers: Map<string, UnitWriter>;
  /** Its pages take no memory until they are used. */
  readonly #room = readingRoom(ROOM_BYTES);
  #current?: Current;

  constructor(
    private readonly setup: WorkerSetup,
    private readonly executor: Executor,
  ) {
    this.#workspace = new Workspace(setup.folder, setup.shard);
    this.#writers = unitWritersFor(setup);
  }

  /** One that cannot start fails every task with the reason. */
  static async create(setup: WorkerSetup): Promise<Pick<Converter, 'perform' | 'close'>> {
    try {
      return new Converter(setup, await Executor.create(setup.plan));
    } catch (error) {
      return { perform: async () => ({ fatal: messageOf(error), usage: error instanceof UsageError }), close() {} };
    }
  }

  async #open(source: Source, expected: string | undefined): Promise<Current> {
    if (this.#current?.name === source.name) return this.#current;
    this.#current?.files.close();
    this.#current = undefined;
    const stamp = stampOf(source);
    if (!stamp) throw new DataError(whyAbsent(pathOf(source.files?.find((file) => !stampOf(file)) ?? source)));
    if (expected !== undefined && expected !== stamp) throw new DataError(CHANGED);
    const [files, notes] = [new OpenFiles(), new Notes()];
    const spool: Spool = (...given) => spoolAt(this.#workspace.spoolOf(source.name), files)(...given);
    const room = (length: number) => (length <= ROOM_BYTES ? this.#room.subarray(0, length) : undefined);
    const { plan, decoder } = this.setup;
    const { count, warn } = notes;
    try {
      const opened = await openSource(plan, source, { files, spool, room, decoder, count, warn });
      this.#current = { name: source.name, stamp, files, opened, notes };
      return this.#current;
    } catch (error) {
      files.close();
      throw error;
    }
  }

  /** `notes` is what has been said of the unit so far. Returns the count of its samples. */
  async #write(task: Task, current: Current, cuts: Cuts, notes: Notes): Promise<number> {
    const { source, done, slot, unit = 0 } = task;
    const writers = [...this.#writers.values()].filter(({ output }) => {
      const finished = done?.[output.name];
      return finished !== true && !finished?.includes(unit);
    });
    const position = slot?.count === cuts.count ? slot.first + unit * cuts.perUnit : undefined;
    for (const writer of writers) writer.begin(source.name, position);
    const wanted = writers.map(({ output }) => output.name);
    await this.executor.run(cuts, unit, wanted, notes, (output, tensor, said, { index, label }) => {
      const suffix = cuts.numbered ? sampleName('', index, source.stackSize ?? cuts.count) : '';
      timed(WRITING, () => this.#writers.get(output)?.add(suffix, tensor, said, label));
    });
    checkUnchanged(task);
    // A reader may find a flaw only when it reads this unit.
    notes.add({ warnings: current.notes.warnings });
    const record = { stamp: current.stamp, unit, units: unitCount(cuts) };
    return timed(WRITING, () => Math.max(0, ...writers.map((writer) => writer.commit(record, notes))));
  }

  async #perform(task: Task): Promise<Outcome> {
    const current = await this.#open(task.source, task.stamp);
    const { opened, stamp } = current;
    if (task.part !== undefined) {
      const pass = opened(task.passes ?? [], new Notes());
      if (!isPass(pass)) throw new DataError(CHANGED);
      return { sums: pass.measure(task.part) };
    }
    const { next, passes, notes } = measureAll(opened, task.passes ?? [], 1);
    if (isPass(next)) return { parts: next.parts, passes, stamp };
    const { count, workingBytes = 0 } = next;
    if (workingBytes > LARGE_BYTES && !task.large) return { large: workingBytes };
    if (task.unit === undefined && unitCount(next) > 1)
      return { units: unitCount(next), samples: count, passes, stamp };
    // What is said of the whole source is recorded once, with its first unit.
    return { written: await this.#write(task, current, next, task.unit ? new Notes() : notes.add(current.notes)) };
  }

  close(): void {
    this.#current?.files.close();
    for (const writer of this.#writers.values()) writer.close();
  }

  async perform(task: Task): Promise<Outcome> {
    try {
      return await this.#perform(task);
    } catch (error) {
      for (const writer of this.#writers.values()) writer.discard();
      return outcomeOf(error);
    }
  }
}
