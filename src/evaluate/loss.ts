// How much of a reference's score a model has lost, and how sure that figure is.
import { attemptSync } from '../errors.js';
import { itemAt, range, sum } from '../lists.js';
import { tasks } from '../tasks/index.js';
import type { Score, Scoring } from '../tasks/scoring.js';
import type { Evaluated } from './evaluate.js';

/** A metric that is no mean over samples, such as mAP, is also worked out on this many parts of the dataset. */
const PARTS = 10;
/** Student's t for 95%, by the number of parts from five up. Fewer tell too little. */
const T_VALUES = [2.776, 2.571, 2.447, 2.365, 2.306, 2.262];
const NORMAL = 1.96;

type Headline = Pick<Score, 'headline' | 'better'>;
export type LossInterval = [low: number, high: number];

/** In the units of the metric that sums up the result. It is positive where `metrics` are worse. */
export function lossBetween(
  reference: Score['metrics'],
  metrics: Score['metrics'],
  { headline = '', better }: Headline,
) {
  const ours = metrics[headline];
  const theirs = reference[headline];
  if (ours === undefined || theirs === undefined) return undefined;
  return better === 'lower' ? ours - theirs : theirs - ours;
}

/** One model's score on each of the parts into which the samples are dealt. */
export class PartScores {
  readonly #parts = new Map<number, Scoring>();
  #dealt = -1;
  #source?: string;

  constructor(private readonly scoring: Scoring) {}

  async add({ sample, outputs }: Evaluated): Promise<void> {
    const task = tasks.find(({ name }) => name === this.scoring.task);
    if (!task || !sample.truth || task.metrics[0].isShareRight) return;
    if (!task.joinsWindows || sample.source !== this.#source) this.#dealt++;
    this.#source = sample.source;
    const part = this.#parts.get(this.#dealt % PARTS) ?? this.scoring.afresh();
    this.#parts.set(this.#dealt % PARTS, part);
    await (outputs ? part.add(sample, outputs) : part.miss(sample));
  }

  /** A part may have nothing to score, such as pictures without objects. */
  finish(): Score['metrics'][] {
    return range(0, PARTS - 1).map((i) => {
      const score = attemptSync(() => this.#parts.get(i)?.finish());
      return score && 'metrics' in score ? score.metrics : {};
    });
  }
}

/** The 95% interval around `loss`, from how the two models' difference varies between the parts. */
export function intervalByParts(loss: number, partLosses: readonly (number | undefined)[]): LossInterval | undefined {
  const losses = partLosses.filter((each): each is number => Number.isFinite(each));
  const count = losses.length;
  if (count <= PARTS - T_VALUES.length) return undefined;
  const mean = sum(losses) / count;
  const error = Math.sqrt(sum(losses.map((each) => (each - mean) ** 2)) / (count - 1) / count);
  const margin = itemAt(T_VALUES, count - PARTS - 1) * error;
  return [loss - margin, loss + margin];
}

/** The samples that only one of two models has right. */
export class Disputes {
  #samples = 0;
  #onlyFirst = 0;
  #onlySecond = 0;

  add({ judgement: first }: Evaluated, { judgement: second }: Evaluated): void {
    if (first?.isLeftOut || second?.isLeftOut) return;
    this.#samples++;
    const lead = (first?.quality ?? 0) - (second?.quality ?? 0);
    if (lead > 0) this.#onlyFirst++;
    if (lead < 0) this.#onlySecond++;
  }

  /** Bonett and Price's 95% interval for the first model's lead. It imagines a dispute each way, so none is no certainty. */
  interval(): LossInterval {
    const count = this.#samples + 2;
    const first = (this.#onlyFirst + 1) / count;
    const second = (this.#onlySecond + 1) / count;
    const lead = first - second;
    const margin = NORMAL * Math.sqrt((first + second - lead ** 2) / count);
    return [Math.max(lead - margin, -1), Math.min(lead + margin, 1)];
  }
}
