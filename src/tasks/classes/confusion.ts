import { mean, sum } from '../../lists.js';
import { Counts, precisionAndRecall, share } from '../figures.js';

/** Counts pairs of a true and a predicted class. It is sparse, since a model may have 20,000 classes. */
export class Confusion {
  readonly #rows = new Map<number, Counts>();
  readonly #actual = new Counts();
  readonly #predicted = new Counts();
  samples = 0;

  /** `choice` is NaN where there is no answer. */
  add(label: number, choice: number, count = 1): void {
    const row = this.#rows.get(label) ?? new Counts();
    this.#rows.set(label, row);
    row.add(choice, count);
    this.#actual.add(label, count);
    if (!Number.isNaN(choice)) this.#predicted.add(choice, count);
    this.samples += count;
  }

  cell(label: number, choice: number): number {
    return this.#rows.get(label)?.of(choice) ?? 0;
  }

  /** How many samples would be right if each label were `labelFor` of itself. */
  correct(labelFor = (label: number) => label): number {
    return sum([...this.#rows.keys()].map((label) => this.cell(label, labelFor(label))));
  }

  /** For each label, the answer that most of its samples got, and at least two. */
  usualChoices(): Map<number, number> {
    const choices = new Map<number, number>();
    for (const [label, row] of this.#rows) {
      for (const [choice, count] of row)
        if (count > 1 && count * 2 > this.#actual.of(label)) choices.set(label, choice);
    }
    return choices;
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

  iou(label: number): number {
    const right = this.cell(label, label);
    return share(right, this.#actual.of(label) + this.#predicted.of(label) - right);
  }

  /** The accuracy of a model that gives each answer as often as this one does, but at random. */
  get byLuck(): number {
    const lucky = [...this.#actual].map(([label, count]) => count * this.#predicted.of(label));
    return share(sum(lucky), this.samples ** 2);
  }

  chance(classCount: number | undefined): number {
    return this.#actual.size === 1 ? share(1, classCount ?? 0) : this.byLuck;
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
