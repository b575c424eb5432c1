// A head that is nearly right still finds objects, and so would give a plausible wrong figure. Its boxes give it away.
import type { TrueBox } from '../../labels/truth.js';
import { cheapest, groupBy, itemAt } from '../../lists.js';
import { percent } from '../../wording.js';
import { type Detection, overlap } from './boxes.js';
import { OWN_ANCHORS, OWN_HEAD } from './heads/choose.js';

const ENOUGH = { all: 10, perAnchor: 8, most: 4000 };
/** The sure boxes of even a weak detector overlap their objects by more than this in the median, also where the labels draw them otherwise. */
const LEAST_OVERLAP = 0.5;
/** The right anchors leave a few percent. */
const MOST_BIAS = Math.log(1.12);

const median = (values: readonly number[]) =>
  itemAt(
    values.toSorted((a, b) => a - b),
    values.length >> 1,
  );

/** The median, where the signs of the values leave no doubt about its own. */
function clearBias(values: readonly number[]): number {
  const lead = values.reduce((total, value) => total + Math.sign(value), 0);
  return values.length >= ENOUGH.perAnchor && Math.abs(lead) > 2.8 * Math.sqrt(values.length) ? median(values) : 0;
}

export class BoxCheck {
  readonly #pairs: { iou: number; anchor?: number; width: number; height: number }[] = [];

  /** Each object is paired with the surest box of its class that lies near it. `sure` has the surest first. */
  add(sure: readonly Detection[], objects: readonly TrueBox[]): void {
    const free = new Set(objects);
    for (const { box, label, cell } of this.#pairs.length < ENOUGH.most ? sure : []) {
      const same = objects.filter((object) => object.label === label);
      if (same.length === 0) continue;
      const { item, cost } = cheapest(same, (object) => -overlap(box, object.box));
      if (-cost < 0.1 || item.ignore || !free.delete(item)) continue;
      const sizes = { width: Math.log(box[2] / item.box[2]), height: Math.log(box[3] / item.box[3]) };
      this.#pairs.push({ iou: -cost, anchor: cell?.anchor, ...sizes });
    }
  }

  get anchorRefusal(): string | undefined {
    for (const pairs of [this.#pairs, ...groupBy(this.#pairs, ({ anchor }) => anchor).values()]) {
      for (const side of ['width', 'height'] as const) {
        const bias = clearBias(pairs.map((pair) => pair[side]));
        if (Math.abs(bias) > MOST_BIAS)
          return `no published anchors fit this model: with the best, the ${side} of ${pairs.length} boxes is ${percent(Math.exp(bias), 0)} of their objects'.\n  ${OWN_ANCHORS}`;
      }
    }
    return undefined;
  }

  get refusal(): string | undefined {
    const iou = this.#pairs.length >= ENOUGH.all ? median(this.#pairs.map((pair) => pair.iou)) : 1;
    if (iou >= LEAST_OVERLAP) return undefined;
    return `no known detection head fits this model: with the best, its surest boxes overlap their objects by only ${percent(iou, 0)}.\n  ${OWN_HEAD}`;
  }
}
