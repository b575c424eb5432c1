// After a run with a model: are the files of the planned size, and does the model take a few of them?
import { join } from 'node:path';
import { DataError } from '../errors.js';
import type { Demand } from '../models/demand.js';
import { whyNotRunnable } from '../runtimes/index.js';
import type { Job } from '../store/job.js';
import { sizeAt } from '../store/paths.js';
import { fileBytes } from '../store/preflight.js';
import { openTensors } from '../store/tensors.js';
import { otherPorts } from '../verify/other-inputs.js';
import { type VerifyOptions, type VerifyResult, verifyDataset } from '../verify/verify.js';
import { grouped } from '../wording.js';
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

export async function checkAgainstModel(
  job: Job,
  demand: Demand,
  options: Pick<VerifyOptions, 'model' | 'modelInput' | 'shape' | 'layout' | 'feed'>,
): Promise<PrepareResult['checked']> {
  const { outputs, subset, workspace, warn } = job;
  const files = checkFileSizes(job);
  const inference: VerifyResult[] = [];
  const notRun = demand.model && whyNotRunnable(demand.model);
  if (notRun) return { files, inference, notRun };
  const others = otherPorts(demand).map(({ name }) => name);
  if (others.length > 0 && !options.feed)
    return { files, inference, notRun: `the model also takes ${others.join(' and ')}, which --feed gives` };
  for (const { name: emit } of outputs) {
    const few = { ...options, subset, emit, limit: SPOT_CHECK_SAMPLES };
    inference.push((await verifyDataset(workspace.folder, few, { spotCheck: true })).result);
  }
  for (const warning of inference.flatMap(({ warnings }) => warnings)) warn(warning);
  return { files, inference };
}
