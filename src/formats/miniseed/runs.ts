// An index of a miniSEED file, small enough to keep for any length of file, and its joining into traces.
import { DataError } from '../../errors.js';
import { grouped } from '../../wording.js';
import type { Bytes } from '../bytes.js';
import { MAX_HEADER_BYTES, type RecordHeader, RecordReader, TEXT } from './record.js';

const READ_BYTES = 1 << 18;
const RUN_BYTES = 1 << 17;
/** libmseed's tolerance. */
const SAME_RATE = 1e-4;
/** Version 2 records start at multiples of this. */
const BLOCK = 64;

const FLOAT_ENCODINGS = [4, 5];

/** Records of one channel that follow each other in time, within a short stretch of a file that holds only records. */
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
  /** What was passed over near this run, to be told when its recording is opened. */
  warnings?: string[];
}

/** A channel's samples between two gaps. */
export interface RunTrace {
  id: string;
  start: number;
  until: number;
  sampleRate: number;
  samples: number;
  runs: Run[];
}

/** A data record or a SEED volume's header, which may come after blank records. */
export function isMiniseed(bytes: Bytes): boolean {
  const head = bytes.read(0, Math.min(bytes.size, 4096 + BLOCK));
  if (/^\d{6}V 0\d\d[ \d]{4}/.test(String.fromCharCode(...head.subarray(0, 16)))) return true;
  const reader = new RecordReader(head);
  let at = 0;
  while (at < head.length && reader.startsFiller(at)) at += BLOCK;
  return reader.versionAt(at) !== undefined;
}

export const isSameRate = (a: number, b: number): boolean => Math.abs(1 - a / b) < SAME_RATE;

/** Text records, and those with no rate, are a station's log. */
export const holdsSamples = ({ samples, sampleRate, encoding, dataOffset }: RecordHeader): boolean =>
  samples > 0 && sampleRate > 0 && encoding !== TEXT && dataOffset > 0;

const follows = (before: { until: number; sampleRate: number }, after: { start: number; sampleRate: number }) =>
  isSameRate(before.sampleRate, after.sampleRate) && Math.abs(after.start - before.until) <= 5e5 / before.sampleRate;

/** Calls `visit` with each whole record, in order. Returns a warning for each kind of damage that it stepped over. */
function walkRecords(bytes: Bytes, visit: (header: RecordHeader, offset: number) => void): string[] {
  const buffer = Buffer.allocUnsafe(Math.min(READ_BYTES, bytes.size));
  let base = 0;
  let reader = new RecordReader(new Uint8Array());
  let isControl = false;
  let junk = 0;
  let firstJunk = -1;
  let lastJunk = -1;
  let cutAt: number | undefined;
  for (let offset = 0; offset < bytes.size; ) {
    if (Math.min(offset + MAX_HEADER_BYTES, bytes.size) > base + reader.bytes.length) {
      const length = Math.min(READ_BYTES, bytes.size - offset);
      base = offset;
      reader = new RecordReader(bytes.read(offset, length, buffer.subarray(0, length)));
    }
    const at = offset - base;
    const header = reader.header(at);
    if (header && offset + header.length <= bytes.size) {
      visit(header, offset);
      offset += header.length;
      isControl = false;
      cutAt = undefined;
      continue;
    }
    // A record that runs past the end is the cut last one, unless whole records turn out to follow it.
    if (header) cutAt ??= offset;
    isControl ||= reader.startsControlRecord(at);
    if (!header && (isControl || (lastJunk !== offset && reader.startsFiller(at)))) {
      offset += BLOCK;
      continue;
    }
    // Version 3 records, and those after a record that was cut short, may start at any byte.
    let step = 1;
    while (step < BLOCK && offset + step < bytes.size && !reader.versionAt(at + step)) step++;
    if (firstJunk < 0) firstJunk = offset;
    junk += step;
    offset += step;
    lastJunk = offset;
  }
  const cut = cutAt === undefined ? 0 : bytes.size - cutAt;
  return [
    ...(junk > cut
      ? [
          `has ${grouped(junk - cut)} damaged bytes, the first at byte ${grouped(firstJunk)}; the records around them are read`,
        ]
      : []),
    ...(cutAt === undefined
      ? []
      : [`is truncated in the record at byte ${grouped(cutAt)}; the whole records before it are read`]),
  ];
}

export function indexMiniseed(bytes: Bytes): Run[] {
  const runs: Run[] = [];
  const open = new Map<string, Run>();
  let expected = 0;
  const warnings = walkRecords(bytes, (header, offset) => {
    const { id, start, sampleRate, samples, length, encoding = TEXT } = header;
    if (offset !== expected) open.clear();
    expected = offset + length;
    if (!holdsSamples(header)) return;
    // No encoding packs more than 7 samples in 4 bytes.
    if (samples > 2 * length)
      throw new DataError(
        `the record at byte ${grouped(offset)} claims ${grouped(samples)} samples, more than it can hold`,
      );
    let run = open.get(id);
    if (!run || !follows(run, header) || offset - run.offset >= RUN_BYTES) {
      run = { file: 0, id, offset, end: offset, start, until: start, sampleRate, samples: 0, floats: false };
      open.set(id, run);
      runs.push(run);
    }
    run.end = offset + length;
    run.until = start + (samples * 1e6) / sampleRate;
    run.samples += samples;
    run.floats ||= FLOAT_ENCODINGS.includes(encoding);
  });
  if (warnings.length === 0) return runs;
  if (runs.length === 0) throw new DataError('is truncated or damaged, and holds no whole record');
  for (const last of new Map(runs.map((run) => [run.id, run])).values()) last.warnings = warnings;
  return runs;
}

const byChannelAndTime = (a: Run, b: Run) => Number(a.id > b.id) - Number(a.id < b.id) || a.start - b.start;

/** Joins runs that meet within half a sample, whatever their order in the files. By channel, then by time. */
export function joinRuns(runs: readonly Run[]): RunTrace[] {
  const traces: RunTrace[] = [];
  let open: { trace: RunTrace; last: Run }[] = [];
  for (const run of runs.toSorted(byChannelAndTime)) {
    const { id, start, until, sampleRate, samples } = run;
    open = open.filter(({ last }) => last.id === id && last.until + 1e6 / sampleRate > start);
    let joined = open.find(({ last }) => follows(last, run));
    if (!joined) {
      joined = { trace: { id, start, until, sampleRate, samples: 0, runs: [] }, last: run };
      traces.push(joined.trace);
      open.push(joined);
    }
    joined.last = run;
    joined.trace.runs.push(run);
    joined.trace.samples += samples;
    joined.trace.until = until;
  }
  return traces;
}
