// A long signal, read lazily. Stages before `window` wrap its traces, so only the stretch in hand is ever in memory.
import { DataError } from '../../errors.js';
import { extentOf } from '../../kernels/floats.js';
import type { TrueEvent } from '../../labels/truth.js';

export interface TraceReader {
  (from: number, into: Float64Array): void;
  /** Set where a short read is cheap, and gives the same values as a long one. A filter's reader has neither virtue. */
  direct?: true;
}

/** One channel's samples between two gaps. */
export interface Trace {
  channel: number;
  /** Its place on the recording's clock, in samples. */
  first: number;
  length: number;
  /** Fills `into`, a view of kernel memory, from the trace's own sample `from`. A missing value is NaN. */
  read: TraceReader;
}

/** One row's class, as its file writes it. */
export type RowLabel = number | string;

/** A recording's labels. They stay on the source's own clock, and only `window` converts their positions. */
export interface Marks {
  /** The labels of the source's rows from `from` up to `to`. An empty text or NaN means that a row has none. */
  rowLabels?(from: number, to: number): ArrayLike<RowLabel>;
  /** Annotations whose names are classes. They label the windows in every mode. */
  annotations?: readonly TrueEvent[];
  /** Events that a model is to find, such as seismic arrivals. They matter only to `window.mode=events`. */
  events?: readonly TrueEvent[];
}

export interface Recording extends Marks {
  length: number;
  sampleRate?: number;
  /** The time of the source's first sample, in microseconds since 1970, where it has a clock. */
  start?: number;
  /** How many samples lie before this recording's first, after a trim. */
  skipped: number;
  /** How many of the source's samples one sample spans, after resampling. */
  sourceStep?: number;
  channels: readonly string[];
  /** Whether the source named its channels, rather than only numbering them. */
  named: boolean;
  /** True where no trace can hold NaN or infinity. */
  finite: boolean;
  /** Where two traces of one channel overlap, the later one in this list is used. */
  traces: readonly Trace[];
  /** The instrument, such as IU.COLA.00.LH. */
  station?: string;
}

export function rateOf({ sampleRate }: Recording): number {
  if (sampleRate) return sampleRate;
  throw new DataError(
    'needs the sample rate, which the file does not state. Give it: --set read-signal.sampleRate=100',
  );
}

/** Windows follow each other, and formatting a date is slow. */
let last = { minute: Number.NaN, text: '' };

export function isoTime(microseconds: number): string {
  const whole = Math.round(microseconds);
  const minute = Math.floor(whole / 60e6);
  if (minute !== last.minute) last = { minute, text: new Date(minute * 60e3).toISOString().slice(0, -7) };
  const digits = String(1e8 + (whole - minute * 60e6));
  return `${last.text}${digits.slice(1, 3)}.${digits.slice(3)}Z`;
}

/**
 * Reads a stretch for a filter. NaN would spread through the filter, so a missing value repeats the value before it
 * (at the start, the value after it). Returns the positions that were missing.
 */
export function readBridged(trace: Trace, from: number, into: Float64Array, finite: boolean): number[] {
  trace.read(from, into);
  const missing: number[] = [];
  if (finite || Number.isFinite(extentOf(into).sum)) return missing;
  let held = into.find(Number.isFinite) ?? 0;
  into.forEach((value, i) => {
    if (Number.isFinite(value)) held = value;
    else missing.push(i);
    into[i] = held;
  });
  return missing;
}

/**
 * Fills `into` with one channel, from the recording's sample `from`. A gap is NaN, and a channel with no trace at all
 * is zeros. Returns true where no value can be missing.
 */
export function readChannel({ traces, finite }: Recording, channel: number, from: number, into: Float64Array): boolean {
  const to = from + into.length;
  const own = traces.filter((trace) => trace.channel === channel);
  const covered = own.some(({ first, length }) => first <= from && first + length >= to);
  if (!covered) into.fill(own.length > 0 ? Number.NaN : 0);
  for (const { first, length, read } of own) {
    const start = Math.max(first, from);
    const end = Math.min(first + length, to);
    if (end > start) read(start - first, into.subarray(start - from, end - from));
  }
  return own.length === 0 || (covered && finite);
}

/** Replaces NaN and infinity with zeros, and returns how many there were. */
export function zeroMissing(values: Float64Array): number {
  if (Number.isFinite(extentOf(values).sum)) return 0;
  let count = 0;
  for (let i = 0; i < values.length; i++) {
    if (Number.isFinite(values[i])) continue;
    values[i] = 0;
    count++;
  }
  return count;
}
