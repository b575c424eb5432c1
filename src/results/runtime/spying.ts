// The inputs that a model really gets, for measuring it outside the loop that scores it.
import type { Session } from '../../runtimes/index.js';
import type { SampleRecord } from '../../store/records.js';
import type { SampleTensors } from '../../store/tensors.js';
import type { InputBinding } from './bindings.js';
import { ModelRun } from './runtime.js';
import type { ModelInputs } from './timing.js';

/** Runs the samples one at a time, unless the model's batch is fixed, and keeps the inputs of each run. */
export async function inputsGiven(
  data: SampleTensors,
  records: Iterable<SampleRecord>,
  binding: InputBinding,
  session: Session,
): Promise<ModelInputs[]> {
  const all: ModelInputs[] = [];
  const { feed } = binding;
  const singly = { ...binding, feed: feed.batch === null ? { ...feed, batch: 1 } : feed };
  const spy = {
    run(inputs: ModelInputs) {
      all.push(structuredClone(inputs));
      return session.run(inputs);
    },
  };
  const { results } = new ModelRun(data, records, singly, spy);
  while (!(await results.next()).done);
  return all;
}
