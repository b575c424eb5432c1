import { tmpdir } from 'node:os';
import PQueue from 'p-queue';
import { DataError, UsageError } from '../errors.js';
import { itemAt, range, zip } from '../lists.js';
import { totalOf } from '../pipeline/execute/opener.js';
import type { Times } from '../pipeline/execute/stopwatch.js';
import type { Progress, ProgressOptions } from '../progress.js';
import type { Source } from '../sources/source.js';
import type { Failure } from '../store/records.js';
import { clamp } from '../tensor/rounding.js';
import { counted } from '../wording.js';
import { Positions } from './positions.js';
import type { Outcome, SentUnit, Threads, WorkerSetup, WorkItem } from './protocol.js';

const MAX_BATCH = 32;
const FAILURES_SHOWN = 5;
/** The working memory that large sources may take together. A thread never gives such memory back. */
const LARGE_BUDGET_BYTES = 600e6;

/** Among how many threads the sources that need so much working memory are kept. */
export const threadsForLarge = (bytes: number): number => Math.max(Math.floor(LARGE_BUDGET_BYTES / bytes), 1);

export interface ScheduleOptions extends ProgressOptions {
  jobs: number;
  maxFailed: number;
}

/** The sources of a run, and what the scheduler tells the store about them. */
export interface Work {
  count: number;
  items: Iterable<WorkItem>;
  /** Whether long sources should learn where their samples start in the map. */
  placesSamples?: boolean;
  /** Called before the units of a long source are sent, with the samples to come. It throws if there is no room. */
  expect?(samples: number): void;
  /** Called when a source that was shared among threads is finished. */
  release?(source: Source): void;
  /** Called with each unit that is sent back, in any order. */
  receive?(item: WorkItem, unit: SentUnit): void;
}

export interface Converted {
  written: number;
  failures: Failure[];
  times?: Times;
}

/** More samples failed than the run allows. */
export class FailedSamplesError extends DataError {
  override readonly code = 'ERR_FAILED_SAMPLES';

  constructor(
    readonly converted: Converted,
    maxFailed: number,
  ) {
    const { failures } = converted;
    super([
      ...(maxFailed > 0 ? [`${counted(failures.length, 'source')} failed, and --max-failed allows ${maxFailed}:`] : []),
      ...failures.slice(0, FAILURES_SHOWN).map(({ source, reason }) => `${source}: ${reason}`),
      `Put right the source or the options, or go on without it with a higher --max-failed.${converted.written > 0 ? ' Finished samples are kept.' : ''}`,
    ]);
  }
}

/** Adds failures to what was converted, and throws if they are now too many. */
export function withFailures(converted: Converted, more: readonly Failure[], maxFailed: number): Converted {
  const known = new Set(converted.failures.map(({ source }) => source));
  const failures = [...converted.failures, ...more.filter(({ source }) => !known.has(source))];
  const all = { ...converted, failures: failures.sort((a, b) => (a.source < b.source ? -1 : 1)) };
  if (failures.length > maxFailed) throw new FailedSamplesError(all, maxFailed);
  return all;
}

const upTo = (count: number) => range(0, count - 1);
const writtenBy = (outcome: Outcome | undefined) => (outcome && 'written' in outcome ? outcome.written : 0);

/** The main thread's side of a run: hands sources to the workers in batches, and shares out those that are large. */
export class Scheduler {
  /** Two messages a thread are in flight, so that none waits for its next. */
  readonly #messages: PQueue;
  readonly #progress: Progress = { phase: 'convert', done: 0, total: 0, written: 0 };
  readonly #failures = new Map<string, string>();
  readonly #positions = new Positions();
  #fatal?: unknown;
  #times?: Times;

  constructor(
    private readonly work: Work,
    private readonly threads: Threads,
    private readonly setup: WorkerSetup,
    private readonly options: ScheduleOptions,
  ) {
    this.#messages = new PQueue({ concurrency: options.jobs * 2 });
  }

  get #stopped(): boolean {
    return Boolean(this.#fatal || this.#failures.size > this.options.maxFailed || this.options.signal?.aborted);
  }

  /** Items that are not run, because the run has stopped or their source has failed, have no outcome. */
  #send(items: WorkItem[]): Promise<Outcome[]> {
    return this.#messages.add(async () => {
      const { source, large } = itemAt(items, 0);
      if (this.#stopped || this.#failures.has(source.name)) return [];
      const outcomes = await this.threads.run(items, large && threadsForLarge(large));
      for (const [outcome, item] of zip(outcomes, items)) this.#note(item, outcome);
      return outcomes;
    });
  }

  #note(item: WorkItem, outcome: Outcome): void {
    const { name } = item.source;
    if ('written' in outcome && outcome.sent) this.work.receive?.(item, outcome.sent);
    for (const [stage, time] of Object.entries(outcome.times ?? {})) {
      this.#times ??= {};
      this.#times[stage] = (this.#times[stage] ?? 0) + time;
    }
    if ('failure' in outcome && !this.#failures.has(name)) this.#failures.set(name, outcome.failure);
    if (!('fatal' in outcome)) return;
    this.#fatal ??= outcome.usage
      ? new UsageError(`${name}: ${outcome.fatal}`)
      : new DataError([
          `cannot write to ${this.setup.writer?.folder ?? tmpdir()}: ${outcome.fatal}`,
          'Put that right and repeat the command: it goes on where it stopped.',
        ]);
  }

  #advance(share: number, written: number): void {
    this.#progress.done += share;
    this.#progress.written += written;
    this.options.onProgress?.({ ...this.#progress });
  }

  async #convertUnits(
    item: WorkItem,
    index: number,
    { units, samples }: { units: number; samples: number },
  ): Promise<void> {
    const { done, source } = item;
    const finished = this.setup.plan.outputs.map(({ name }) => done?.[name] ?? []);
    const lacking = upTo(units).filter((unit) => finished.some((each) => each !== true && !each.includes(unit)));
    this.work.expect?.((samples * lacking.length) / units);
    const slot = this.work.placesSamples
      ? { first: await this.#positions.reserve(index, samples), count: samples }
      : undefined;
    let written = 0;
    const convertUnit = async (unit: number) => {
      const made = writtenBy((await this.#send([{ ...item, slot, unit }]))[0]);
      written += made;
      this.#advance(1 / lacking.length, made);
    };
    await Promise.all(lacking.map(convertUnit));
    if (this.#failures.has(source.name)) this.#progress.written -= written;
  }

  /** Takes a source from an outcome through whatever it still needs. `index` is its place among the run's sources. */
  async #follow(item: WorkItem, index: number, outcome: Outcome | undefined): Promise<void> {
    const again = async (next: WorkItem) => this.#follow(next, index, (await this.#send([next]))[0]);
    if (outcome && 'large' in outcome) return again({ ...item, large: outcome.large });
    if (outcome && 'units' in outcome)
      return this.#convertUnits({ ...item, passes: outcome.passes, stamp: outcome.stamp }, index, outcome);
    if (outcome && 'parts' in outcome) {
      const { parts, passes, stamp } = outcome;
      const measured = await Promise.all(upTo(parts).map((part) => this.#send([{ ...item, stamp, passes, part }])));
      const sums = measured.flat().flatMap((each) => ('sums' in each ? [each.sums] : []));
      if (sums.length === parts) return again({ ...item, stamp, passes: [...passes, totalOf(sums)] });
    }
    this.#positions.settle(index, writtenBy(outcome));
    this.#advance(1, writtenBy(outcome));
  }

  async #convert(items: WorkItem[], firstIndex: number): Promise<void> {
    try {
      for (const [i, [outcome, item]] of zip(await this.#send(items), items).entries()) {
        await this.#follow(item, firstIndex + i, outcome);
        if (!('written' in outcome)) this.work.release?.(item.source);
      }
    } catch (error) {
      this.#fatal ??= error;
    }
    // Later sources must not wait for those that were never run.
    for (const i of items.keys()) this.#positions.settle(firstIndex + i, 0);
  }

  async run(): Promise<Converted> {
    const { jobs, maxFailed, signal } = this.options;
    const { count, items } = this.work;
    const batches = new PQueue({ concurrency: jobs * 2 });
    const abort = () => void this.threads.close();
    this.#progress.total = count;
    signal?.addEventListener('abort', abort);
    try {
      let batch: WorkItem[] = [];
      let sent = 0;
      for (const item of items) {
        // Batches spare messages. They shrink towards the end, to keep all threads busy.
        if (batch.push(item) < clamp(Math.floor((count - sent) / (jobs * 8)), 1, MAX_BATCH)) continue;
        if (this.#stopped) break;
        void batches.add(this.#convert.bind(this, batch, sent));
        sent += batch.length;
        batch = [];
        await batches.onSizeLessThan(1);
      }
      await batches.onIdle();
    } finally {
      signal?.removeEventListener('abort', abort);
      await this.threads.close();
    }
    signal?.throwIfAborted();
    if (this.#fatal) throw this.#fatal;
    const failures = [...this.#failures].map(([source, reason]) => ({ source, reason }));
    const written = this.setup.writer ? this.#progress.written : 0;
    return withFailures({ written, failures: [], times: this.#times }, failures, maxFailed);
  }
}
