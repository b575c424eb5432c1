// From miniSEED's index to a recording whose traces decode their records on demand.
import { DataError, located } from '../../errors.js';
import type { Bytes } from '../../formats/bytes.js';
import { codeOf, instrumentOf, siteOf } from '../../formats/miniseed/channel-codes.js';
import { checkCrc, decodePlain } from '../../formats/miniseed/encodings.js';
import { type RecordHeader, RecordReader, STEIM1, STEIM2 } from '../../formats/miniseed/record.js';
import { holdsSamples, isSameRate, joinRuns, type Run, type RunTrace } from '../../formats/miniseed/runs.js';
import { kernelBytes, reserve, scratchFloats, temporarily } from '../../kernels/memory.js';
import { DECODED, steimDecoder, TOO_FEW_FRAMES } from '../../kernels/steim.js';
import { grouped } from '../../wording.js';
import { isoTime, type Recording, type Trace } from '../signal/recording.js';
import type { Reporter } from '../stage.js';

type Warn = Reporter['warn'];

/** Gives a function that decodes the record at `at` of `records` to `into`, from its element `to`. */
function recordDecoder(records: Uint8Array, warn: Warn) {
  const decode = steimDecoder();
  // A record holds at most two samples for each of its bytes.
  const scratch = reserve(records.length * 8 + 32);
  return (header: RecordHeader, at: number, into: Float64Array, to: number): void => {
    const { id, version, encoding, littleEndian, dataOffset, length, samples } = header;
    if (version === 3) checkCrc(records.subarray(at, at + length));
    if (encoding !== STEIM1 && encoding !== STEIM2 && encoding !== undefined) {
      decodePlain(records.subarray(at + dataOffset, at + length), header, into.subarray(to, to + samples));
      return;
    }
    const frames = records.byteOffset + at + dataOffset;
    const count = (length - dataOffset) >> 6;
    const little = Number(littleEndian);
    const target = into.byteOffset + to * 8;
    const level = encoding === STEIM2 ? 2 : 1;
    const outcome = decode(frames, count, level, little, samples, scratch, target);
    if (outcome === DECODED) return;
    // Where no encoding is stated, libmseed takes Steim 1. The last sample, which the frames repeat, proves the guess.
    if (encoding === undefined) {
      if (decode(frames, count, 2, little, samples, scratch, target) === DECODED) return;
      throw new DataError('has no blockette 1000 to state its encoding, and its data is not Steim 1 or 2');
    }
    if (outcome === TOO_FEW_FRAMES)
      throw new DataError(`has damaged Steim-${level} data: its frames do not hold its samples`);
    warn(
      `${id} has a Steim record that does not end in the sample that it states; it is used as decoded, as ObsPy does`,
    );
  };
}

/** `position` is that of the run's first sample in `into`, and may lie before its start. */
function readRun(bytes: Bytes, run: Run, position: number, into: Float64Array, warn: Warn): void {
  const size = run.end - run.offset;
  const reader = new RecordReader(bytes.read(run.offset, size, kernelBytes(size)));
  const decode = recordDecoder(reader.bytes, warn);
  let at = 0;
  try {
    for (let to = position; at < size && to < into.length; ) {
      const header = reader.header(at);
      if (!header || at + header.length > size) throw new DataError('has changed since the file was indexed');
      const count = header.id === run.id && holdsSamples(header) ? header.samples : 0;
      if (count > 2 * header.length) throw new DataError('has changed since the file was indexed');
      if (count > 0 && to >= 0 && to + count <= into.length) {
        decode(header, at, into, to);
      } else if (count > 0 && to + count > 0) {
        const all = scratchFloats(count);
        decode(header, at, all, 0);
        into.set(all.subarray(Math.max(-to, 0), into.length - to), Math.max(to, 0));
      }
      at += header.length;
      to += count;
    }
  } catch (error) {
    throw located(`${run.id}, the record at byte ${grouped(run.offset + at)}`, error);
  }
}

export function traceReader({ runs }: RunTrace, files: readonly Bytes[], warn: Warn): Trace['read'] {
  return (from, into) => {
    let position = -from;
    for (const run of runs) {
      if (position >= into.length) break;
      const file = files[run.file];
      if (file && position + run.samples > 0) temporarily(() => readRun(file, run, position, into, warn));
      position += run.samples;
    }
  };
}

function checkGaps(traces: readonly RunTrace[], maxGap: number): void {
  let covered: number | undefined;
  for (const { id, start, until } of traces.toSorted((a, b) => a.start - b.start)) {
    if (covered !== undefined && start - covered > maxGap * 1e6) {
      throw new DataError([
        `has a gap of ${grouped(Math.round((start - covered) / 1e6))} s, from ${isoTime(covered)} until ${id} at ${isoTime(start)}; the limit is ${grouped(maxGap)} s.`,
        'A clock may have jumped. Split the file there, or raise the limit with --set read-signal.maxGap=<seconds>.',
      ]);
    }
    covered = Math.max(covered ?? start, until);
  }
}

/** The runs are those of one station. Traces that start at slightly different times are aligned to the nearest sample. */
export function recordingOfRuns(
  runs: readonly Run[],
  files: readonly Bytes[],
  maxGap: number,
  { count, warn }: Reporter,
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
  for (const { warnings = [] } of runs) warnings.forEach(warn);

  const start = joined.reduce((earliest, trace) => Math.min(earliest, trace.start), first.start);
  const ids = [...new Set(joined.map(({ id }) => id))];
  const ends = new Map<string, number>();
  const traces = joined.map((trace): Trace => {
    const place = Math.round(((trace.start - start) * first.sampleRate) / 1e6);
    const end = ends.get(trace.id) ?? place;
    if (codeOf(trace.id) === '' && end - place > trace.samples / 2)
      throw new DataError(
        `has traces of ${trace.id} that cover the same time with an empty channel code, so they cannot be told apart`,
      );
    if (place !== end) count(place > end ? 'gaps' : 'overlaps');
    ends.set(trace.id, Math.max(end, place + trace.samples));
    return {
      channel: ids.indexOf(trace.id),
      first: place,
      length: trace.samples,
      read: traceReader(trace, files, warn),
    };
  });
  const isOneInstrument = ids.every((id) => instrumentOf(id) === instrumentOf(first.id));
  return {
    length: Math.max(...ends.values()),
    sampleRate: first.sampleRate,
    start,
    skipped: 0,
    traces,
    channels: ids.map(codeOf),
    named: true,
    station: isOneInstrument ? instrumentOf(first.id) : siteOf(first.id),
    finite: runs.every(({ floats }) => !floats),
  };
}
