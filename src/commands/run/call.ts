// What a run is asked, and what it answers.
import { UsageError } from '../../errors.js';
import type { VerifyResult } from '../../evaluate/verify.js';
import type { Times } from '../../pipeline/execute/stopwatch.js';
import type { PlannedStep } from '../../pipeline/plan/plan.js';
import type { RecipeOptions } from '../../pipeline/recipe/recipe.js';
import type { SampleOptions } from '../../sources/choose.js';
import type { DecoderChoice } from '../../stages/read/reader.js';
import { realPathOf } from '../../store/files/paths.js';
import type { Failure } from '../../store/records.js';
import type { Shard } from '../../store/state/workspace.js';
import type { TensorSpec } from '../../tensor/tensor.js';
import type { Progress } from '../../workers/scheduler.js';
import type { Clipping } from './clipping.js';

export interface PrepareOptions extends SampleOptions, RecipeOptions {
  /** The dataset's folder. */
  output: string;
  /** Whose conventions the files follow; `npy` by default. */
  target?: string;
  /** How many samples go in one file, for a target that can write whole batches. */
  batch?: number;
  /** Names the map: `val` by default, for val_map.txt. */
  subset?: string;
  /** Replaces what an earlier run wrote for these outputs. */
  overwrite?: boolean;
  /** Worker threads; one for each core by default. */
  jobs?: number;
  decoder?: DecoderChoice;
  /** How many sources may fail and be left out; none by default. */
  maxFailed?: number;
  /** Does only this share of the sources, for `merge` to join. */
  shard?: Shard;
  /** Measures the time by stage. */
  profile?: boolean;
  /** Plans and checks, and writes nothing but `savePipeline`. */
  dryRun?: boolean;
  /** A file for the pipeline, with every choice made. */
  savePipeline?: string;
  /** The model's other inputs, as for `verify`. */
  feed?: readonly string[];
  /** OpenVINO's device. The default is CPU. */
  device?: string;
  /** Stops the run. The same call later goes on from there. */
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

export interface PreparedOutput extends TensorSpec, Partial<Clipping> {
  name: string;
  folder: string;
  /** Header included; null where samples differ in size. */
  fileBytes: number | null;
  /** The samples are joined into files when the run ends, and `fileBytes` counts one sample's values. */
  packed: boolean;
  stages: PlannedStep[];
  /** What a device must do before the model can take the files. */
  deviceWork: string[];
  /** The totals of what the stages counted. */
  counts: Record<string, number>;
}

export interface PrepareResult {
  /** Samples made by this run. */
  written: number;
  /** Samples that an earlier run had made. */
  reused: number;
  failed: number;
  failures: Failure[];
  sources: number;
  /** Files in the input that are no sources. */
  passedOver: number;
  /** Where the labels came from. */
  labels?: string;
  target: string;
  outputs: PreparedOutput[];
  map: string;
  /** How to give the dataset to the target's consumer. */
  usage?: string;
  /** With a model: how many files had their size checked, and a few samples of each output run through it. */
  checked?: { files: number; inference: VerifyResult[]; notRun?: string };
  /** What the options left open, and how to say otherwise. */
  assumptions: string[];
  warnings: string[];
  /** The map and manifest are then left to `merge`. */
  shard?: Shard;
  /** With `profile`: the threads' milliseconds, by stage. */
  profile?: Times;
  seconds: number;
}

function checkShard({ index, count }: Shard): void {
  if (Number.isInteger(index) && Number.isInteger(count) && index >= 0 && index < count) return;
  throw new UsageError(
    `--shard ${index}/${count} does not exist: shards count from 0, so the last of ${count} is ${count - 1}/${count}.`,
  );
}

export function checkOptions({
  subset,
  output,
  input,
  decoder,
  jobs,
  limit,
  batch,
  maxFailed,
  shard,
  overwrite,
}: PrepareOptions): void {
  if (shard) checkShard(shard);
  if (shard && overwrite)
    throw new UsageError(
      "--overwrite would remove other shards' files. Choose another --output, or clear this one with a plain run first.",
    );
  if (subset !== undefined && !/^\w[\w-]*$/.test(subset))
    throw new UsageError(`--subset "${subset}" names a file, so use only letters, digits, _ and -.`);
  if ([input].flat().some((path) => realPathOf(path) === realPathOf(output)))
    throw new UsageError('--output must be another folder than --input.');
  if (decoder && !['auto', 'sharp'].includes(decoder))
    throw new UsageError(`--decoder is auto or sharp, not "${decoder}".`);
  for (const [name, value, least] of [
    ['jobs', jobs, 1],
    ['limit', limit, 1],
    ['batch', batch, 1],
    ['max-failed', maxFailed, 0],
  ] as const) {
    if (value !== undefined && !(Number.isInteger(value) && value >= least))
      throw new UsageError(`--${name} takes a whole number from ${least}, not ${value}.`);
  }
}
