// What gives a model's outputs for samples: a runtime, results that were saved, or the user's own program.

import type { Decision } from '../decisions.js';
import type { GivenModel } from '../models/demand.js';
import type { Model } from '../models/model.js';
import type { ProgressOptions, StepReporter } from '../progress.js';
import type { SampleRecord } from '../store/records.js';
import type { SampleTensors } from '../store/tensors.js';
import type { RawOutputs } from '../tasks/outputs.js';
import type { Decoder } from '../tasks/scoring.js';
import type { Expected, Sample } from '../tasks/task.js';
import type { Sessions } from '../workers/inference/sessions.js';
import type { InputBinding } from './runtime/bindings.js';
import type { Hints } from './saved/reading.js';

export interface Result {
  sample: Sample;
  /** Absent where a device brought back no result, and where they were decoded. */
  raw?: RawOutputs;
  /** What the `decodeWith` decoder made of the outputs. */
  decoded?: { value: unknown };
  record?: SampleRecord;
  /** Frees its large tensors now, which is cheaper than collecting them. They must not be read again. */
  free?(): void;
}

export interface OutputSource {
  /** One for each sample, in order. */
  results: AsyncIterator<Result> | Iterator<Result>;
  /** The model whose outputs these are, for their scales and names. */
  model?: Model;
  /** Every result that there is, where they can be read ahead of their turn. */
  ahead?(): Iterable<Result>;
  /** What had to be interpreted to read them. */
  decisions?: Decision[];
  /** Says that only the score is wanted from now on, so that results may come decoded. */
  decodeWith?(decoder: Decoder): void;
  /** Removes the temporary files that the results are read from. */
  close?(): void;
  /** What is wrong with the results so far, such as NaN or missing files. */
  faults?(): string[];
  /** Where a model runs on this host: times it, in milliseconds for one sample. It comes after the results. */
  timeSample?(): Promise<number | undefined>;
}

/** A model, or saved results, under the path that the user gave. */
export interface NamedSource {
  name: string;
  source: OutputSource;
}

/** The samples whose outputs are wanted, in each form that a kind of source may need. */
export interface ResultRequest {
  /** Absent where only the labels are at hand. `binding` is how the tensors reach the model that they were made for. */
  dataset?: { data: SampleTensors; records(): Iterable<SampleRecord>; output?: string; binding?: InputBinding };
  samples(): readonly Expected[];
  hints: Omit<Hints, 'truth'>;
  feed?: GivenModel['feed'];
  carried?: GivenModel['carried'];
  sessions: Sessions;
  /** For a kind that does all of its work when it is opened. `reads` must not be replaced by `saveResults`. */
  running?: Pick<ProgressOptions, 'signal'> & {
    timeout?: number;
    saveResults?: string;
    reads?: readonly (string | undefined)[];
    onProgress?: StepReporter;
  };
}

/** One kind of thing that gives outputs. `open` gets its path, or its command. */
export interface ResultKind {
  name: string;
  /** Whether this is what --against names. */
  takes(path: string): boolean;
  /** It runs a model on the dataset's tensors, which may then have to be converted for either model. */
  runsModel?: boolean;
  open(path: string, request: ResultRequest): OutputSource | Promise<OutputSource>;
}
