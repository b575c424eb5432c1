// Opens the models and saved results that answer for a dataset, and closes them again.
import { extensionOf } from '../../formats/file-name.js';
import { statGiven } from '../../formats/text.js';
import type { Model } from '../../models/model.js';
import { open, type Session } from '../../runtimes/index.js';
import type { SampleRecord } from '../../store/records.js';
import type { Tensors } from '../../store/tensors.js';
import type { Scoring } from '../../tasks/scoring.js';
import { type Contender, modelAnswers } from '../source.js';
import type { Route } from './bindings.js';
import { Health } from './health.js';

export interface Runner extends Contender {
  route: Route;
  session: Session;
  health: Health;
}

/** The model that --against names. Undefined where it names saved results, which are a folder or a JSON file. */
export function secondModelOf({ against }: { against?: string }): string | undefined {
  const isModel = against && !statGiven(against, '--against').isDirectory() && extensionOf(against) !== '.json';
  return isModel ? against : undefined;
}

export const describeRun = ({ session, route }: Runner, subset: string) => ({
  backend: session.backend,
  output: route.output,
  subset,
  deviceWork: route.feed.deviceWork,
});

export class Runners {
  readonly #sessions = new Map<Model, Session>();

  constructor(
    private readonly data: Tensors,
    private readonly records: () => Iterable<SampleRecord>,
  ) {}

  async start(route: Route, scoring: Scoring | undefined, device?: string): Promise<Runner> {
    const { model } = route;
    const session = this.#sessions.get(model) ?? (await open(model, { device }));
    this.#sessions.set(model, session);
    const health = new Health();
    const answers = modelAnswers(this.data, this.records(), route, session, health);
    return { answers, ports: model.outputs, scoring, route, session, health };
  }

  get warnings(): string[] {
    return [...this.#sessions.values()].flatMap(({ warnings }) => warnings);
  }

  async close(): Promise<void> {
    for (const session of this.#sessions.values()) await session.close();
  }
}
