// The figures of picks against arrivals, and the words for them.
import { DataError } from '../../errors.js';
import { sum } from '../../lists.js';
import { counted, grouped, some } from '../../wording.js';
import { leftOutWarning } from '../classes/choices.js';
import { Counts, columns, precisionAndRecall, said } from '../figures.js';
import type { TaskOutcome } from '../task.js';
import { type Arrival, type Pick, pairArrivals, type Track } from './track.js';

/** Below this F1, a picker has found next to nothing. */
const CHANCE = 0.05;

export class PickFigures {
  readonly #phases;
  /** Arrivals that are not scored: by the name of a phase that the model lacks, and those outside every window. */
  readonly #otherPhases = new Counts<string>();
  #outside = 0;
  /** Picks that meet an arrival of any phase. */
  #timely = 0;

  /** `stated` says that the order of the classes was not a guess. */
  constructor(
    names: readonly string[],
    private readonly stated: boolean,
  ) {
    this.#phases = names.map((name) => ({ name, picks: 0, arrivals: 0, right: 0, seconds: 0 }));
  }

  add(track: Track, picks: readonly Pick[], reach: number): void {
    const covered = track.arrivals.filter((arrival) => track.covers(arrival));
    this.#outside += track.arrivals.length - covered.length;
    for (const { name } of covered) if (!this.#phases.some((phase) => phase.name === name)) this.#otherPhases.add(name);
    const unnamed = (list: readonly Arrival[]) => list.map(({ position }) => ({ name: '', position }));
    this.#timely += pairArrivals(unnamed(picks), unnamed(covered), reach).length;
    for (const phase of this.#phases) {
      const own = (list: readonly Arrival[]) => list.filter(({ name }) => name === phase.name);
      const distances = pairArrivals(own(picks), own(covered), reach);
      phase.picks += own(picks).length;
      phase.arrivals += own(covered).length;
      phase.right += distances.length;
      phase.seconds += sum(distances) / track.rate;
    }
  }

  #total(key: 'picks' | 'arrivals' | 'right'): number {
    return sum(this.#phases.map((phase) => phase[key]));
  }

  #nothingToScore(): DataError {
    const phases = this.#phases.map(({ name }) => name).join(' and ');
    if (this.#otherPhases.size > 0)
      return new DataError(
        `the labels hold ${some([...this.#otherPhases.keys()])}, and the model picks ${phases}. See --set picks.classes.`,
      );
    if (this.#outside === 0) return new DataError('the labels hold no arrival for these recordings.');
    return new DataError(
      `all ${grouped(this.#outside)} arrivals lie outside the windows. Are their times in UTC, or their samples counted from the start of the file?`,
    );
  }

  finish(labelled: boolean): TaskOutcome {
    const picks = this.#total('picks');
    const arrivals = this.#total('arrivals');
    const right = this.#total('right');
    if (!labelled) {
      const summary = [
        `Found ${this.#phases.map((phase) => counted(phase.picks, `${phase.name} pick`)).join(' and ')}.`,
      ];
      return { metrics: {}, atChance: false, summary, warnings: [], details: { predictions: picks } };
    }
    if (arrivals === 0) throw this.#nothingToScore();
    const scored = this.#phases.map((phase) => ({
      ...phase,
      ...precisionAndRecall(phase.right, phase.picks, phase.arrivals),
    }));
    // Labels of P alone say nothing about the S picks.
    const labelledPhases = scored.filter((phase) => phase.arrivals > 0);
    const { f1 } = precisionAndRecall(right, sum(labelledPhases.map((phase) => phase.picks)), arrivals);
    const metrics: Record<string, number> = { f1 };
    for (const { name, ...phase } of labelledPhases) {
      for (const key of ['f1', 'precision', 'recall'] as const) metrics[`${name}.${key}`] = phase[key];
      if (phase.right > 0) metrics[`${name}.mae`] = phase.seconds / phase.right;
    }
    const swapped = this.#timely >= 3 && right * 3 < this.#timely;
    const wrongPhase =
      'the picks meet the arrivals under the wrong phase. State the order of the classes, as in --set picks.classes=P,S,noise.';
    const lacking = [...this.#otherPhases.keys()];
    const unscored = sum([...this.#otherPhases.values()]);
    const rows = scored.map((phase) => [
      phase.name,
      ...[phase.arrivals, phase.picks, phase.right].map(grouped),
      ...[phase.precision, phase.recall, phase.f1].map((figure) => (phase.arrivals > 0 ? figure.toFixed(4) : '-')),
      phase.right > 0 ? `${(phase.seconds / phase.right).toFixed(3)} s` : '-',
    ]);
    return {
      metrics,
      atChance: f1 < CHANCE,
      summary: columns([['phase', 'arrivals', 'picks', 'right', 'precision', 'recall', 'F1', 'mean error'], ...rows]),
      warnings: said([
        this.#outside > 0 &&
          `${counted(this.#outside, 'arrival lies', 'arrivals lie')} outside the windows that were run, and went unscored.`,
        unscored > 0 && leftOutWarning(lacking, counted(unscored, 'arrival')),
        swapped && wrongPhase,
        !swapped &&
          f1 < CHANCE &&
          'next to no pick is right, which is no better than chance. The model may be broken, as by a bad quantisation, or may want another order of channels or another sample rate.',
      ]),
      refusal: swapped && !this.stated ? wrongPhase : undefined,
      details: {
        leftOut: unscored > 0 ? { classes: lacking, count: unscored } : undefined,
        predictions: picks,
        perClass: scored.map(({ name, arrivals: count, precision, recall, f1 }) => ({
          name,
          count,
          precision,
          recall,
          f1,
        })),
      },
    };
  }
}
