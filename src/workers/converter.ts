// A worker's side of a run.
import { DataError, messageOf, UsageError } from '../errors.js';
import { setAside } from '../kernels/memory.js';
import { Executor, unitCount } from '../pipeline/execute/executor.js';
import { isPass, measureAll } from '../pipeline/execute/opener.js';
import { hasUsersStage } from '../pipeline/plan/plan.js';
import { builtInStages } from '../stages/index.js';
import { Notes } from '../stages/notes.js';
import type { Reader } from '../stages/read/reader.js';
import { CHANGED, readStamp } from '../store/state/stamp.js';
import { isKnown } from '../tensor/tensor.js';
import { OpenSources } from './open-sources.js';
import type { CommitUnit, Outcome, UnitMaker, WorkerSetup, WorkItem } from './protocol.js';
import { UnitSaver } from './unit-saver.js';
import { UnitSender } from './unsaved/unit-sender.js';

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

function committed(commit: CommitUnit): Outcome {
  try {
    return commit();
  } catch (error) {
    return outcomeOf(error);
  }
}

function makerFor({ plan, writer }: WorkerSetup, executor: Executor): UnitMaker {
  if (writer) return new UnitSaver(writer, executor);
  const varying = plan.outputs.filter(({ spec }) => !isKnown(spec.shape)).map(({ name }) => name);
  return new UnitSender(executor, varying);
}

export class Converter {
  readonly #sources: OpenSources;
  readonly #maker: UnitMaker;
  readonly #together: number;

  private constructor(setup: WorkerSetup, executor: Executor, ownsThread: boolean) {
    const steps = setup.plan.outputs.flatMap(({ steps }) => steps);
    const arePictures = (builtInStages.get(steps[0]?.stage ?? '') as Reader).reads === 'picture';
    this.#sources = new OpenSources(setup, arePictures && ownsThread ? setAside(READ_BUFFER_BYTES) : undefined);
    this.#maker = makerFor(setup, executor);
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

  async #attempt(item: WorkItem): Promise<Outcome | CommitUnit> {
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
    const unitNotes = item.unit ? new Notes() : notes.add(current.notes);
    const end = await this.#maker.make({ item, samples: next, stamp, notes: unitNotes });
    checkUnchanged(item);
    // A reader may find a flaw only when it reads this unit.
    unitNotes.add({ warnings: current.notes.warnings });
    return end();
  }

  close(): void {
    this.#sources.close();
    this.#maker.close?.();
  }

  async perform(items: readonly WorkItem[]): Promise<Outcome[]> {
    const outcomes: Outcome[] = [];
    while (outcomes.length < items.length) {
      const next = items.slice(outcomes.length, outcomes.length + this.#together);
      const results: (Outcome | CommitUnit)[] = [];
      for (const item of next.length > 1 ? await this.#sources.openAhead(next) : next) {
        try {
          results.push(await this.#attempt(item));
        } catch (error) {
          this.#maker.discard?.();
          results.push(outcomeOf(error));
        }
      }
      for (const result of results) outcomes.push(typeof result === 'function' ? committed(result) : result);
    }
    return outcomes;
  }
}
