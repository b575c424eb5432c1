// Labels as a data file holds them. `labels/` decides what they mean and numbers the classes.

/** Text, a number, or a row of numbers (one-hot, or several targets). */
export type WrittenLabel = string | number | readonly number[];

/** Something marked in a recording, such as a heartbeat or a seismic arrival. */
export interface Annotation {
  name: string;
  /** Counted from the recording's first sample, at its own rate. */
  sample: number;
  /** The rate at which `sample` counts, where the annotations state one of their own. */
  sampleRate?: number;
  /** In seconds. */
  duration?: number;
  /** It lasts until the next annotation that does so too, as a heart's rhythm does. */
  untilNext?: true;
}

/** Labels in a file, one for each sample of a stack or each row of a recording. */
export interface StoredLabels {
  count: number;
  read(from: number, to: number): WrittenLabel[];
}

/** What a source holds at the place that `--labels` names. */
export type LabelsInside =
  | { kind: 'samples'; labels: readonly WrittenLabel[] }
  /** A label for each row of a recording. These are the distinct ones. */
  | { kind: 'rows'; names: readonly (string | number)[] }
  /** With `annotations`, the names are classes, such as kinds of heartbeat. Without, they are arrivals to be found. */
  | { kind: 'events'; events: Annotation[]; annotations?: true };

export const listedLabels = (labels: readonly WrittenLabel[]): StoredLabels => ({
  count: labels.length,
  read: (from, to) => labels.slice(from, to),
});

/** MATLAB keeps texts as the rows of a matrix of characters, column by column and padded with blanks. */
export function textRows(characters: readonly string[], rows: number): string[] {
  const texts = new Array<string>(Math.min(rows, characters.length)).fill('');
  for (const [i, character] of characters.entries()) texts[i % rows] += character;
  return texts.map((text) => text.trimEnd());
}
