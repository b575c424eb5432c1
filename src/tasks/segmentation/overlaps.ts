import { sum } from '../../lists.js';
import { Counts, mean, share } from '../figures.js';
import { valueAt } from '../outputs.js';

const BASE = 0x10000;

/** Counts pixels by their level in the mask and the class that they were given. */
export class Overlaps {
  readonly #counts = new Counts();

  static of(mask: ArrayLike<number>, predicted: ArrayLike<number>): Overlaps {
    const overlaps = new Overlaps();
    // Neighbours are mostly alike, so runs are counted at once.
    for (let start = 0, end = 1; start < mask.length; start = end++) {
      const [level, given] = [valueAt(mask, start), valueAt(predicted, start)];
      while (end < mask.length && mask[end] === level && predicted[end] === given) end++;
      overlaps.#counts.add(level * BASE + given, end - start);
    }
    return overlaps;
  }

  add(other: Overlaps): void {
    for (const [key, count] of other.#counts) this.#counts.add(key, count);
  }

  get cells(): { level: number; given: number; count: number }[] {
    return [...this.#counts].map(([key, count]) => ({ level: Math.floor(key / BASE), given: key % BASE, count }));
  }
}

/** mIoU over the classes that occur in the truth or in the prediction, as mmsegmentation takes it. */
export function figuresOf(cells: readonly { label: number; choice: number; count: number }[]) {
  const [right, actual, predicted] = [new Counts(), new Counts(), new Counts()];
  for (const { label, choice, count } of cells) {
    actual.add(label, count);
    if (!Number.isNaN(choice)) predicted.add(choice, count);
    if (label === choice) right.add(label, count);
  }
  const labels = [...new Set([...actual.keys(), ...predicted.keys()])].sort((a, b) => a - b);
  const perClass = labels.map((label) => ({
    label,
    count: actual.of(label),
    iou: share(right.of(label), actual.of(label) + predicted.of(label) - right.of(label)),
    recall: share(right.of(label), actual.of(label)),
  }));
  const pixels = sum([...actual.values()]);
  return {
    pixels,
    perClass,
    miou: mean(perClass.map(({ iou }) => iou)),
    pixelAccuracy: share(sum([...right.values()]), pixels),
    /** The pixel accuracy of a model that gives each class as often, but at random. */
    chance: share(sum(labels.map((label) => actual.of(label) * predicted.of(label))), pixels ** 2),
  };
}
