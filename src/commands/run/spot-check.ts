// After a run with a model: are the files of the planned size, and does the model take a few of them?

import { join } from 'node:path';
import { attempt, DataError, messageOf } from '../../errors.js';
import type { VerifyOptions, VerifyResult } from '../../evaluate/verify.js';
import { type Demand, readDemands } from '../../models/demand.js';
import { Routes } from '../../results/runtime/bindings.js';
import { otherPorts } from '../../results/runtime/other-inputs.js';
import type { Runner } from '../../results/runtime/runtime.js';
import { describeRun, Runners } from '../../results/runtime/runtime.js';
import { judgeTogether } from '../../results/source.js';
import { whyNotRunnable } from '../../runtimes/index.js';
import { fileBytes } from '../../store/change/preflight.js';
import { sizeAt } from '../../store/files/paths.js';
import type { Job } from '../../store/job.js';
import { openTensors } from '../../store/tensors.js';
import { said } from '../../tasks/figures.js';
import { grouped } from '../../wording.js';
import type { PrepareResult } from './call.js';

const SPOT_CHECK_SAMPLES = 8;

/** Returns how many files there are. */
function checkFileSizes({ workspace, subset, outputs }: Job): number {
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
      const [size, wanted] = [sizeAt(path), bytes ?? recorded];
      const found = size === undefined ? 'is missing' : `holds ${grouped(size)} bytes`;
      if (size !== wanted) throw new DataError(`${path} ${found}; it should hold ${grouped(wanted)}.`);
      files++;
    }
  }
  return files + packs.size;
}

/** Runs the samples without scoring them. A constant output is only a warning, since there are so few. */
async function runThrough(runner: Runner, subset: string): Promise<VerifyResult> {
  let samples = 0;
  for await (const _ of judgeTogether([runner])) samples++;
  const { notFinite, constant } = runner.health;
  return {
    samples,
    ...describeRun(runner, subset),
    metrics: {},
    atChance: false,
    summary: [],
    examples: [],
    problems: said([notFinite]),
    warnings: said([...runner.session.warnings, constant]),
  };
}

export async function checkAgainstModel(
  job: Job,
  demand: Demand,
  options: Pick<VerifyOptions, 'model' | 'modelInput' | 'shape' | 'layout' | 'feed' | 'device'>,
): Promise<PrepareResult['checked']> {
  const { outputs, subset, workspace, warn } = job;
  const files = checkFileSizes(job);
  const inference: VerifyResult[] = [];
  const notRun = demand.model && whyNotRunnable(demand.model);
  if (notRun) return { files, inference, notRun };
  const demands = [
    ...readDemands(
      options,
      outputs.map(({ name }) => name),
    ),
  ];
  const fed = demands.flatMap(([, { input }]) => input?.name ?? []);
  const others = otherPorts(demand, fed).map(({ name }) => name);
  if (others.length > 0 && !options.feed)
    return { files, inference, notRun: `the model also takes ${others.join(' and ')}, which --feed gives` };

  const data = openTensors(workspace.folder, subset);
  // The outputs that feed the model's further inputs run along with these.
  for (const [emit] of demands.filter(([, { input }]) => input && input.name === fed[0])) {
    const route = new Routes(data, { ...options, emit }).main();
    const runners = new Runners(data, () => data.samples(SPOT_CHECK_SAMPLES));
    try {
      const runner = await attempt(runners.start(route, undefined, options.device));
      if (runner instanceof Error)
        return { files, inference, notRun: messageOf(runner).replace(/\s+/g, ' ').replace(/\.$/, '') };
      inference.push(await runThrough(runner, subset));
    } finally {
      await runners.close();
    }
  }
  for (const warning of inference.flatMap(({ warnings }) => warnings)) warn(warning);
  return { files, inference };
}
