// Puts a recording's annotations and row labels on its present clock, and finds the label of a window.

import { DataError } from '../../errors.js';
import type { TrueEvent } from '../../labels/truth.js';
import { type Recording, type RowLabel, rateOf } from './recording.js';

/** An event on the recording's present clock, in samples. A moment has a length of 0. */
export interface Mark {
  name: string;
  at: number;
  length: number;
}

function sampleOf(input: Recording, { name, sample, sampleRate, time }: TrueEvent): number {
  if (sample !== undefined)
    return sampleRate ? (sample * rateOf(input)) / sampleRate : sample / (input.sourceStep ?? 1);
  if (time === undefined || input.start === undefined)
    throw new DataError(`has no clock, and its event ${name} has only a time. Give the events' sample numbers.`);
  return ((time - input.start) / 1e6) * rateOf(input);
}

/** Gives each event's position after trimming and resampling, sorted by time. */
export function placed(input: Recording, events: readonly TrueEvent[]): Mark[] {
  const sorted = events
    .map((event) => ({ event, at: Math.round(sampleOf(input, event) - input.skipped) }))
    .sort((a, b) => a.at - b.at);
  const marks: Mark[] = [];
  let nextChange = input.length;
  for (const { event, at } of sorted.reverse()) {
    const stated = event.duration ? Math.round(event.duration * rateOf(input)) : 0;
    marks.push({ name: event.name, at, length: event.untilNext ? Math.max(nextChange - at, 0) : stated });
    if (event.untilNext) nextChange = at;
  }
  return marks.reverse();
}

/** How much of a window each label covers. The empty text stands for no label. */
type Votes = Map<RowLabel, number>;

export interface WindowLabel {
  label?: RowLabel;
  mixed: boolean;
}

const vote = (votes: Votes, label: RowLabel, weight: number) => votes.set(label, (votes.get(label) ?? 0) + weight);

/** A tie goes to the label that sorts first, as in scipy.stats.mode, and never to the lack of one. */
function majority(votes: Votes): WindowLabel {
  const [winner] = [...votes].sort(
    ([a, many], [b, more]) => more - many || Number(a === '') - Number(b === '') || (a < b ? -1 : 1),
  );
  const label = winner?.[0];
  return { label: label === '' ? undefined : label, mixed: votes.size > 1 };
}

/** Gives the label of the samples from `start` up to `end`. */
export type Labeller = (start: number, end: number) => WindowLabel;

function byRows(input: Recording, read: NonNullable<Recording['rowLabels']>, from: number, to: number): Labeller {
  const { skipped, sourceStep = 1 } = input;
  const rowOf = (sample: number) => Math.round((skipped + sample) * sourceStep);
  // Resampling rounds a length up, so the last sample's span may reach past the last row.
  const lastRow = Math.floor((skipped + input.length - 1) * sourceStep + 1e-6);
  const first = Math.min(rowOf(from), lastRow);
  const limit = Math.min(rowOf(to), lastRow) + 1;
  const rows = read(first, limit);
  return (start, end) => {
    const votes: Votes = new Map();
    const begin = Math.min(rowOf(start), lastRow) - first;
    const stop = Math.max(Math.min(rowOf(end), limit) - first, begin + 1);
    for (let at = begin, next = at; at < stop; at = next) {
      const label = rows[at];
      while (next < stop && Object.is(rows[next], label)) next++;
      vote(votes, label === undefined || Number.isNaN(label) ? '' : label, next - at);
    }
    return majority(votes);
  };
}

/** A moment has one vote, and a span has one for each sample. */
function byAnnotations(all: readonly Mark[], from: number, to: number): Labeller {
  const marks = all.filter(({ at, length }) => at < to && at + Math.max(length, 1) > from);
  return (start, end) => {
    const votes: Votes = new Map();
    let spanned = 0;
    for (const { name, at, length } of marks) {
      if (at >= end) break;
      const overlap = Math.min(at + Math.max(length, 1), end) - Math.max(at, start);
      if (overlap <= 0) continue;
      vote(votes, name, overlap);
      if (length > 0) spanned += overlap;
    }
    if (spanned > 0 && spanned < end - start) vote(votes, '', end - start - spanned);
    return majority(votes);
  };
}

/** Returns a function that makes the labeller for one stretch of a recording, or undefined if it has no labels. */
export function labellersOf(input: Recording): ((from: number, to: number) => Labeller) | undefined {
  const { rowLabels, annotations } = input;
  if (rowLabels) return (from, to) => byRows(input, rowLabels, from, to);
  const marks = annotations && placed(input, annotations);
  return marks && ((from, to) => byAnnotations(marks, from, to));
}
