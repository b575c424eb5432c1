import { type Levels, visitRuns } from '../../kernels/scores.js';
import { mean } from '../../lists.js';
import { Confusion } from '../classes/confusion.js';
import { Counts, share } from '../figures.js';
import { valueAt } from '../outputs.js';

const BASE = 0x10000;

/** Counts pixels by their level in the mask and the class that they were given. */
export class Overlaps {
  readonly #counts = new Counts();

  /** From what `counts` has given. */
  constructor(counts: Iterable<[key: number, count: number]> = []) {
    for (const [key, count] of counts) this.#counts.add(key, count);
  }

  get counts(): ReadonlyMap<number, number> {
    return this.#counts;
  }

  static of(mask: Levels, predicted: Levels): Overlaps {
    const overlaps = new Overlaps();
    // Neighbours are mostly alike, so runs are counted at once.
    visitRuns(mask, predicted, (start, end) =>
      overlaps.#counts.add(valueAt(mask, start) * BASE + valueAt(predicted, start), end - start),
    );
    return overlaps;
  }

  add(other: Overlaps): void {
    for (const [key, count] of other.#counts) this.#counts.add(key, count);
  }

  /** The classes that were given, the one with most pixels first. */
  get givenByArea(): number[] {
    const areas = new Counts();
    for (const { given, count } of this.cells) areas.add(given, count);
    return [...areas].sort(([, a], [, b]) => b - a).map(([given]) => given);
  }

  get cells(): { level: number; given: number; count: number }[] {
    return [...this.#counts].map(([key, count]) => ({ level: Math.floor(key / BASE), given: key % BASE, count }));
  }
}

/** mIoU over the classes that occur in the truth or in the prediction, as mmsegmentation takes it. */
export function figuresOf(cells: readonly { label: number; choice: number; count: number }[]) {
  const confusion = new Confusion();
  for (const { label, choice, count } of cells) confusion.add(label, choice, count);
  const perClass = confusion.classes.map(({ label, count, recall }) => ({
    label,
    count,
    iou: confusion.iou(label),
    recall,
  }));
  return {
    confusion,
    pixels: confusion.samples,
    perClass,
    miou: mean(perClass.map(({ iou }) => iou)),
    pixelAccuracy: share(confusion.correct(), confusion.samples),
    chance: confusion.byLuck,
  };
}
