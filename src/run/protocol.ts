// What the main thread and the workers say to each other. Pixels and values never cross.
import type { Source } from '../formats/source.js';
import type { Plan } from '../pipeline/plan.js';
import type { DecoderChoice } from '../stages/stage.js';
import type { Shard } from './workspace.js';

export interface WorkerSetup {
  plan: Plan;
  target: string;
  folder: string;
  shard: Shard;
  decoder: DecoderChoice;
}

export interface Task {
  source: Source;
  /** For each output, the units that an earlier run finished. */
  done?: Record<string, number[]>;
}

export type Outcome =
  | { written: number }
  /** This source is bad. */
  | { failure: string }
  /** No source can succeed: the disk is full, or a stage is wrong. */
  | { fatal: string; usage: boolean };
