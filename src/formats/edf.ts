// EDF, EDF+ and BDF: a header in text, then records that each hold a fixed number of samples of every signal in turn.
import { DataError } from '../errors.js';
import { range } from '../lists.js';
import { grouped } from '../wording.js';
import { type Bytes, bufferOf, viewOf } from './bytes.js';
import type { StoredArray } from './stored-array.js';

const HEADER_BYTES = 256;
const READ_BYTES = 1 << 22;

export interface EdfSignal {
  name: string;
  unit: string;
  sampleRate: number;
  perRecord: number;
  /** Of its samples within a record, in bytes. */
  offset: number;
  /** A physical value is `(stored + shift) * gain`, as EDFlib computes it. */
  gain: number;
  shift: number;
}

export interface Edf {
  /** EDF, EDF+C, BDF+D and so on. */
  variant: string;
  /** In local time, as written. */
  started: string;
  sampleBytes: number;
  records: number;
  recordBytes: number;
  recordSeconds: number;
  dataOffset: number;
  signals: EdfSignal[];
  /** The signals that hold text. */
  notes: EdfSignal[];
}

export interface EdfAnnotation {
  name: string;
  /** In seconds from the header's start, which may be a fraction of a second before the first sample. */
  onset: number;
  duration?: number;
}

const textOf = (bytes: Bytes, at: number, length: number) => bufferOf(bytes.read(at, length)).toString('latin1');

export const isEdf = (bytes: Bytes): boolean =>
  bytes.size >= 184 && /^(0 {7}|\xffBIOSEMI).{160}([ \d]\d\D){2}..([ \d]\d\D){2}[ \d]\d/s.test(textOf(bytes, 0, 184));

function numberIn(text: string, what: string, isValid: (value: number) => boolean = Number.isFinite): number {
  const value = text.trim() === '' ? Number.NaN : Number(text.replace(',', '.'));
  if (isValid(value)) return value;
  throw new DataError(`has a damaged EDF header: ${what} is "${text.trim()}"`);
}

const isCount = (value: number) => Number.isInteger(value) && value > 0;

export function readEdfHeader(bytes: Bytes): Edf {
  const head = textOf(bytes, 0, HEADER_BYTES);
  const sampleBytes = head.startsWith('0') ? 2 : 3;
  const count = numberIn(head.slice(252), 'the number of signals', isCount);
  const recordSeconds = numberIn(head.slice(244, 252), "a record's duration", (seconds) => seconds >= 0);
  const table = textOf(bytes, HEADER_BYTES, count * HEADER_BYTES);

  let recordBytes = 0;
  const all = range(0, count - 1).map((signal) => {
    // The table holds one field for all signals, then the next.
    const field = (before: number, width = 8) => table.slice(before * count + signal * width).slice(0, width);
    const name = field(0, 16).trim();
    const perRecord = numberIn(field(216), `the number of samples of ${name}`, isCount);
    const limitAt = (before: number) => numberIn(field(before), `a limit of ${name}`);
    const isText = /^[EB]DF Annotations$/.test(name);
    const gain = isText ? 1 : (limitAt(112) - limitAt(104)) / (limitAt(128) - limitAt(120));
    const shift = isText ? 0 : limitAt(112) / gain - limitAt(128);
    const offset = recordBytes;
    recordBytes += perRecord * sampleBytes;
    const sampleRate = Number((perRecord / recordSeconds).toPrecision(12));
    return { isText, signal: { name, unit: field(96).trim(), sampleRate, perRecord, offset, gain, shift } };
  });

  const dataOffset = (count + 1) * HEADER_BYTES;
  const present = bytes.size - dataOffset;
  // A recorder that is still writing states -1.
  const stated = numberIn(
    head.slice(236, 244),
    'the number of records',
    (value) => Number.isInteger(value) && value >= -1,
  );
  const records = stated < 0 ? Math.ceil(present / recordBytes) : stated;
  if (records * recordBytes > present)
    throw new DataError(
      `is truncated: its ${grouped(records)} records take ${grouped(records * recordBytes)} bytes and ${grouped(present)} follow`,
    );
  if (present >= (records + 1) * recordBytes)
    throw new DataError(
      `is damaged: its header states ${grouped(records)} records, and ${grouped(Math.floor(present / recordBytes))} follow`,
    );
  const signalsOf = (text: boolean) => all.filter(({ isText }) => isText === text).map(({ signal }) => signal);
  return {
    variant: /^[EB]DF\+[CD]/.exec(head.slice(192))?.[0] ?? (sampleBytes === 2 ? 'EDF' : 'BDF'),
    started: `${head.slice(168, 176)} ${head.slice(176, 184)}`,
    sampleBytes,
    records,
    recordBytes,
    recordSeconds,
    dataOffset,
    signals: signalsOf(false),
    notes: signalsOf(true),
  };
}

/** The stored integers of signals that share one rate, as [signal, time]. It is read along time only. */
export function edfSamples(bytes: Bytes, edf: Edf, signals: readonly EdfSignal[], perRecord: number): StoredArray {
  const { sampleBytes, recordBytes, dataOffset } = edf;
  const recordsPerRead = Math.ceil(READ_BYTES / recordBytes);
  return {
    dtype: 'int32',
    shape: [signals.length, edf.records * perRecord],
    slab(_axis, from, to) {
      const values = new Int32Array(signals.length * (to - from));
      const end = Math.ceil(to / perRecord);
      for (let first = Math.floor(from / perRecord); first < end; first += recordsPerRead) {
        const count = Math.min(recordsPerRead, end - first);
        const view = viewOf(bytes.read(dataOffset + first * recordBytes, count * recordBytes));
        for (const [row, { offset }] of signals.entries()) {
          for (let record = 0; record < count; record++) {
            const start = (first + record) * perRecord;
            const at = record * recordBytes + offset;
            const place = row * (to - from) + start - from;
            for (let i = Math.max(from - start, 0), last = Math.min(to - start, perRecord); i < last; i++)
              values[place + i] =
                sampleBytes === 2
                  ? view.getInt16(at + i * 2, true)
                  : (view.getInt8(at + i * 3 + 2) << 16) | view.getUint16(at + i * 3, true);
          }
        }
      }
      return values;
    },
  };
}

/** The header's start in seconds, on a local clock. Its two-digit years run from 1985 to 2084. */
export function edfStartSeconds({ started }: Edf): number {
  const fields = [0, 3, 6, 9, 12, 15].map((at) => Number(started.slice(at, at + 2)));
  const [day = 1, month = 1, year = 0, hour, minute, second] = fields;
  return Date.UTC(year + (year < 85 ? 2000 : 1900), month - 1, day, hour, minute, second) / 1000;
}

/** When each record starts, in seconds from the header's start, and the annotations of all of them. */
export function readEdfNotes(bytes: Bytes, edf: Edf): { starts: number[]; annotations: EdfAnnotation[] } {
  const starts: number[] = [];
  const annotations: EdfAnnotation[] = [];
  for (let record = 0; record < edf.records; record++) {
    for (const { offset, perRecord } of edf.notes) {
      const text = bufferOf(
        bytes.read(edf.dataOffset + record * edf.recordBytes + offset, perRecord * edf.sampleBytes),
      ).toString();
      // An entry is an onset, byte 21 and a duration where it has one, and names that each end in byte 20.
      for (const entry of text.split('\0').filter(Boolean)) {
        const [timing = '', ...names] = entry.split('\x14');
        const [onset = Number.NaN, duration] = timing.split('\x15').map(Number);
        if (!/^[+-]/.test(timing) || Number.isNaN(onset + (duration ?? 0)))
          throw new DataError(`has a damaged annotation in record ${grouped(record + 1)}`);
        // A record's first entry gives its own start.
        if (starts.length === record) starts.push(onset);
        for (const name of names.filter(Boolean)) annotations.push({ name, onset, ...(duration ? { duration } : {}) });
      }
    }
    if (edf.notes.length > 0 && starts.length === record)
      throw new DataError(`does not say when its record ${grouped(record + 1)} starts`);
  }
  return { starts, annotations: annotations.sort((a, b) => a.onset - b.onset) };
}
