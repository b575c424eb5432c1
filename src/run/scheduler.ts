import { rmSync } from 'node:fs';
import PQueue from 'p-queue';
import { DataError, UsageError } from '../errors.js';
import { type Sums, totalOf } from '../pipeline/execute/opener.js';
import type { Times } from '../pipeline/execute/stopwatch.js';
import type { Source } from '../sources/source.js';
import type { Job } from '../store/job.js';
import { checkFreeSpace } from '../store/preflight.js';
import type { Failure } from '../store/records.js';
import type { Backlog } from '../store/resume.js';
import { clamp } from '../tensor/rounding.js';
import { counted } from '../wording.js';
import { Pool } from './pool.js';
import type { Outcome, Task, WorkerSetup } from './protocol.js';

const MAX_BATCH = 32;
const FAILURES_SHOWN = 5;

export interface Progress {
  /** In sources, of those that this run has to convert. A long recording counts in fractions. */
  done: number;
  total: number;
  /** Samples. */
  written: number;
}

export interface ScheduleOptions {
  jobs: number;
  maxFailed: number;
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

export interface Converted {
  written: number;
  failures: Failure[];
  times?: Times;
}

/** More samples failed than the run allows. */
export class FailedSamplesError extends DataError {
  constructor(
    readonly converted: Converted,
    maxFailed: number,
  ) {
    const { failures } = converted;
    super([
      ...(maxFailed > 0 ? [`${counted(failures.length, 'source')} failed, and --max-failed allows ${maxFailed}:`] : []),
      ...failures.slice(0, FAILURES_SHOWN).map(({ source, reason }) => `${source}: ${reason}`),
      'Put right the source or the options, or go on without it with a higher --max-failed. Finished samples are kept.',
    ]);
  }
}

const upTo = (count: number) => Array.from({ length: count }, (_, i) => i);

/** The main thread's side of a run: hands sources to the workers in batches, and shares out those that are large. */
export class Scheduler {
  readonly #pool: Pool;
  /** Two messages a thread are in flight, so that none waits for its next. */
  readonly #messages: PQueue;
  readonly #progress: Progress = { done: 0, total: 0, written: 0 };
  readonly #failures = new Map<string, string>();
  #fatal?: unknown;
  #times?: Times;

  constructor(
    private readonly job: Job,
    setup: WorkerSetup,
    private readonly options: ScheduleOptions,
  ) {
    this.#pool = new Pool(options.jobs, setup);
    this.#messages = new PQueue({ concurrency: options.jobs * 2 });
  }

  get #stopped(): boolean {
    return Boolean(this.#fatal || this.#failures.size > this.options.maxFailed || this.options.signal?.aborted);
  }

  /** Tasks that are not run, because the run has stopped or their source has failed, have no outcome. */
  #send(tasks: Task[]): Promise<Outcome[]> {
    return this.#messages.add(async () => {
      const outcomes = this.#stopped || this.#failures.has(tasks[0]!.source.name) ? [] : await this.#pool.run(tasks);
      for (const [i, outcome] of outcomes.entries()) this.#note(tasks[i]!.source, outcome);
      return outcomes;
    });
  }

  #note({ name }: Source, outcome: Outcome): void {
    for (const [stage, time] of Object.entries(outcome.times ?? {})) {
      this.#times ??= {};
      this.#times[stage] = (this.#times[stage] ?? 0) + time;
    }
    if ('failure' in outcome && !this.#failures.has(name)) this.#failures.set(name, outcome.failure);
    if (!('fatal' in outcome)) return;
    this.#fatal ??= outcome.usage
      ? new UsageError(`${name}: ${outcome.fatal}`)
      : new DataError([
          `cannot write to ${this.job.workspace.folder}: ${outcome.fatal}`,
          'Put that right and repeat the command: it goes on where it stopped.',
        ]);
  }

  #advance(share: number, written: number): void {
    this.#progress.done += share;
    this.#progress.written += written;
    this.options.onProgress?.({ ...this.#progress });
  }

  /** Takes a source from its first outcome through its passes and units. */
  async #follow(task: Task, first: Outcome): Promise<void> {
    let outcome: Outcome | undefined = first;
    while (outcome && 'parts' in outcome) {
      const { parts, passes }: { parts: number; passes: Sums[] } = outcome;
      const measured = (await Promise.all(upTo(parts).map((part) => this.#send([{ ...task, passes, part }])))).flat();
      const sums = measured.flatMap((each) => ('sums' in each ? [each.sums] : []));
      [outcome] = sums.length === parts ? await this.#send([{ ...task, passes: [...passes, totalOf(sums)] }]) : [];
    }
    if (!outcome || !('units' in outcome)) {
      this.#advance(1, outcome && 'written' in outcome ? outcome.written : 0);
      return;
    }
    const { units, samples, passes } = outcome;
    const outputs = this.job.plan.outputs.map(({ name }) => name);
    const lacking = upTo(units).filter((unit) => outputs.some((output) => !task.done?.[output]?.includes(unit)));
    checkFreeSpace(this.job, () => (samples * lacking.length) / units);
    let written = 0;
    await Promise.all(
      lacking.map(async (unit) => {
        const [result] = await this.#send([{ ...task, passes, unit }]);
        const count = result && 'written' in result ? result.written : 0;
        written += count;
        this.#advance(1 / lacking.length, count);
      }),
    );
    if (this.#failures.has(task.source.name)) this.#progress.written -= written;
  }

  async #convert(tasks: Task[]): Promise<void> {
    for (const [i, outcome] of (await this.#send(tasks)).entries()) {
      await this.#follow(tasks[i]!, outcome);
      if ('parts' in outcome || 'units' in outcome)
        rmSync(this.job.workspace.spoolOf(tasks[i]!.source.name), { force: true });
    }
  }

  async run({ sources, done }: Backlog): Promise<Converted> {
    const { jobs, maxFailed, signal } = this.options;
    const batches = new PQueue({ concurrency: jobs * 2 });
    const abort = () => void this.#pool.close();
    this.#progress.total = sources.length;
    signal?.addEventListener('abort', abort);
    try {
      // Batches spare messages. They shrink towards the end, to keep all threads busy.
      for (let next = 0; next < sources.length && !this.#stopped; ) {
        const batch = sources.slice(next, next + clamp(Math.floor((sources.length - next) / (jobs * 8)), 1, MAX_BATCH));
        next += batch.length;
        batches
          .add(() => this.#convert(batch.map((source) => ({ source, done: done.get(source) }))))
          .catch((error) => {
            this.#fatal ??= error;
          });
        await batches.onSizeLessThan(1);
      }
      await batches.onIdle();
    } finally {
      signal?.removeEventListener('abort', abort);
      await this.#pool.close();
    }
    signal?.throwIfAborted();
    if (this.#fatal) throw this.#fatal;
    const failures = [...this.#failures]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([source, reason]) => ({ source, reason }));
    const converted = { written: this.#progress.written, failures, times: this.#times };
    if (failures.length > maxFailed) throw new FailedSamplesError(converted, maxFailed);
    return converted;
  }
}
