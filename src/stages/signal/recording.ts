// A long signal, read lazily. Stages before `window` wrap its traces, so only the stretch in hand is ever in memory.
import { DataError } from '../../errors.js';

/** One channel's samples between two gaps. */
export interface Trace {
  channel: number;
  /** Its place on the recording's clock, in samples. */
  first: number;
  length: number;
  /** Fills `into`, a view of kernel memory, from the trace's own sample `from`. A missing value is NaN. */
  read(from: number, into: Float64Array): void;
}

export interface Recording {
  length: number;
  sampleRate?: number;
  /** The time of the source's first sample, in microseconds since 1970, where it has a clock. */
  start?: number;
  /** How many samples lie before this recording's first, after a trim. */
  skipped: number;
  channels: readonly string[];
  /** Whether the source named its channels, rather than only numbering them. */
  named: boolean;
  /** Whether no trace can hold NaN. */
  finite: boolean;
  /** Where two of a channel overlap, the later in this list counts. */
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
 * Reads a stretch for a filter, which NaN would poison: a missing value repeats the one before it, or at the start the
 * one after. Returns where they were.
 */
export function readBridged(trace: Trace, from: number, into: Float64Array, finite: boolean): number[] {
  trace.read(from, into);
  const missing: number[] = [];
  let held = finite ? 0 : (into.find(Number.isFinite) ?? 0);
  for (let i = 0; !finite && i < into.length; i++) {
    if (Number.isFinite(into[i])) held = into[i]!;
    else missing.push(i);
    into[i] = held;
  }
  return missing;
}
