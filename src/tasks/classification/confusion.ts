import { sum } from '../../lists.js';
import { Counts, mean, precisionAndRecall, share } from '../figures.js';

/** Counts pairs of a true and a predicted class. It is sparse, since a model may have 20,000 classes. */
export class Confusion {
  readonly #rows = new Map<number, Counts>();
  readonly #actual = new Counts();
  readonly #predicted = new Counts();
  samples = 0;

  /** `choice` is NaN where there is no answer. */
  add(label: number, choice: number): void {
    const row = this.#rows.get(label) ?? new Counts();
    this.#rows.set(label, row);
    row.add(choice);
    this.#actual.add(label);
    if (!Number.isNaN(choice)) this.#predicted.add(choice);
    this.samples++;
  }

  cell(label: number, choice: number): number {
    return this.#rows.get(label)?.of(choice) ?? 0;
  }

  /** How many samples would be right if each label were `labelFor` of itself. */
  correct(labelFor = (label: number) => label): number {
    return sum([...this.#rows.keys()].map((label) => this.cell(label, labelFor(label))));
  }

  /** Every class that occurs among the labels or the predictions, as in scikit-learn. */
  get classes() {
    const labels = [...new Set([...this.#actual.keys(), ...this.#predicted.keys()])].sort((a, b) => a - b);
    return labels.map((label) => ({
      label,
      count: this.#actual.of(label),
      ...precisionAndRecall(this.cell(label, label), this.#predicted.of(label), this.#actual.of(label)),
    }));
  }

  get macroF1(): number {
    return mean(this.classes.map(({ f1 }) => f1));
  }

  /** The accuracy of a model that gives each answer as often as this one does, but at random. */
  chance(classCount: number | undefined): number {
    if (this.#actual.size === 1) return share(1, classCount ?? 0);
    const lucky = [...this.#actual].map(([label, count]) => count * this.#predicted.of(label));
    return sum(lucky) / this.samples ** 2;
  }

  /** Whether the lead over chance is tiny, or is modest and within two standard errors. A few samples tell nothing. */
  isAtChance(classCount: number | undefined): boolean {
    const chance = this.chance(classCount);
    if (this.samples < 20 && this.samples * (1 - chance) < 8) return false;
    const lead = this.correct() / this.samples - chance;
    const kappa = lead / (1 - chance);
    return kappa < 0.05 || (kappa < 0.3 && lead < 2 * Math.sqrt((chance * (1 - chance)) / this.samples));
  }
}

/** The chance that a sample of class 1 scores above one of class 0. A tie counts as a half. */
export function areaUnderCurve(negatives: readonly number[], positives: readonly number[]): number | undefined {
  if (negatives.length === 0 || positives.length === 0) return undefined;
  const sorted = Float64Array.from(negatives).sort();
  let [below, notAbove, wins] = [0, 0, 0];
  for (const score of Float64Array.from(positives).sort()) {
    while ((sorted[below] ?? Number.NaN) < score) below++;
    while ((sorted[notAbove] ?? Number.NaN) <= score) notAbove++;
    wins += (below + notAbove) / 2;
  }
  return wins / (negatives.length * positives.length);
}
