// What the main thread and the workers say to each other. Pixels and values never cross.

import type { Sums } from '../pipeline/execute/opener.js';
import type { Times } from '../pipeline/execute/stopwatch.js';
import type { Plan } from '../pipeline/plan/plan.js';
import type { Source } from '../sources/source.js';
import type { DecoderChoice } from '../stages/stage.js';
import type { Shard } from '../store/workspace.js';

export interface WorkerSetup {
  plan: Plan;
  target: string;
  folder: string;
  shard: Shard;
  decoder: DecoderChoice;
  profile?: boolean;
}

/** With neither `part` nor `unit`, the worker converts a small source outright, and says how to share a large one. */
export interface Task {
  source: Source;
  /** For each output, the units that an earlier run finished. */
  done?: Record<string, number[]>;
  /** The totals of the passes made so far. */
  passes?: Sums[];
  /** Which part of the next pass to measure. */
  part?: number;
  /** Which unit to convert. */
  unit?: number;
}

export type Outcome = Result & { times?: Times };

type Result =
  | { written: number }
  /** The source needs a pass of so many parts. */
  | { parts: number; passes: Sums[] }
  | { sums: Sums }
  /** The source has so many units, with so many samples in all. */
  | { units: number; samples: number; passes: Sums[] }
  /** This source is bad. */
  | { failure: string }
  /** No source can succeed: the disk is full, or a stage is wrong. */
  | { fatal: string; usage: boolean };
