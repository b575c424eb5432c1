// An index of a miniSEED file, small enough to keep for any length of file, and its joining into traces.
import { DataError, located } from '../../errors.js';
import { grouped } from '../../wording.js';
import type { Bytes } from '../bytes.js';
import { HEADER_ROOM, type RecordHeader, RecordReader, startsRecord } from './record.js';

const READ_BYTES = 1 << 18;
const RUN_BYTES = 1 << 17;
/** libmseed's tolerance. */
const SAME_RATE = 1e-4;

/** Records of one channel that follow each other in time, within a short stretch of a file. */
export interface Run {
  /** Which of a source's files. */
  file: number;
  id: string;
  offset: number;
  end: number;
  /** The times of the first sample and of the one after the last, in microseconds. */
  start: number;
  until: number;
  sampleRate: number;
  samples: number;
  /** Whether it could hold NaN. */
  floats: boolean;
}

/** A channel's samples between two gaps. */
export interface RunTrace {
  id: string;
  start: number;
  sampleRate: number;
  samples: number;
  runs: Run[];
}

export const isMiniseed = (bytes: Bytes): boolean => bytes.size >= 40 && startsRecord(bytes.read(0, 8));

export const isSameRate = (a: number, b: number): boolean => Math.abs(1 - a / b) < SAME_RATE;

/** Text records, and those with no rate, are a station's log. */
export const holdsSamples = ({ samples, sampleRate, encoding }: RecordHeader): boolean =>
  samples > 0 && sampleRate > 0 && encoding !== 0;

const follows = (before: Run, after: { start: number; sampleRate: number }) =>
  isSameRate(before.sampleRate, after.sampleRate) && Math.abs(after.start - before.until) <= 5e5 / before.sampleRate;

/** Some writers fill up a file, or the space between records, with blocks of blanks or zeros. */
const isFiller = (bytes: Uint8Array, at: number): boolean =>
  bytes.subarray(at + 6, at + 48).every((byte) => byte === 0x20 || byte === 0);
export const FILLER_BYTES = 64;

export function indexMiniseed(bytes: Bytes): Run[] {
  const runs: Run[] = [];
  const open = new Map<string, Run>();
  const room = new Uint8Array(Math.min(READ_BYTES, bytes.size));
  let [base, reader] = [0, new RecordReader(new Uint8Array())];
  for (let offset = 0; offset < bytes.size; ) {
    if (Math.min(offset + HEADER_ROOM, bytes.size) > base + reader.bytes.length) {
      const length = Math.min(READ_BYTES, bytes.size - offset);
      [base, reader] = [offset, new RecordReader(bytes.read(offset, length, room.subarray(0, length)))];
    }
    if (offset > 0 && !startsRecord(reader.bytes, offset - base) && isFiller(reader.bytes, offset - base)) {
      offset += FILLER_BYTES;
      continue;
    }
    let header: RecordHeader;
    try {
      header = reader.header(offset - base);
      if (offset + header.length > bytes.size)
        throw new DataError(
          `is truncated: it is ${grouped(header.length)} bytes long, and ${grouped(bytes.size - offset)} are left`,
        );
      // No encoding packs more than 7 samples in 4 bytes.
      if (header.encoding !== 0 && header.samples > 2 * header.length)
        throw new DataError(`claims ${grouped(header.samples)} samples, more than it can hold`);
    } catch (error) {
      throw located(`the record at byte ${grouped(offset)}`, error);
    }
    const { id, start, sampleRate, samples, length } = header;
    if (holdsSamples(header)) {
      let run = open.get(id);
      if (!run || !follows(run, header) || offset - run.offset >= RUN_BYTES) {
        run = { file: 0, id, offset, end: offset, start, until: start, sampleRate, samples: 0, floats: false };
        open.set(id, run);
        runs.push(run);
      }
      run.end = offset + length;
      run.until = start + (samples * 1e6) / sampleRate;
      run.samples += samples;
      run.floats ||= header.encoding === 4 || header.encoding === 5;
    }
    offset += length;
  }
  return runs;
}

/** Joins runs that meet within half a sample, whatever their order in the files. By channel, then by time. */
export function joinRuns(runs: readonly Run[]): RunTrace[] {
  const traces: RunTrace[] = [];
  let open: RunTrace[] = [];
  for (const run of runs.toSorted((a, b) => (a.id === b.id ? a.start - b.start : a.id < b.id ? -1 : 1))) {
    open = open.filter(({ id, runs }) => id === run.id && runs.at(-1)!.until + 1e6 / run.sampleRate > run.start);
    let trace = open.find(({ runs }) => follows(runs.at(-1)!, run));
    if (!trace) {
      trace = { id: run.id, start: run.start, sampleRate: run.sampleRate, samples: 0, runs: [] };
      traces.push(trace);
      open.push(trace);
    }
    trace.runs.push(run);
    trace.samples += run.samples;
  }
  return traces;
}
