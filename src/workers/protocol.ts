// What the main thread and the workers say to each other. Tensors cross only where none is written.
import type { WrittenLabel } from '../formats/written-labels.js';
import type { Sums } from '../pipeline/execute/opener.js';
import type { Times } from '../pipeline/execute/stopwatch.js';
import type { Plan } from '../pipeline/plan/plan.js';
import type { Source } from '../sources/source.js';
import type { Notes, Remarks } from '../stages/notes.js';
import type { DecoderChoice, SourceSamples } from '../stages/read/reader.js';
import type { Done } from '../store/change/change.js';
import type { WriterSetup } from '../store/write/unit-writer.js';

export interface WorkerSetup {
  plan: Plan;
  /** Absent where the units are sent back, and not written. */
  writer?: WriterSetup;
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
  /** The outputs to send back. With none, a unit that is sent back only lists its samples. */
  wanted?: readonly string[];
}

/** A long recording's index is slow to copy, so a message leaves out the source with which the one before it ended. */
export type SentWorkItem = Omit<WorkItem, 'source'> & { source?: Source };

/** One output's tensors of a unit, end to end. */
export interface SentTensors extends Remarks {
  bytes: Uint8Array;
  /** Where the plan leaves them open. */
  shapes?: (readonly number[])[];
  /** A list in JSON, as a dataset's records would have them. */
  facts: string;
}

export interface SentUnit extends Pick<Remarks, 'warnings'> {
  stamp: string;
  /** Each sample's index in its source. */
  indices: number[];
  /** The count that sets the width of an index in a name. Absent where the sample has its source's name. */
  numberedAmong?: number;
  labels: (WrittenLabel | undefined)[] | Float64Array;
  tensors: SentTensors[];
}

/** A unit that is ready to be converted. `notes` is what has been noted of it so far. */
export interface OpenUnit {
  item: WorkItem;
  samples: SourceSamples;
  stamp: string;
  notes: Notes;
}

export type CommitUnit = () => Outcome;
/** Called once the unit's notes are complete. Further units may be made before it is committed. */
export type EndUnit = () => CommitUnit;

/** Converts a unit, and takes its tensors where they belong. */
export interface UnitMaker {
  make(unit: OpenUnit): Promise<EndUnit>;
  /** Drops a unit that has not ended. */
  discard?(): void;
  close?(): void;
}

export type Outcome = Result & { times?: Times };

type Result =
  | { written: number; sent?: SentUnit }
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
