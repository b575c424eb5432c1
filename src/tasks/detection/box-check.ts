// A head that is nearly right still finds objects, and so would give a plausible wrong figure. Its boxes give it away.
import type { TrueBox } from '../../labels/truth.js';
import { cheapest, groupBy, itemAt, sum } from '../../lists.js';
import { percent } from '../../wording.js';
import { type Box, type Detection, fromCentre, overlap } from './boxes.js';
import { OWN_ANCHORS, OWN_HEAD } from './heads/choose.js';
import type { Coding } from './heads/description.js';

const ENOUGH = { all: 10, perAnchor: 8, most: 4000 };
/** The sure boxes of even a weak detector overlap their objects by more than this in the median, also where the labels draw them otherwise. */
const LEAST_OVERLAP = 0.5;
/** The right anchors leave a few percent. An SSD's number of rows all but names its anchors, so only a large bias of all its boxes counts. */
const MOST_BIAS = { yolo: 1.12, ssd: 1.3 };
const TIGHT = 0.75;

const median = (values: readonly number[]) =>
  itemAt(
    values.toSorted((a, b) => a - b),
    values.length >> 1,
  );

interface Pair {
  found: Box;
  actual: Box;
  anchor?: number;
}

/** The median factor by which a side is too long, where the signs of the errors leave no doubt. Otherwise 1. */
function biasOf(pairs: readonly Pair[], side: 2 | 3): number {
  const factors = pairs.map(({ found, actual }) => found[side] / actual[side]);
  const lead = sum(factors.map((factor) => Math.sign(factor - 1)));
  return Math.abs(lead) > 2.8 * Math.sqrt(pairs.length) ? median(factors) : 1;
}

/** The median overlap once the boxes' sides are divided by these factors. */
const overlapOf = (pairs: readonly Pair[], across = 1, down = 1) =>
  median(
    pairs.map(({ found: [x, y, width, height], actual }) =>
      overlap(fromCentre(x + width / 2, y + height / 2, width / across, height / down), actual),
    ),
  );

export class BoxCheck {
  readonly #pairs: Pair[] = [];

  /** Each object is paired with the surest box of its class that lies near it. `sure` has the surest first. */
  add(sure: readonly Detection[], objects: readonly TrueBox[]): void {
    const free = new Set(objects);
    for (const { box, label, cell } of this.#pairs.length < ENOUGH.most ? sure : []) {
      const same = objects.filter((object) => object.label === label);
      if (same.length === 0) continue;
      const { item, cost } = cheapest(same, (object) => -overlap(box, object.box));
      if (-cost >= 0.1 && !item.ignore && free.delete(item))
        this.#pairs.push({ found: box, actual: item.box, anchor: cell?.anchor });
    }
  }

  /** A weak model's boxes are biased too, but only a wrong anchor's become tight when they are scaled. */
  anchorRefusal(coding: Coding | undefined): string | undefined {
    const isSsd = coding === 'ssd';
    const byAnchor = isSsd ? [] : groupBy(this.#pairs, ({ anchor }) => anchor).values();
    for (const pairs of [this.#pairs, ...byAnchor]) {
      if (pairs.length < ENOUGH.perAnchor) continue;
      const across = biasOf(pairs, 2);
      const down = biasOf(pairs, 3);
      const isBiased = [across, down].some(
        (factor) => Math.max(factor, 1 / factor) > MOST_BIAS[isSsd ? 'ssd' : 'yolo'],
      );
      if (isBiased && overlapOf(pairs, across, down) > Math.max(TIGHT, overlapOf(pairs)))
        return `no published anchors fit this model: with the best, ${pairs.length} boxes have ${percent(across, 0)} of their objects' width and ${percent(down, 0)} of their height.\n  ${OWN_ANCHORS}`;
    }
    return undefined;
  }

  get refusal(): string | undefined {
    const iou = this.#pairs.length >= ENOUGH.all ? overlapOf(this.#pairs) : 1;
    if (iou >= LEAST_OVERLAP) return undefined;
    return `no known detection head fits this model: with the best, its surest boxes overlap their objects by only ${percent(iou, 0)}.\n  ${OWN_HEAD}`;
  }
}
