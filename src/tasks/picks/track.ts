// One recording, while its windows come in.
import { DataError } from '../../errors.js';
import type { TrueEvent } from '../../labels/truth.js';
import { isoTime } from '../../stages/signal/recording.js';
import { valueAt } from '../outputs.js';
import type { Sample } from '../task.js';
import { type Curves, windowLengthOf } from './curves.js';
import type { Finder, Peak } from './finders.js';
import { Joiner } from './joiner.js';

export interface Phase {
  name: string;
  /** Its place among the model's classes. */
  index: number;
}

export interface Arrival {
  name: string;
  position: number;
}

export type Pick = Arrival & Peak;

const numberIn = ({ facts }: Sample, name: string): number | undefined =>
  typeof facts[name] === 'number' ? facts[name] : undefined;

/** A window's length without its padding. */
export const filledLengthOf = (sample: Sample): number =>
  (windowLengthOf(sample) ?? 0) - (numberIn(sample, 'padded') ?? 0);

/** Date.parse keeps only milliseconds. */
export function microsecondsOf(time: unknown): number | undefined {
  const [, second, fraction = 0] = /^(.*:\d\d)(\.\d+)?Z$/.exec(String(time)) ?? [];
  return second === undefined ? undefined : Date.parse(`${second}Z`) * 1000 + Math.round(Number(fraction) * 1e6);
}

/** Positions count the samples from the source's first, at the rate of the windows. */
export class Track {
  readonly source: string;
  readonly station?: string;
  readonly rate: number;
  /** How many of the source's own samples make one position. */
  readonly #step: number;
  /** The time of position 0, in microseconds since 1970. */
  readonly #origin?: number;
  /** A trim before resampling can leave every window a fraction of a sample off the whole numbers. */
  readonly #fraction: number;
  readonly arrivals: Arrival[];
  readonly #phases: (Phase & { finder: Finder; joiner: Joiner })[];
  /** The stretches that windows have covered. */
  readonly #spans: { from: number; to: number }[] = [];
  /** Picks that were made elsewhere. Windows overlap, so one may be given several times. */
  readonly #given = new Map<string, Pick>();
  #lastStart = Number.NEGATIVE_INFINITY;

  constructor(first: Sample, phases: readonly Phase[], finderAt?: (rate: number) => Finder) {
    const rate = numberIn(first, 'sampleRate');
    const firstSample = numberIn(first, 'firstSample') ?? 0;
    if (!rate)
      throw new DataError(
        `picks need the sample rate of ${first.source}. Prepare it with --set read-signal.sampleRate=100, or the true rate.`,
      );
    const start = microsecondsOf(first.facts.start);
    this.source = first.source;
    this.station = typeof first.facts.station === 'string' ? first.facts.station : undefined;
    this.rate = rate;
    this.#step = (numberIn(first, 'sourceRate') ?? rate) / rate;
    this.#origin = start === undefined ? undefined : start - (firstSample / rate) * 1e6;
    this.#fraction = firstSample - Math.round(firstSample);
    const events = first.truth?.kind === 'events' ? first.truth.events : [];
    this.arrivals = events.map((event) => ({
      name: phases.find(({ name }) => name.toLowerCase() === event.name.toLowerCase())?.name ?? event.name,
      position: this.positionOf(event),
    }));
    this.#phases = phases.flatMap((phase) => {
      const finder = finderAt?.(rate);
      return finder ? { ...phase, finder, joiner: new Joiner(finder) } : [];
    });
  }

  get hasClock(): boolean {
    return this.#origin !== undefined;
  }

  positionOf(event: TrueEvent): number {
    return this.#samplesTo(event) - this.#fraction;
  }

  #samplesTo({ sample, sampleRate, time }: TrueEvent): number {
    if (sample !== undefined) return sampleRate ? (sample * this.rate) / sampleRate : sample / this.#step;
    if (time !== undefined && this.#origin !== undefined) return ((time - this.#origin) * this.rate) / 1e6;
    throw new DataError(`the labels give times in UTC, and ${this.source} has no clock. Give the arrivals in samples.`);
  }

  startOf(sample: Sample): number {
    return Math.round((numberIn(sample, 'firstSample') ?? 0) - this.#fraction);
  }

  continuesWith(sample: Sample): boolean {
    return (
      sample.source === this.source && sample.facts.station === this.station && this.startOf(sample) > this.#lastStart
    );
  }

  /** Notes a window's stretch, without its padding, and adds the model's curves for it where there are any. */
  add(sample: Sample, windowLength: number, curves?: Curves): void {
    const from = this.startOf(sample);
    const length = filledLengthOf(sample);
    const last = this.#spans.at(-1);
    const joins = last && from <= last.to;
    if (joins) last.to = Math.max(last.to, from + length);
    else this.#spans.push({ from, to: from + length });
    this.#lastStart = from;
    for (const { index, finder, joiner } of this.#phases) {
      if (curves?.length === 1) {
        if (!joins) finder.cut();
        finder.push(from + Math.floor(windowLength / 2), valueAt(curves.of(index), 0));
      } else if (curves) {
        joiner.add(from, length, curves.of(index));
      }
    }
  }

  addPicks(picks: readonly Pick[]): void {
    for (const pick of picks) this.#given.set(`${pick.position} ${pick.name}`, pick);
  }

  covers({ position }: Arrival): boolean {
    return this.#spans.some(({ from, to }) => position >= from && position < to);
  }

  /** The picks of all phases, in the order of time. */
  finish(): Pick[] {
    const picks = this.#phases.flatMap(({ name, joiner }) => joiner.finish().map((peak) => ({ name, ...peak })));
    return [...picks, ...this.#given.values()].sort((a, b) => a.position - b.position);
  }

  /** A position as a sample of the source, at the source's own rate, and in UTC. */
  describe(position: number): { sample: number; time?: string } {
    const exact = position + this.#fraction;
    const time = this.#origin === undefined ? undefined : isoTime(this.#origin + (exact / this.rate) * 1e6);
    return { sample: Math.round(exact * this.#step), time };
  }
}

/** Pairs two lists one to one, the nearest first, within `reach` samples. Returns the distance of each pair. */
export function pairArrivals(first: readonly Arrival[], second: readonly Arrival[], reach: number): number[] {
  const sorted = second.toSorted((a, b) => a.position - b.position);
  const near: { a: Arrival; b: Arrival; distance: number }[] = [];
  let from = 0;
  for (const a of first.toSorted((x, y) => x.position - y.position)) {
    for (let i = from; ; i++) {
      const b = sorted[i];
      if (!b || b.position > a.position + reach) break;
      if (b.position < a.position - reach) from = i + 1;
      else if (b.name === a.name) near.push({ a, b, distance: Math.abs(a.position - b.position) });
    }
  }
  const taken = new Set<Arrival>();
  return near
    .sort((x, y) => x.distance - y.distance)
    .flatMap(({ a, b, distance }) => {
      if (taken.has(a) || taken.has(b)) return [];
      taken.add(a).add(b);
      return distance;
    });
}
