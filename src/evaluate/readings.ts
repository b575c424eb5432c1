// Lets the labels choose among the ways to read a model's outputs. Every reading gets the same outputs, so none costs an inference.
import { attempt, TensorprepError } from '../errors.js';
import { cheapest, itemAt, sum } from '../lists.js';
import type { Outputs } from '../tasks/outputs.js';
import type { Scoring } from '../tasks/scoring.js';
import type { Sample, ShownReading, TaskReading } from '../tasks/task.js';
import { gainOver } from './comparison.js';

/** The risk of leaving a reading for one that is no better. It is lower while more samples are to come. */
const RISK = { meanwhile: 0.001, atLast: 0.015 };
/** Shares of the leader's merit. Below `hopeless` a reading is dropped early, and below `close` it loses however few the samples are. */
const SHARE = { hopeless: 0.25, close: 0.75, level: 0.98 };
/** A leader with less merit than this on average has found nothing, and so beats no other. */
const LEAST_MERIT = 0.02;
/** In all, the merit that the leader needs before any other is dropped: one and a half samples' worth. */
const ENOUGH_MERIT = 1.5;

export interface ReadingEntry {
  reading: TaskReading;
  scoring: Scoring;
  /** Its quality on each sample. */
  merits: number[];
  /** The same, without the samples that hold nothing to find. */
  telling: number[];
}

const keyOf = ({ settings }: TaskReading) => JSON.stringify(settings);
const totalOf = ({ telling }: ReadingEntry) => sum(telling);

export class ReadingContest {
  #alive: ReadingEntry[];
  #fault?: TensorprepError;

  /** `readings` are in order of likelihood. Contests for one model share `beaten`, so that each loser is paid for once. */
  constructor(
    scoring: Scoring,
    readings: readonly TaskReading[],
    private readonly beaten = new Set<string>(),
  ) {
    const left = readings.filter((reading) => !beaten.has(keyOf(reading)));
    this.#alive = (left.length > 0 ? left : readings).map((reading) => ({
      reading,
      scoring: scoring.afresh({ reading, ties: [] }),
      merits: [],
      telling: [],
    }));
  }

  get isSettled(): boolean {
    return this.#alive.length === 1;
  }

  get samples(): number {
    return itemAt(this.#alive, 0).telling.length;
  }

  /** A reading that the labels contradict drops out. If all do, the likeliest one's fault is thrown. */
  async add(sample: Sample, outputs: Outputs): Promise<void> {
    const left: ReadingEntry[] = [];
    for (const entry of this.#alive) {
      const judgement = await attempt(entry.scoring.add(sample, outputs));
      if (judgement instanceof TensorprepError) {
        this.#fault ??= judgement;
        continue;
      }
      entry.merits.push(judgement?.quality ?? 0);
      if (!judgement?.isBlank) entry.telling.push(judgement?.quality ?? 0);
      left.push(entry);
    }
    if (left.length === 0) throw this.#fault;
    this.#alive = left;
    const leader = this.#leader;
    if (!leader || totalOf(leader) < ENOUGH_MERIT || this.samples < 3) return;
    const losers = left.filter((entry) => this.#loses(entry, SHARE.hopeless, RISK.meanwhile));
    for (const { reading } of losers) this.beaten.add(keyOf(reading));
    this.#alive = left.filter((entry) => !losers.includes(entry));
  }

  get #leader(): ReadingEntry | undefined {
    const { item } = cheapest(this.#alive, (entry) => -totalOf(entry));
    return totalOf(item) > LEAST_MERIT * this.samples ? item : undefined;
  }

  #loses(entry: ReadingEntry, share: number, risk: number): boolean {
    const leader = this.#leader;
    if (!leader) return false;
    const reached = totalOf(entry) / totalOf(leader);
    return reached < share || (reached < SHARE.level && gainOver(leader.telling, entry.telling, 1).luck < risk);
  }

  get #standing(): ReadingEntry[] {
    return this.#alive.filter((entry) => !this.#loses(entry, SHARE.close, RISK.atLast));
  }

  /** The likeliest reading that the leader does not clearly beat. */
  get winner(): ReadingEntry {
    return itemAt(this.#standing, 0);
  }

  get shown(): ShownReading {
    const { winner } = this;
    const rivals = this.#leader ? this.#standing : [];
    // A reading with the very same results makes no difference to the figures.
    const ties = rivals.filter((entry) => totalOf(entry) !== totalOf(winner)).map(({ reading }) => reading);
    return { reading: winner.reading, ties };
  }
}
