// After a run with a model: are the files of the planned size, and does the model take a few of them?

import { join } from 'node:path';
import { attempt, DataError, messageOf } from '../../errors.js';
import { evaluate } from '../../evaluate/evaluate.js';
import type { VerifyResult } from '../../evaluate/verify.js';
import { isSpread } from '../../lists.js';
import { demandsOf, type GivenModel } from '../../models/demand.js';
import { Bindings, type InputBinding } from '../../results/runtime/bindings.js';
import { optionsGiving, otherPorts } from '../../results/runtime/other-inputs.js';
import { ModelRun } from '../../results/runtime/runtime.js';
import { type Session, whyNotRunnable } from '../../runtimes/index.js';
import { fileBytes } from '../../store/change/preflight.js';
import { sizeAt } from '../../store/files/paths.js';
import type { Job } from '../../store/job.js';
import { openTensors, type Tensors } from '../../store/tensors.js';
import { said } from '../../tasks/figures.js';
import { grouped } from '../../wording.js';
import type { Sessions } from '../../workers/inference/sessions.js';
import type { PlannedJob } from './plan-job.js';

const SPOT_CHECK_SAMPLES = 8;
const SPREAD_OVER = 5000;

/** Returns how many files there are. */
export function checkFileSizes({ workspace, subset, outputs }: Job): number {
  const dataset = openTensors(workspace.folder, subset);
  const planned = outputs.map((output) => ({ name: output.name, bytes: fileBytes(output) }));
  const packs = new Set<string>();
  let files = 0;
  for (const sample of dataset.samples()) {
    for (const { name, bytes } of planned) {
      const { file, bytes: recorded, offset } = dataset.fileOf(sample, name);
      const path = join(workspace.folder, name, file);
      // The store has just checked the size of each file that holds several samples.
      if (offset !== undefined) {
        packs.add(path);
        continue;
      }
      const size = sizeAt(path);
      const wanted = bytes ?? recorded;
      const found = size === undefined ? 'is missing' : `holds ${grouped(size)} bytes`;
      if (size !== wanted) throw new DataError(`${path} ${found}; it should hold ${grouped(wanted)}.`);
      files++;
    }
  }
  return files + packs.size;
}

/** The samples are spread over the dataset, because the first few are often of one class. They are not scored. */
async function runThrough(data: Tensors, binding: InputBinding, session: Session): Promise<VerifyResult> {
  const count = Math.min(data.record.samples, SPREAD_OVER);
  const records = [...data.samples(count)].filter((_, i) => isSpread(i, count, SPOT_CHECK_SAMPLES));
  const source = new ModelRun(data, records, binding, session);
  let samples = 0;
  for await (const _ of evaluate([{ source }])) samples++;
  return {
    samples,
    backend: session.backend,
    device: session.device,
    output: binding.output,
    subset: data.subset,
    deviceWork: binding.feed.deviceWork,
    task: null,
    metrics: {},
    atChance: false,
    summary: [],
    decisions: [],
    examples: [],
    problems: said([source.health.notFinite]),
    // A constant output is only a warning, since the samples are so few.
    warnings: said([...session.warnings, ...(binding.others?.warnings ?? []), source.health.constant]),
  };
}

export async function spotCheck(
  { job, demand }: PlannedJob,
  given: GivenModel,
  sessions: Sessions,
): Promise<{ inference: VerifyResult[]; notRun?: string }> {
  const inference: VerifyResult[] = [];
  const notRun = demand.model && whyNotRunnable(demand.model, given.runtime);
  if (notRun) return { inference, notRun };
  const outputs = job.outputs.map(({ name }) => name);
  const demands = [...demandsOf(given, outputs)];
  const fed = demands.flatMap(([, { input }]) => input?.name ?? []);
  const others = otherPorts(demand, fed);
  if (others.length > 0 && !given.feed?.length && !given.carried?.length) {
    const names = others.map(({ name }) => name).join(' and ');
    return { inference, notRun: `the model also takes ${names}, which ${optionsGiving(demand, others)} gives` };
  }

  const data = openTensors(job.workspace.folder, job.subset);
  // The outputs that feed the model's further inputs run along with these.
  for (const [emit] of demands.filter(([, { input }]) => input && input.name === fed[0])) {
    const binding = new Bindings(data, given, emit).main();
    const session = await attempt(sessions.open({ ...given, model: binding.model }));
    if (session instanceof Error)
      return { inference, notRun: messageOf(session).replace(/\s+/g, ' ').replace(/\.$/, '') };
    inference.push(await runThrough(data, binding, session));
  }
  return { inference };
}
