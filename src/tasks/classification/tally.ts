// A classifier's figures, and the words for them.
import { counted, grouped, percent, some } from '../../wording.js';
import { columns, said } from '../figures.js';
import type { Example, Outcome } from '../task.js';
import { areaUnderCurve, Confusion } from './confusion.js';
import type { Ranking } from './ranking.js';

const MOST = { examples: 5, printedClasses: 12, matrixClasses: 100 };

export interface Classes {
  /** How many the model has. Absent where it gives only its choice. */
  count?: number;
  /** What is subtracted from the model's index to get a label. */
  offset: number;
  nameOf(label: number): string;
}

export class Tally {
  readonly #confusion = new Confusion();
  readonly #margins: [number[], number[]] = [[], []];
  readonly #first: Example[] = [];
  readonly #mistakes: Example[] = [];
  readonly #unanswered: string[] = [];
  #inTop5 = 0;

  constructor(readonly classes: Classes) {}

  /** `ranking` is absent where the sample has no result. */
  add(name: string, label: number | undefined, ranking?: Ranking): void {
    const { offset, nameOf } = this.classes;
    const choice = (ranking?.top[0] ?? Number.NaN) - offset;
    const keep = (list: Example[]) => {
      if (!ranking || list.length === MOST.examples) return;
      list.push({ name, predicted: nameOf(choice), label: label === undefined ? undefined : nameOf(label) });
    };
    keep(this.#first);
    if (ranking?.top.length === 0) this.#unanswered.push(name);
    if (label === undefined) return;
    if (choice !== label) keep(this.#mistakes);
    this.#confusion.add(label, choice);
    if (ranking?.top.includes(label + offset)) this.#inTop5++;
    if (ranking?.margin !== undefined && !Number.isNaN(ranking.margin))
      this.#margins[label + offset]?.push(ranking.margin);
  }

  /** Looks for a simple change of the labels that would make the model much better. */
  #remedy(): string | undefined {
    const { count, offset } = this.classes;
    const top1 = (labelFor?: (label: number) => number) => this.#confusion.correct(labelFor) / this.#confusion.samples;
    const clearlyBetter = (other: number) => other > 2 * top1() + 0.05;
    const swapped = top1((label) => 1 - label);
    const shifts = [-1, 1].map((shift) => ({ shift, better: top1((label) => label + shift) }));
    const [best] = shifts.filter(({ better }) => clearlyBetter(better)).sort((a, b) => b.better - a.better);
    if (count === 2 && clearlyBetter(swapped) && swapped >= (best?.better ?? 0))
      return `the two classes look swapped: top-1 would be ${percent(swapped)} the other way round. List them in the model's order in a file for --classes.`;
    return (
      best &&
      `the labels look off by one: top-1 would be ${percent(best.better)} with --label-offset ${offset + best.shift}.`
    );
  }

  #exampleLines(): string[] {
    const wrong = this.#mistakes.length > 0;
    const examples = wrong ? this.#mistakes : this.#first;
    const width = (key: 'name' | 'predicted') => Math.max(...examples.map((example) => example[key].length));
    const lines = examples.map(({ name, predicted, label }) =>
      `  ${name.padEnd(width('name'))}  ${predicted.padEnd(width('predicted'))}  ${wrong ? `but is ${label}` : ''}`.trimEnd(),
    );
    return lines.length > 0 ? [wrong ? 'First mistakes:' : 'First predictions:', ...lines] : [];
  }

  finish(): Outcome {
    const { count, offset, nameOf } = this.classes;
    const confusion = this.#confusion;
    const { samples, classes, macroF1 } = confusion;
    const examples = this.#mistakes.length > 0 ? this.#mistakes : this.#first;
    const unanswered =
      this.#unanswered.length > 0 &&
      `${counted(this.#unanswered.length, 'result is', 'results are')} all NaN: ${some(this.#unanswered)}.`;
    if (samples === 0) {
      const details = { classes: count, examples };
      return { metrics: {}, atChance: false, summary: this.#exampleLines(), warnings: said([unanswered]), details };
    }

    const correct = confusion.correct();
    const top1 = correct / samples;
    const top5 = count === undefined ? undefined : this.#inTop5 / samples;
    const auc = areaUnderCurve(...this.#margins);
    const atChance = confusion.isAtChance(count);
    const chanceWarning =
      atChance &&
      `top-1 is ${percent(top1)}, which is no better than chance (${percent(confusion.chance(count))}). Check the order of the classes (--classes) and the preprocessing; for pictures, "tensorprep identify --model" searches for it.`;
    const size = count ?? Math.max(...classes.map(({ label }) => label)) + 1;
    const labels = size <= MOST.matrixClasses ? Array.from({ length: size }, (_, label) => label) : undefined;
    const counts = (right: number) => `(${grouped(right)} of ${grouped(samples)})`;
    const matrix = classes.map(({ label, count: actual, recall }) => [
      nameOf(label),
      actual > 0 ? percent(recall) : '-',
      ...classes.map((chosen) => grouped(confusion.cell(label, chosen.label))),
    ]);
    return {
      metrics: { top1, ...(top5 !== undefined && { top5 }), macroF1, ...(auc !== undefined && { auc }) },
      atChance,
      summary: said([
        `  top-1  ${percent(top1)}  ${counts(correct)}`,
        top5 !== undefined && size > 5 && `  top-5  ${percent(top5)}  ${counts(this.#inTop5)}`,
        `  macro F1  ${macroF1.toFixed(4)}${auc === undefined ? '' : `, AUC ${auc.toFixed(4)}`}`,
      ]).concat(
        size <= MOST.printedClasses && classes.length <= MOST.printedClasses
          ? columns([['true class', 'recall', ...classes.map(({ label }) => `as ${label}`)], ...matrix])
          : [],
        this.#exampleLines(),
      ),
      warnings: said([unanswered, this.#remedy() ?? chanceWarning]),
      details: {
        top1,
        top5,
        correct,
        classOffset: offset,
        classes: count,
        perClass: classes.map(({ label, ...figures }) => ({ name: nameOf(label), ...figures })),
        confusion: labels?.map((label) => labels.map((choice) => confusion.cell(label, choice))),
        examples,
      },
    };
  }
}
