// What gives a model's outputs for samples: a runtime, or results that were saved.
import type { GivenModel } from '../models/demand.js';
import type { Model } from '../models/model.js';
import type { SampleRecord } from '../store/records.js';
import type { SampleTensors } from '../store/tensors.js';
import type { RawOutputs } from '../tasks/outputs.js';
import type { Sample } from '../tasks/task.js';
import type { Sessions } from '../workers/inference/sessions.js';
import type { InputBinding } from './runtime/bindings.js';
import type { Expected } from './saved/format.js';
import type { Hints } from './saved/reading.js';

export interface Result {
  sample: Sample;
  /** Absent where a device brought back no result. */
  raw?: RawOutputs;
  record?: SampleRecord;
}

export interface OutputSource {
  /** One for each sample, in order. */
  results: AsyncIterator<Result> | Iterator<Result>;
  /** The model whose outputs these are, for their scales and names. */
  model?: Model;
  /** Every result that there is, where they can be read ahead of their turn. */
  ahead?(): Iterable<Result>;
  /** What is wrong with the results so far, such as NaN or missing files. */
  faults?(): string[];
}

/** The samples whose outputs are wanted, in each form that a kind of source may need. */
export interface ResultRequest {
  /** Absent where only the labels are at hand. `binding` is how the tensors reach the model that they were made for. */
  dataset?: { data: SampleTensors; records(): Iterable<SampleRecord>; binding?: InputBinding };
  samples(): readonly Expected[];
  hints: Omit<Hints, 'truth'>;
  feed?: GivenModel['feed'];
  carried?: GivenModel['carried'];
  sessions: Sessions;
}

/** One kind of thing that --against can name. */
export interface ResultKind {
  name: string;
  takes(path: string): boolean;
  /** It runs a model on the dataset's tensors, which may then have to be converted for either model. */
  runsModel?: boolean;
  open(path: string, request: ResultRequest): OutputSource | Promise<OutputSource>;
}
