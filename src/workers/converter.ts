// A worker's side of a run.
import { DataError, messageOf, UsageError } from '../errors.js';
import { sampleName } from '../inputs/stack.js';
import { setAside } from '../kernels/memory.js';
import { Executor, unitCount } from '../pipeline/execute/executor.js';
import { isPass, measureAll } from '../pipeline/execute/opener.js';
import { timed } from '../pipeline/execute/stopwatch.js';
import { hasUsersStage } from '../pipeline/plan/plan.js';
import { builtInStages } from '../stages/index.js';
import { Notes } from '../stages/notes.js';
import type { Reader, SourceSamples } from '../stages/read/reader.js';
import { CHANGED, readStamp } from '../store/state/stamp.js';
import { type Unit, type UnitWriter, unitWritersFor } from '../store/write/unit-writer.js';
import { type OpenSource, OpenSources } from './open-sources.js';
import type { Outcome, WorkerSetup, WorkItem } from './protocol.js';

const WRITING = 'checksum and write';
/** A source that needs more working memory than this asks first. */
const LARGE_BYTES = 64e6;
/** Pictures up to this size are read straight into kernel memory. Its pages take no memory until they are used. */
const READ_BUFFER_BYTES = 32e6;
/**
 * So many pictures are opened, then converted, and then committed. Converting one pushes all other code out of the
 * processor's cache, so taking them one at a time costs `mlperf-resnet50` 4.5% more CPU time.
 */
const PICTURES_TOGETHER = 8;
/** Faults of the output's file system, which the next source would meet too. */
const FATAL_CODES = ['ENOSPC', 'EDQUOT', 'EROFS', 'EFBIG'];

function outcomeOf(error: unknown): Outcome {
  const usage = error instanceof UsageError;
  const fatal = usage || FATAL_CODES.includes((error as NodeJS.ErrnoException | undefined)?.code ?? '');
  return fatal ? { fatal: messageOf(error), usage } : { failure: messageOf(error) };
}

function checkUnchanged({ source, stamp }: WorkItem): void {
  if (stamp !== undefined && readStamp(source) !== stamp) throw new DataError(CHANGED);
}

/** Commits one unit in each of its outputs. */
function committed(units: readonly Unit[]): Outcome {
  try {
    return { written: timed(WRITING, () => units.reduce((most, unit) => Math.max(most, unit.commit()), 0)) };
  } catch (error) {
    for (const unit of units) unit.discard();
    return outcomeOf(error);
  }
}

export class Converter {
  readonly #sources: OpenSources;
  readonly #writers: UnitWriter[];
  readonly #together: number;

  private constructor(
    setup: WorkerSetup,
    private readonly executor: Executor,
    ownsThread: boolean,
  ) {
    const steps = setup.plan.outputs.flatMap(({ steps }) => steps);
    const arePictures = (builtInStages.get(steps[0]?.stage ?? '') as Reader).reads === 'picture';
    this.#sources = new OpenSources(setup, arePictures && ownsThread ? setAside(READ_BUFFER_BYTES) : undefined);
    this.#writers = unitWritersFor(setup);
    // A user's stage may take any time, and finished files should not wait for it.
    this.#together = arePictures && !hasUsersStage(steps) ? PICTURES_TOGETHER : 1;
  }

  /** One that cannot start fails every item with the reason. */
  static async create(setup: WorkerSetup, { ownsThread = false } = {}): Promise<Pick<Converter, 'perform' | 'close'>> {
    try {
      return new Converter(setup, await Executor.create(setup.plan), ownsThread);
    } catch (error) {
      const outcome = { fatal: messageOf(error), usage: error instanceof UsageError };
      return { perform: async (items) => items.map(() => outcome), close() {} };
    }
  }

  /** `notes` is what has been noted of the unit so far. */
  async #write(item: WorkItem, current: OpenSource, samples: SourceSamples, notes: Notes): Promise<Unit[]> {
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
    checkUnchanged(item);
    // A reader may find a flaw only when it reads this unit.
    notes.add({ warnings: current.notes.warnings });
    const record = { stamp: current.stamp, unit, units: unitCount(samples) };
    return timed(WRITING, () => writers.map((writer) => writer.end(record, notes)));
  }

  async #attempt(item: WorkItem): Promise<Outcome | Unit[]> {
    const current = await this.#sources.of(item);
    const { opened, stamp } = current;
    if (item.part !== undefined) {
      const pass = opened(item.passes ?? [], new Notes());
      if (!isPass(pass)) throw new DataError(CHANGED);
      return { sums: pass.measure(item.part) };
    }
    const { next, passes, notes } = measureAll(opened, item.passes ?? [], 1);
    if (isPass(next)) return { parts: next.parts, passes, stamp };
    const { count, workingBytes = 0 } = next;
    if (workingBytes > LARGE_BYTES && !item.large) return { large: workingBytes };
    if (item.unit === undefined && unitCount(next) > 1)
      return { units: unitCount(next), samples: count, passes, stamp };
    // What is noted of the whole source is recorded once, with its first unit.
    return this.#write(item, current, next, item.unit ? new Notes() : notes.add(current.notes));
  }

  close(): void {
    this.#sources.close();
    for (const writer of this.#writers) writer.close();
  }

  async perform(items: readonly WorkItem[]): Promise<Outcome[]> {
    const outcomes: Outcome[] = [];
    while (outcomes.length < items.length) {
      const next = items.slice(outcomes.length, outcomes.length + this.#together);
      const results: (Outcome | Unit[])[] = [];
      for (const item of next.length > 1 ? await this.#sources.openAhead(next) : next) {
        try {
          results.push(await this.#attempt(item));
        } catch (error) {
          for (const writer of this.#writers) writer.discard();
          results.push(outcomeOf(error));
        }
      }
      for (const result of results) outcomes.push(Array.isArray(result) ? committed(result) : result);
    }
    return outcomes;
  }
}
