import PQueue from 'p-queue';
import type { Failure } from '../datasets/prepared.js';
import { DataError, UsageError } from '../errors.js';
import type { Source } from '../formats/source.js';
import { clamp } from '../tensor/rounding.js';
import { counted } from '../wording.js';
import { Pool } from './pool.js';
import type { Outcome, WorkerSetup } from './protocol.js';
import type { Backlog } from './resume.js';

const MAX_BATCH = 32;
const FAILURES_SHOWN = 5;

export interface Progress {
  /** In sources, of those that this run has to convert. */
  done: number;
  total: number;
  /** Samples. */
  written: number;
}

export interface ConvertOptions {
  jobs: number;
  maxFailed: number;
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

export interface Converted {
  written: number;
  failures: Failure[];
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
      'Mend or remove the source, or go on without it with a higher --max-failed. Finished samples are kept.',
    ]);
  }
}

/** Has the workers convert the backlog. Batches spare messages; they shrink towards the end to keep all threads busy. */
export async function convert(
  { sources, done }: Backlog,
  setup: WorkerSetup,
  options: ConvertOptions,
): Promise<Converted> {
  const { jobs, maxFailed, signal, onProgress } = options;
  const pool = new Pool(jobs, setup);
  // Two batches a thread, so that none waits for its next.
  const queue = new PQueue({ concurrency: jobs * 2 });
  const progress: Progress = { done: 0, total: sources.length, written: 0 };
  const failures: Failure[] = [];
  let fatal: Error | undefined;
  const stopped = () => fatal || failures.length > maxFailed || signal?.aborted;

  const record = (source: Source, outcome: Outcome) => {
    progress.done++;
    if ('written' in outcome) progress.written += outcome.written;
    else if ('failure' in outcome) failures.push({ source: source.name, reason: outcome.failure });
    else if (outcome.usage) fatal ??= new UsageError(`${source.name}: ${outcome.fatal}`);
    else
      fatal ??= new DataError([
        `cannot write to ${setup.folder}: ${outcome.fatal}`,
        'Put that right and repeat the command: it goes on where it stopped.',
      ]);
  };
  const abort = () => void pool.close();
  signal?.addEventListener('abort', abort);
  try {
    for (let next = 0; next < sources.length && !stopped(); ) {
      const batch = sources.slice(next, next + clamp(Math.floor((sources.length - next) / (jobs * 8)), 1, MAX_BATCH));
      next += batch.length;
      queue
        .add(async () => {
          const outcomes = stopped() ? [] : await pool.run(batch.map((source) => ({ source, done: done.get(source) })));
          for (const [i, outcome] of outcomes.entries()) record(batch[i]!, outcome);
          onProgress?.({ ...progress });
        })
        .catch((error) => {
          fatal ??= error;
        });
      await queue.onSizeLessThan(1);
    }
    await queue.onIdle();
  } finally {
    signal?.removeEventListener('abort', abort);
    await pool.close();
  }
  signal?.throwIfAborted();
  if (fatal) throw fatal;
  failures.sort((a, b) => (a.source < b.source ? -1 : 1));
  const converted = { written: progress.written, failures };
  if (failures.length > maxFailed) throw new FailedSamplesError(converted, maxFailed);
  return converted;
}
