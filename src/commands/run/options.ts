// What a run is asked, and what it answers.

import type { KeptRecipe } from '../../choose/kept.js';
import type { ChosenRecipe } from '../../choose/request.js';
import type { Decision } from '../../decisions.js';
import type { LayeredResult } from '../../diagnose/layers/layers.js';
import type { EvaluationOptions } from '../../evaluate/evaluation.js';
import type { VerifyResult } from '../../evaluate/verify.js';
import type { RunningOptions } from '../../models/demand.js';
import type { Times } from '../../pipeline/execute/stopwatch.js';
import type { PlannedStep } from '../../pipeline/plan/plan.js';
import type { RecipeOptions } from '../../pipeline/recipe/recipe.js';
import type { ProgressOptions } from '../../progress.js';
import type { RunnerOptions } from '../../results/runner/command.js';
import type { SampleOptions } from '../../sources/choose.js';
import type { DecoderChoice } from '../../stages/read/reader.js';
import type { Failure } from '../../store/records.js';
import type { Shard } from '../../store/state/workspace.js';
import type { TargetName } from '../../targets/index.js';
import type { TaskName } from '../../tasks/index.js';
import type { TensorSpec } from '../../tensor/tensor.js';
import type { Clipping } from './clipping.js';

/** The options that need `verify`. */
export const SCORING_OPTIONS = [
  'min',
  'max',
  'minTop1',
  'runner',
  'timeout',
  'against',
  'layers',
  'saveResults',
  'savePredictions',
] as const;

/** The options that need `output`. */
export const WRITING_OPTIONS = [
  'target',
  'batch',
  'subset',
  'overwrite',
  'shard',
  'dryRun',
  'profile',
  'runner',
] as const;

export interface PrepareOptions
  extends SampleOptions,
    RecipeOptions,
    RunningOptions,
    RunnerOptions,
    ProgressOptions,
    Omit<EvaluationOptions, 'set' | 'task'> {
  /** The dataset's folder. */
  output: string;
  /** Whose conventions the files follow; `npy` by default. */
  target?: TargetName | (string & {});
  /** How many samples go in one file, for a target that can write whole batches. */
  batch?: number;
  /** Names the map: `val` by default, for val_map.txt. */
  subset?: string;
  /** Replaces what an earlier run wrote for these outputs. */
  overwrite?: boolean;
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
  /** Where no pipeline is named and nothing settles the recipe, takes the likeliest. */
  assume?: boolean;
  /** Then runs every sample through the model, and scores it. */
  verify?: boolean;
  /** By default the labels and the outputs tell. */
  task?: TaskName | (string & {});
  /** A folder for the model's outputs, under the names of the samples. */
  saveResults?: string;
  /** As in `verify`. */
  layers?: boolean;
  /** @internal How `slurm` chose the pipeline that it names to its shards. */
  chosen?: KeptRecipe;
}

/** With `verify` and no `output`, the tensors are scored and none is kept. */
export type UnsavedOptions = Omit<PrepareOptions, 'output' | (typeof WRITING_OPTIONS)[number]> & {
  verify: true;
  output?: undefined;
};

export type RunOptions = Omit<PrepareOptions, 'output'> & { output?: string };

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
  /** With a model: how many files had their size checked, and a few samples of each output run through it, or with `verify` all. */
  checked?: { files: number; inference: VerifyResult[]; notRun?: string };
  /** What the options left open, and how to say otherwise. */
  assumptions: string[];
  warnings: string[];
  /** The map and manifest are then left to `merge`. */
  shard?: Shard;
  /** With `profile`: the threads' milliseconds, by stage. */
  profile?: Times;
  seconds: number;
  /** Where no pipeline was named. */
  recipe?: ChosenRecipe;
  /** What was settled about the recipe. Those about scoring are in `verification`. */
  decisions: Decision[];
  verification?: LayeredResult;
}

export interface UnsavedResult
  extends Omit<PrepareResult, 'target' | 'map' | 'usage' | 'checked' | 'shard' | 'outputs'> {
  outputs: Omit<PreparedOutput, 'folder' | 'fileBytes' | 'packed'>[];
  verification: LayeredResult;
}
