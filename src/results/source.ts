// A contender gives outputs for a dataset's samples. It is either a model that is run, or results that were saved.
import { itemAt } from '../lists.js';
import type { Port } from '../models/model.js';
import type { Session } from '../runtimes/index.js';
import type { SampleRecord } from '../store/records.js';
import type { Tensors } from '../store/tensors.js';
import { type Outputs, type RawOutputs, realOutputs } from '../tasks/outputs.js';
import type { Scoring } from '../tasks/scoring.js';
import type { Judgement, Sample } from '../tasks/task.js';
import { sampleOf } from './labelled.js';
import type { Route } from './runtime/bindings.js';
import type { Health } from './runtime/health.js';
import { infer } from './runtime/infer.js';

export interface Answer {
  sample: Sample;
  /** Absent where a device brought back no result. */
  raw?: RawOutputs;
  record?: SampleRecord;
}

export interface Contender {
  /** One for each sample, in order. */
  answers: AsyncIterator<Answer> | Iterator<Answer>;
  /** The model's outputs, for their scales. */
  ports?: readonly Port[];
  /** Absent where the outputs are not scored. */
  scoring?: Scoring;
}

export interface Judged extends Answer {
  outputs?: Outputs;
  judgement?: Judgement;
}

export async function* modelAnswers(
  data: Tensors,
  records: Iterable<SampleRecord>,
  route: Route,
  session: Session,
  health: Health,
): AsyncGenerator<Answer> {
  const outputs = [route, ...route.further].map(({ output }) => output);
  // The model runs a batch ahead of its answers.
  const waiting: SampleRecord[] = [];
  async function* named() {
    for await (const { sample, tensors } of data.stream(records, outputs)) {
      waiting.push(sample);
      const all = [...tensors.values()];
      yield { name: sample.name, tensor: itemAt(all, 0), further: all.slice(1) };
    }
  }
  for await (const raw of infer({ ...route, session }, named())) {
    const record = itemAt(waiting.splice(0, 1), 0);
    health.observe(record.name, data.fileOf(record, route.output).crc32, raw);
    yield { sample: sampleOf(data, record, route.output), raw, record };
  }
}

/** Takes the contenders through the samples side by side, so that comparing them keeps nothing in memory. */
export async function* judgeTogether(contenders: readonly Contender[]): AsyncGenerator<Judged[]> {
  for (;;) {
    const round: Judged[] = [];
    for (const { answers, ports, scoring } of contenders) {
      const next = await answers.next();
      if (next.done) return;
      const { sample, raw } = next.value;
      const outputs = scoring && raw && realOutputs(raw, ports);
      if (!raw) await scoring?.miss(sample);
      round.push({ ...next.value, outputs, judgement: outputs && (await scoring?.add(sample, outputs)) });
    }
    yield round;
  }
}
