// What the main thread and the workers say to each other. Pixels and values never cross.
import type { Sums } from '../pipeline/execute/opener.js';
import type { Times } from '../pipeline/execute/stopwatch.js';
import type { Source } from '../sources/source.js';
import type { DecoderChoice } from '../stages/read/reader.js';
import type { Done } from '../store/change/change.js';
import type { WriterSetup } from '../store/write/unit-writer.js';

export interface WorkerSetup extends WriterSetup {
  decoder: DecoderChoice;
  profile?: boolean;
}

/** With neither `part` nor `unit`, the worker converts a small source outright, and says how to share a large one. */
export interface WorkItem {
  source: Source;
  /** What an earlier run finished. */
  done?: Done;
  /** The state in which the source must still be, where something has been read from it already. */
  stamp?: string;
  /** Where its samples start in the map, provided that there are exactly `count` of them. */
  slot?: { first: number; count: number };
  /** The totals of the passes made so far. */
  passes?: Sums[];
  /** Which part of the next pass to measure. */
  part?: number;
  /** Which unit to convert. */
  unit?: number;
  /** The working memory that the source has asked for. It may then go ahead. */
  large?: number;
}

/** A long recording's index is slow to copy, so a message leaves out the source with which the one before it ended. */
export type SentWorkItem = Omit<WorkItem, 'source'> & { source?: Source };

export type Outcome = Result & { times?: Times };

type Result =
  | { written: number }
  /** The source needs a pass of so many parts. */
  | { parts: number; passes: Sums[]; stamp: string }
  | { sums: Sums }
  /** The source has so many units, with so many samples in all. */
  | { units: number; samples: number; passes: Sums[]; stamp: string }
  /** The source needs so many bytes of working memory, which only some threads may take. */
  | { large: number }
  /** This source is bad. */
  | { failure: string }
  /** No source can succeed: the disk is full, or a stage is wrong. */
  | { fatal: string; usage: boolean };

/** Where items are done. */
export interface Threads {
  /** `among` keeps the items to the first so many threads. */
  run(items: WorkItem[], among?: number): Promise<Outcome[]>;
  /** Stops the work. Batches that were not finished resolve with no outcomes. */
  close(): Promise<void>;
}
