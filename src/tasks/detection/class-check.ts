// Whether a detector gives the objects that it finds the labels' classes.

import type { TrueBox } from '../../labels/truth.js';
import { mean } from '../../lists.js';
import { counted, grouped, some } from '../../wording.js';
import { checkOrder, type OrderCheck } from '../classes/better-order.js';
import { Confusion } from '../classes/confusion.js';
import { Counts } from '../figures.js';
import { type Detection, pairUp } from './boxes.js';
import type { DetectorCategories } from './categories.js';

/** So many found objects are enough to tell whether the classes are in the right order. */
export const ENOUGH_OBJECTS = 2000;

/** Another order that gains this much of the share of right classes counts even where few pictures show it. */
const LARGE_GAIN = 0.2;

export class ClassCheck {
  readonly #given = new Set<number | undefined>();
  readonly #confusion = new Confusion();
  /** Each kind of answer once for a picture. One flock that is taken for cows is one mistake, and not twenty. */
  readonly #byPicture = new Confusion();
  /** Mistakes in words, such as "cat as dog". */
  readonly #mistakes = new Counts<string>();

  constructor(
    private readonly categories: DetectorCategories,
    private readonly nameOf: (label: number) => string,
  ) {}

  add(all: readonly Detection[], sure: readonly Detection[], truth: readonly TrueBox[]): void {
    for (const { label } of all) this.#given.add(label);
    if (this.#confusion.samples >= ENOUGH_OBJECTS) return;
    const seen = new Set<string>();
    for (const [{ label, index }, object] of pairUp(sure, truth)) {
      const kind = `${object.label} ${label}`;
      if (!seen.has(kind)) this.#byPicture.add(object.label, label ?? Number.NaN);
      seen.add(kind);
      this.#confusion.add(object.label, label ?? Number.NaN);
      if (label !== object.label)
        this.#mistakes.add(`${this.nameOf(object.label)} as ${this.categories.nameOf(index)}`);
    }
  }

  finish(perClass: readonly { label: number; ap: number }[]): OrderCheck {
    const found = this.#confusion.samples;
    const right = this.#confusion.correct();
    const orderIn = (confusion: Confusion) =>
      checkOrder(confusion, this.categories, 'the share of right classes', this.nameOf);
    const order = orderIn(this.#confusion);
    const byPicture = orderIn(this.#byPicture);
    const isLarge = (order.shareIfRematched ?? 0) > right / found + LARGE_GAIN;
    if ((order.refusal ?? order.warning) && (isLarge || (byPicture.refusal ?? byPicture.warning))) return order;
    if (found >= 10 && right < 0.3 * found) {
      const [commonest] = [...this.#mistakes].sort(([, a], [, b]) => b - a);
      const finding = `the model found ${counted(found, 'object')} and gave only ${grouped(right)} the labels' class; it most often took ${commonest?.[0]}.`;
      if (!this.categories.unconfirmed) return { warning: finding };
      return {
        refusal: `${finding} No shift or swap of the classes explains it. The model may be broken, as by a bad quantisation, or may have other classes, which a file for --classes would list.`,
      };
    }
    const given = perClass.filter(({ label }) => this.#given.has(label));
    if (given.length === 0 || given.length * 5 > perClass.length || right < 10) return {};
    const names = some(given.map(({ label }) => this.nameOf(label)));
    return {
      warning: `the model gave only ${given.length} of the ${perClass.length} classes in the labels (${names}). On those alone, mAP is ${mean(given.map(({ ap }) => ap)).toFixed(4)}. If it has no others, list them in a file for --classes.`,
    };
  }
}
