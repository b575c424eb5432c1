import { availableParallelism } from 'node:os';
import { bytesOfModel } from '../../models/index.js';
import type { Model } from '../../models/model.js';
import { isCpu, open, type RuntimeOptions, type Session } from '../../runtimes/index.js';
import { clamp } from '../../tensor/rounding.js';
import { SessionPool } from './session-pool.js';

/** Each session has its own copy of the weights. Together they stay within this. */
const WEIGHTS_BYTES = 400e6;

/**
 * A small model runs fastest as one session for each core, and a large one as few sessions with several threads.
 * A session's threads can change how it rounds, so their number does not depend on `jobs`.
 */
export function shareCores(modelBytes: number, cores: number, jobs: number): { sessions: number; threads: number } {
  const affordable = Math.max(Math.floor(WEIGHTS_BYTES / modelBytes), 1);
  const threads = Math.ceil(cores / affordable);
  return { sessions: clamp(Math.floor(jobs / threads), 1, affordable), threads };
}

async function openPool(model: Model, chosen: RuntimeOptions, jobs: number): Promise<Session> {
  if (!isCpu(chosen.device)) return open(model, chosen);
  const { sessions: size, threads } = shareCores(bytesOfModel(model), availableParallelism(), jobs);
  const options = { ...chosen, threads };
  const bytesBefore = process.memoryUsage.rss();
  const session = await open(model, options);
  return size > 1 ? new SessionPool(session, { model, options, size, bytesBefore }) : session;
}

/** The models that one call has loaded. Each thread loads a model once, however many parts of the call run it. */
export class Sessions {
  readonly #loaded = new Map<Model, Session>();

  constructor(private readonly jobs = availableParallelism()) {}

  async open({ model, runtime, device }: Omit<RuntimeOptions, 'threads'> & { model: Model }): Promise<Session> {
    const session = this.#loaded.get(model) ?? (await openPool(model, { runtime, device }, this.jobs));
    this.#loaded.set(model, session);
    return session;
  }

  async close(): Promise<void> {
    for (const session of this.#loaded.values()) await session.close();
  }
}

export async function withSessions<T>(use: (sessions: Sessions) => Promise<T>, jobs?: number): Promise<T> {
  const sessions = new Sessions(jobs);
  try {
    return await use(sessions);
  } finally {
    await sessions.close();
  }
}
