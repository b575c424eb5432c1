// A classifier's figures, and the words for them.
import { DataError } from '../../errors.js';
import { sum } from '../../lists.js';
import { counted, grouped, percent, some } from '../../wording.js';
import { checkOrder } from '../classes/better-order.js';
import { binomialTail, wilsonInterval } from '../classes/binomial.js';
import { type ClassChoices, labelText, leftOutWarning } from '../classes/choices.js';
import { Confusion } from '../classes/confusion.js';
import { Counts, columns, said } from '../figures.js';
import type { Example, TaskOutcome } from '../task.js';
import { areaUnderCurve } from './auc.js';
import type { Ranking } from './ranking.js';

const MOST = { examples: 5, printedClasses: 12, matrixClasses: 100 };

export class ClassifierFigures {
  readonly #confusion = new Confusion();
  readonly #margins: [number[], number[]] = [[], []];
  readonly #first: Example[] = [];
  readonly #mistakes: Example[] = [];
  readonly #unanswered: string[] = [];
  readonly #leftOut = new Counts();
  #inTop5 = 0;

  /** `count` is how many classes the model has. It is absent where the model gives only its choice. */
  constructor(
    private readonly classes: ClassChoices,
    private readonly count: number | undefined,
  ) {}

  readonly #nameOf = (label: number) => labelText(label, this.classes.nameOf(label));

  /** `ranking` is absent where the sample has no result. */
  add(name: string, label: number | undefined, ranking?: Ranking): void {
    const { choiceOf, knows } = this.classes;
    if (label !== undefined && !knows(label)) {
      this.#leftOut.add(label);
      return;
    }
    const nameOf = this.#nameOf;
    const choice = choiceOf(ranking?.top[0] ?? Number.NaN);
    const keep = (list: Example[]) => {
      if (!ranking || list.length === MOST.examples) return;
      list.push({ name, predicted: nameOf(choice), label: label === undefined ? undefined : nameOf(label) });
    };
    keep(this.#first);
    if (ranking?.top.length === 0) this.#unanswered.push(name);
    if (label === undefined) return;
    if (choice !== label) keep(this.#mistakes);
    this.#confusion.add(label, choice);
    if (ranking?.top.some((index) => choiceOf(index) === label)) this.#inTop5++;
    if (ranking?.margin !== undefined && !Number.isNaN(ranking.margin))
      this.#margins[[0, 1].map(choiceOf).indexOf(label)]?.push(ranking.margin);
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

  finish(): TaskOutcome {
    const { count } = this;
    const nameOf = this.#nameOf;
    const confusion = this.#confusion;
    const { samples, classes, macroF1 } = confusion;
    const examples = this.#mistakes.length > 0 ? this.#mistakes : this.#first;
    const unanswered =
      this.#unanswered.length > 0 &&
      `${counted(this.#unanswered.length, 'result is', 'results are')} all NaN: ${some(this.#unanswered)}.`;
    const lacking = [...this.#leftOut.keys()].map((label) => this.classes.nameOf(label) ?? String(label));
    const leftOut = lacking.length > 0 ? { classes: lacking, count: sum([...this.#leftOut.values()]) } : undefined;
    if (samples === 0 && leftOut)
      throw new DataError(`the model has none of the samples' classes: ${some(lacking, 5)}.`);
    if (samples === 0) {
      const details = { classes: count, examples };
      return { metrics: {}, atChance: false, summary: this.#exampleLines(), warnings: said([unanswered]), details };
    }

    const correct = confusion.correct();
    const top1 = correct / samples;
    const top5 = count === undefined ? undefined : this.#inTop5 / samples;
    const interval = wilsonInterval(correct, samples);
    const auc = areaUnderCurve(...this.#margins);
    const atChance = confusion.isAtChance(count);
    const chanceWarning =
      atChance &&
      `top-1 is ${percent(top1)}, which is no better than chance (${percent(confusion.chance(count))}). The model may be broken, as by a bad quantisation, or may want another recipe. No shift or swap of the classes explains it.`;
    const hasStrays = classes.some(({ label }) => label + (this.classes.offset ?? 0) >= (count ?? Infinity));
    const order = checkOrder(confusion, this.classes, 'top-1', nameOf, hasStrays);
    const size = classes.reduce((most, { label }) => Math.max(most, label + 1), count ?? 0);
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
      luck: binomialTail(correct, samples, confusion.chance(count)),
      summary: said([
        `  top-1  ${percent(top1)}  ${counts(correct)}, 95% interval ${interval.map((bound) => percent(bound, 1)).join(' to ')}`,
        top5 !== undefined && (count ?? 0) > 5 && `  top-5  ${percent(top5)}  ${counts(this.#inTop5)}`,
        `  macro F1  ${macroF1.toFixed(4)}${auc === undefined ? '' : `, AUC ${auc.toFixed(4)}`}`,
      ]).concat(
        (count ?? size) <= MOST.printedClasses && classes.length <= MOST.printedClasses
          ? columns([['true class', 'recall', ...classes.map(({ label }) => `as ${label}`)], ...matrix])
          : [],
        this.#exampleLines(),
      ),
      warnings: said([
        unanswered,
        leftOut && leftOutWarning(lacking, counted(leftOut.count, 'sample')),
        order.warning ?? chanceWarning,
      ]),
      refusal: order.refusal,
      shareIfRematched: order.shareIfRematched,
      details: {
        intervals: { top1: interval, ...(top5 !== undefined && { top5: wilsonInterval(this.#inTop5, samples) }) },
        top1,
        top5,
        correct,
        classOffset: this.classes.offset ?? 0,
        classes: count,
        perClass: classes.map(({ label, ...figures }) => ({ name: nameOf(label), ...figures })),
        confusion: labels?.map((label) => labels.map((choice) => confusion.cell(label, choice))),
        confusionClasses: labels?.map(nameOf),
        leftOut,
        examples,
      },
    };
  }
}
