// The stages that work on a whole recording, up to the one that cuts it into samples.
import type { SourceSamples } from '../read/reader.js';
import type { Describing, Plannable, Reporter } from '../stage.js';
import type { Recording } from './recording.js';

/** Sums over a stretch of a trace that starts at its sample `from`. Those of its stretches are added up. */
export type Measure = (values: Float64Array, from: number, traceLength: number) => number[];

/** A step from one whole recording to another. */
export interface RecordingStage<Options = unknown> extends Describing<Options>, Plannable<Options> {
  /** Asks for a pass over the recording first. `record` then gets each trace's sums. */
  measure?(options: Options): Measure | undefined;
  /** The channels that the stage asks for by name, which tells the reader what belongs to one station. */
  wantsChannels?(options: Options): readonly string[] | undefined;
  record(input: Recording, options: Options, context: Reporter & { sums?: readonly number[][] }): Recording;
}

export interface WindowStage<Options = unknown> extends Describing<Options>, Plannable<Options> {
  cut(input: Recording, options: Options, context: Reporter): SourceSamples;
}

export const defineRecordingStage = <Options>(stage: RecordingStage<Options>): RecordingStage<Options> => stage;
