// Outputs that were saved by a harness or by verify, matched to their samples.
import type { Batch } from '../../runtimes/index.js';

/** Bare bytes, or values whose type is known. */
export type Saved = Uint8Array | Batch;

export interface SavedOutput {
  /** As the files name it. It is empty where they do not. */
  name: string;
  /** Its place among the model's outputs, where the files give that instead of a name. */
  index?: number;
  /** By the sample's position. */
  results: Map<number, () => Saved>;
  /** It may hold the class alone, whatever the model's output is. */
  mayBeChoice?: boolean;
  /** It holds finished detections, and not the model's own output. */
  decoded?: boolean;
}

export interface Matched {
  outputs: SavedOutput[];
  /** The results are in the labels' own numbers, so the model that gave them says nothing about them. */
  areLabels?: boolean;
  /** Results that belong to no sample. */
  unmatched: string[];
  /** How results were matched to samples, where that had to be guessed. */
  assumption?: string;
}

/** The positions of the samples that have a result for every output. */
export function wholePositions([first, ...others]: readonly SavedOutput[]): number[] {
  return [...(first?.results.keys() ?? [])].filter((position) => others.every(({ results }) => results.has(position)));
}
