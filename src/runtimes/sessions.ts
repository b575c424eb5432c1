import type { GivenModel } from '../models/demand.js';
import type { Model } from '../models/model.js';
import { open, type Session } from './index.js';

/** The models that one call has loaded. Each is loaded once, however many parts of the call run it. */
export class Sessions {
  readonly #loaded = new Map<Model, Session>();

  async open({ model, device }: Pick<GivenModel, 'device'> & { model: Model }): Promise<Session> {
    const session = this.#loaded.get(model) ?? (await open(model, { device }));
    this.#loaded.set(model, session);
    return session;
  }

  async close(): Promise<void> {
    for (const session of this.#loaded.values()) await session.close();
  }
}

export async function withSessions<T>(use: (sessions: Sessions) => Promise<T>): Promise<T> {
  const sessions = new Sessions();
  try {
    return await use(sessions);
  } finally {
    await sessions.close();
  }
}
