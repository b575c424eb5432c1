// Runs a plan on the calling thread and writes nothing: for calibration and diagnosis, which want the tensors themselves.
import { itemAt } from '../../lists.js';
import type { Source } from '../../sources/source.js';
import { Notes } from '../../stages/notes.js';
import type { ReadContext, SourceSamples } from '../../stages/read/reader.js';
import { copyOf, lengthOf, type Tensor } from '../../tensor/tensor.js';
import type { Plan, PlannedStep } from '../plan/plan.js';
import { type Emit, Executor, unitCount } from './executor.js';
import { measureAll, openSource } from './opener.js';
import { withSource } from './with-source.js';

export async function runAllUnits(
  { outputs }: Plan,
  executor: Executor,
  cuts: SourceSamples,
  emit: Emit,
): Promise<void> {
  const wanted = outputs.map(({ name }) => name);
  for (let unit = 0; unit < unitCount(cuts); unit++) await executor.run(cuts, unit, wanted, new Notes(), emit);
}

/** A source's samples, with every pass over it made here and now. */
export async function openCuts(
  steps: readonly PlannedStep[],
  source: Source,
  context: ReadContext,
): Promise<SourceSamples> {
  return measureAll(await openSource(steps, source, context), []).next as SourceSamples;
}

/** Opens a source's samples for as long as `use` runs. */
export const withCuts = <T>(
  steps: readonly PlannedStep[],
  source: Source,
  use: (cuts: SourceSamples) => T | Promise<T>,
): Promise<T> => withSource(source, {}, async (context) => use(await openCuts(steps, source, context)));

export const streamSource = (plan: Plan, executor: Executor, source: Source, emit: Emit): Promise<void> =>
  withCuts(itemAt(plan.outputs, 0).steps, source, (cuts) => runAllUnits(plan, executor, cuts, emit));

/** A tensor, and what the stages recorded of it, such as where the crop lay or when the window starts. */
export interface Transformed extends Tensor {
  facts: Record<string, unknown>;
}

/** Facts may hold parts of the plan. A user's stage may record anything, so only plain lists and objects are copied. */
function copyOfFacts<T>(value: T): T {
  if (Array.isArray(value)) return value.map(copyOfFacts) as T;
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, copyOfFacts(each)])) as T;
}

/** A sample that is decoded already, in place of what a reader would give. */
export function cutsOf(value: Tensor): SourceSamples {
  const facts = value.axes.includes('height')
    ? { width: lengthOf(value, 'width'), height: lengthOf(value, 'height') }
    : {};
  return { count: 1, numbered: false, perUnit: 1, read: () => [{ index: 0, value, facts }] };
}

/** Every tensor that the samples give, as the caller's own copies. */
export async function collect(plan: Plan, executor: Executor, cuts: SourceSamples): Promise<Transformed[]> {
  const results: Transformed[] = [];
  await runAllUnits(plan, executor, cuts, (_, tensor, { facts }) => {
    results.push({ ...copyOf(tensor), facts: copyOfFacts(facts) });
  });
  return results;
}

/** Gives a function that runs a plan on one source, or on one decoded sample. */
export async function runnerOf(plan: Plan): Promise<(given: Source | Tensor) => Promise<Transformed[]>> {
  const executor = await Executor.create(plan);
  return (given) =>
    'dtype' in given
      ? collect(plan, executor, cutsOf(given))
      : withCuts(itemAt(plan.outputs, 0).steps, given, (cuts) => collect(plan, executor, cuts));
}
