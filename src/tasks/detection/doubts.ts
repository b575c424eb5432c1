// Explains a poor mAP.
import { DataError } from '../../errors.js';
import type { TrueBox } from '../../labels/truth.js';
import { counted, grouped, some } from '../../wording.js';
import { Counts, mean, said } from '../figures.js';
import { type Detection, pairUp } from './boxes.js';

/** Below this mAP at IoU 0.5, a detector has found next to nothing. */
export const CHANCE = 0.02;
/** So many sure detections are enough to tell whether the classes are in the right order. */
const ENOUGH = 500;

export class Doubts {
  readonly #given = new Set<number | undefined>();
  /** The classes given to the objects that were found, whether right or not. */
  readonly #confused = new Counts<string>();
  #located = 0;
  #named = 0;

  constructor(
    private readonly nameOfIndex: (index: number) => string,
    private readonly nameOfLabel: (label: number) => string,
  ) {}

  add(all: readonly Detection[], sure: readonly Detection[], truth: readonly TrueBox[]): void {
    for (const { label } of all) this.#given.add(label);
    if (this.#located >= ENOUGH) return;
    for (const [detection, object] of pairUp(sure, truth)) {
      this.#located++;
      if (detection.label === object.label) this.#named++;
      else this.#confused.add(`${this.nameOfLabel(object.label)} as ${this.nameOfIndex(detection.index)}`);
    }
  }

  /** Throws where the model finds the objects and the labels call nearly all of them something else. */
  warnings(map50: number, perClass: readonly { label: number; ap: number }[]): string[] {
    const [commonest] = [...this.#confused].sort(([, a], [, b]) => b - a);
    const misnamed = [
      `the model found ${counted(this.#located, 'object')} and gave only ${grouped(this.#named)} the labels' class; it most often took ${commonest?.[0]}.`,
      'The labels may have other categories, or number them otherwise: see --label-offset and --set detection.classes.',
    ];
    if (this.#located >= 10 && this.#named === 0) throw new DataError(misnamed);
    if (this.#located >= 10 && this.#named < 0.3 * this.#located) return [misnamed.join(' ')];
    const given = perClass.filter(({ label }) => this.#given.has(label));
    if (given.length > 0 && given.length * 5 <= perClass.length && this.#named >= 10) {
      const names = some(given.map(({ label }) => this.nameOfLabel(label)));
      return [
        `the model gave only ${given.length} of the ${perClass.length} classes in the labels (${names}). On those alone, mAP is ${mean(given.map(({ ap }) => ap)).toFixed(4)}.`,
      ];
    }
    return said([
      map50 < CHANCE &&
        'the model finds next to nothing, which is no better than chance. Check the preprocessing (channel order, range, letterbox) and --set detection.head.',
    ]);
  }
}
