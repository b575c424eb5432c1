// Runs a plan on the calling thread and writes nothing: for calibration and diagnosis, which want the tensors themselves.
import { located } from '../errors.js';
import { type OpenFiles, type Source, withOpenFiles } from '../formats/source.js';
import type { Spool } from '../formats/spool.js';
import type { Cuts } from '../stages/stage.js';
import { type Emit, type Executor, unitCount } from './executor.js';
import { Notes } from './notes.js';
import { measureAll, openSource } from './opener.js';
import type { Plan } from './plan.js';

export async function runAllUnits({ outputs }: Plan, executor: Executor, cuts: Cuts, emit: Emit): Promise<void> {
  const wanted = outputs.map(({ name }) => name);
  for (let unit = 0; unit < unitCount(cuts); unit++) await executor.run(cuts, unit, wanted, new Notes(), emit);
}

export function streamSource(
  plan: Plan,
  executor: Executor,
  source: Source,
  spoolFor: (files: OpenFiles) => Spool,
  emit: Emit,
): Promise<void> {
  return withOpenFiles(async (files) => {
    const { count, warn } = new Notes();
    const opened = await openSource(plan, source, { files, spool: spoolFor(files), decoder: 'auto', count, warn });
    await runAllUnits(plan, executor, measureAll(opened, []).next as Cuts, emit);
  }).catch((error) => Promise.reject(located(source.name, error)));
}
