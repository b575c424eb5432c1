// Labels as a data file holds them. `labels/` decides what they mean and numbers the classes.

/** Text, a number, or a row of numbers (one-hot, or several targets). */
export type WrittenLabel = string | number | readonly number[];

/** An annotation of a recording, such as a heartbeat or a seismic arrival. */
export interface Annotation {
  name: string;
  /** Counted from the recording's first sample, at its own rate. */
  sample: number;
  /** In samples, where the file gives the annotation a duration. */
  length?: number;
}

/** A label for each row of a recording. */
export interface RowLabels {
  /** The distinct labels, in order of appearance. */
  names: readonly (string | number)[];
  /** Fills `into` with an index into `names` for each row, from the source's row `from`. NaN where a row has no label. */
  read(from: number, into: Float64Array): void;
}

/** What a source holds at the place that `--labels` names. */
export type LabelsInside =
  | { kind: 'samples'; labels: readonly WrittenLabel[] }
  | { kind: 'rows'; names: RowLabels['names'] }
  | { kind: 'events'; events: Annotation[] };
