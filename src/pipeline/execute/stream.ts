// Runs a plan on the calling thread and writes nothing: for calibration and diagnosis, which want the tensors themselves.
import { located } from '../../errors.js';
import type { Spool } from '../../formats/spool.js';
import { type OpenFiles, type Source, withOpenFiles } from '../../sources/source.js';
import { Notes } from '../../stages/notes.js';
import type { Cuts } from '../../stages/stage.js';
import type { Plan } from '../plan/plan.js';
import { type Emit, type Executor, unitCount } from './executor.js';
import { measureAll, openSource } from './opener.js';

export async function runAllUnits({ outputs }: Plan, executor: Executor, cuts: Cuts, emit: Emit): Promise<void> {
  const wanted = outputs.map(({ name }) => name);
  for (let unit = 0; unit < unitCount(cuts); unit++) await executor.run(cuts, unit, wanted, new Notes(), emit);
}

type SpoolFor = (files: OpenFiles) => Spool;

/** Opens a source for as long as `use` runs. */
export function withCuts(
  plan: Plan,
  source: Source,
  spoolFor: SpoolFor,
  use: (cuts: Cuts) => Promise<void>,
): Promise<void> {
  return withOpenFiles(async (files) => {
    const { count, warn } = new Notes();
    const opened = await openSource(plan, source, { files, spool: spoolFor(files), decoder: 'auto', count, warn });
    await use(measureAll(opened, []).next as Cuts);
  }).catch((error) => Promise.reject(located(source.name, error)));
}

export const streamSource = (
  plan: Plan,
  executor: Executor,
  source: Source,
  spoolFor: SpoolFor,
  emit: Emit,
): Promise<void> => withCuts(plan, source, spoolFor, (cuts) => runAllUnits(plan, executor, cuts, emit));
