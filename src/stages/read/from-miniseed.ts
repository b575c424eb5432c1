import { DataError, located } from '../../errors.js';
import { type Bytes, viewOf } from '../../formats/bytes.js';
import { type RecordHeader, RecordReader, startsRecord } from '../../formats/miniseed/record.js';
import {
  FILLER_BYTES,
  holdsSamples,
  isSameRate,
  joinRuns,
  type Run,
  type RunTrace,
} from '../../formats/miniseed/runs.js';
import { bytesAt, reserve, scratchFloats, temporarily } from '../../kernels/memory.js';
import { decodeSteim } from '../../kernels/steim.js';
import { grouped } from '../../wording.js';
import { isoTime, type Recording, type Trace } from '../signal/recording.js';
import type { Noting } from '../stage.js';

const plainEncodings: Record<number, [size: number, read: (view: DataView, at: number, little: boolean) => number]> = {
  1: [2, (view, at, little) => view.getInt16(at, little)],
  3: [4, (view, at, little) => view.getInt32(at, little)],
  4: [4, (view, at, little) => view.getFloat32(at, little)],
  5: [8, (view, at, little) => view.getFloat64(at, little)],
};

const CRC32C = Int32Array.from({ length: 256 }, (_, byte) => {
  let value = byte;
  for (let bit = 0; bit < 8; bit++) value = (value >>> 1) ^ (value & 1 ? 0x82f63b78 : 0);
  return value;
});

/** Version 3 has a CRC-32C of the record at byte 28, computed with zeros in its place. */
function checkCrc(record: Uint8Array): void {
  let crc = -1;
  for (let i = 0; i < record.length; i++) crc = CRC32C[(crc ^ (i >> 2 === 7 ? 0 : record[i]!)) & 255]! ^ (crc >>> 8);
  if (~crc !== viewOf(record).getInt32(28, true)) throw new DataError('is damaged: its checksum is wrong');
}

function decodeRecord(
  record: Uint8Array,
  { version, encoding, littleEndian, dataOffset }: RecordHeader,
  into: Float64Array,
): void {
  if (version === 3) checkCrc(record);
  const data = record.subarray(dataOffset);
  if (encoding === 10 || encoding === 11) {
    decodeSteim(data, encoding === 10 ? 1 : 2, littleEndian, into);
    return;
  }
  const [size, read] = plainEncodings[encoding] ?? [];
  if (!size || !read)
    throw new DataError(
      `has encoding ${encoding}; Steim 1 and 2, 16- and 32-bit integers and floats are read. Convert it first.`,
    );
  if (into.length * size > data.length)
    throw new DataError(`claims ${grouped(into.length)} samples, more than it holds`);
  const view = viewOf(data);
  for (let i = 0; i < into.length; i++) into[i] = read(view, i * size, littleEndian);
}

/** `position` is that of the run's first sample in `into`, and may lie before its start. */
function readRun(bytes: Bytes, run: Run, position: number, into: Float64Array): void {
  const size = run.end - run.offset;
  const reader = new RecordReader(bytes.read(run.offset, size, bytesAt(reserve(size), size)));
  for (let at = 0, to = position; at < reader.bytes.length && to < into.length; ) {
    if (!startsRecord(reader.bytes, at)) {
      at += FILLER_BYTES;
      continue;
    }
    try {
      const header = reader.header(at);
      const count = header.id === run.id && holdsSamples(header) ? header.samples : 0;
      const record = reader.bytes.subarray(at, at + header.length);
      if (count > 0 && to >= 0 && to + count <= into.length) {
        decodeRecord(record, header, into.subarray(to, to + count));
      } else if (count > 0 && to + count > 0) {
        const all = scratchFloats(count);
        decodeRecord(record, header, all);
        into.set(all.subarray(Math.max(-to, 0), into.length - to), Math.max(to, 0));
      }
      [at, to] = [at + header.length, to + count];
    } catch (error) {
      throw located(`${run.id}, the record at byte ${grouped(run.offset + at)}`, error);
    }
  }
}

export function traceReader({ runs }: RunTrace, files: readonly Bytes[]): Trace['read'] {
  return (from, into) => {
    let position = -from;
    for (const run of runs) {
      if (position >= into.length) break;
      if (position + run.samples > 0) temporarily(() => readRun(files[run.file]!, run, position, into));
      position += run.samples;
    }
  };
}

function checkGaps(traces: readonly RunTrace[], maxGap: number): void {
  let until: number | undefined;
  for (const { id, start, runs } of traces.toSorted((a, b) => a.start - b.start)) {
    if (until !== undefined && start - until > maxGap * 1e6) {
      throw new DataError([
        `has a gap of ${grouped(Math.round((start - until) / 1e6))} s, from ${isoTime(until)} until ${id} at ${isoTime(start)}; the limit is ${grouped(maxGap)} s.`,
        'A clock may have jumped. Split the file there, or raise the limit with --set read-signal.maxGap=<seconds>.',
      ]);
    }
    until = Math.max(until ?? start, runs.at(-1)!.until);
  }
}

/** The runs are those of one instrument. Its traces go on one clock, each to the nearest sample. */
export function recordingOfRuns(
  runs: readonly Run[],
  files: readonly Bytes[],
  maxGap: number,
  { count }: Noting,
): Recording {
  const joined = joinRuns(runs);
  const [first] = joined;
  if (!first) throw new DataError('holds no samples');
  const other = joined.find(({ sampleRate }) => !isSameRate(sampleRate, first.sampleRate));
  if (other)
    throw new DataError(
      `has ${first.id} at ${first.sampleRate} Hz and ${other.id} at ${other.sampleRate} Hz. Split it by rate.`,
    );
  checkGaps(joined, maxGap);

  const start = joined.reduce((earliest, trace) => Math.min(earliest, trace.start), first.start);
  const ids = [...new Set(joined.map(({ id }) => id))];
  const ends = new Map<string, number>();
  const traces = joined.map((trace): Trace => {
    const place = Math.round(((trace.start - start) * first.sampleRate) / 1e6);
    const end = ends.get(trace.id) ?? place;
    if (place !== end) count(place > end ? 'gaps' : 'overlaps');
    ends.set(trace.id, Math.max(end, place + trace.samples));
    return { channel: ids.indexOf(trace.id), first: place, length: trace.samples, read: traceReader(trace, files) };
  });
  return {
    ...{ length: Math.max(...ends.values()), sampleRate: first.sampleRate, start, skipped: 0, traces },
    ...{ channels: ids.map((id) => id.split('.').at(-1)!), named: true, station: first.id.slice(0, -1) },
    finite: runs.every(({ floats }) => !floats),
  };
}
