import { readdirSync } from 'node:fs';
import { dirname, posix } from 'node:path';
import { DataError, within } from '../../../errors.js';
import { type Bytes, withFile } from '../../../formats/bytes.js';
import {
  type Edf,
  type EdfAnnotation,
  type EdfSignal,
  edfSamples,
  edfStartSeconds,
  isEdf,
  readEdfHeader,
  readEdfNotes,
} from '../../../formats/edf.js';
import { isHidden } from '../../../formats/folder.js';
import { groupBy, itemAt } from '../../../lists.js';
import { beside, pathOf, type Source } from '../../../sources/source.js';
import { figure, grouped, some } from '../../../wording.js';
import { ownRate, recordingOfArray } from '../array-recording.js';
import { pairHypnograms } from '../hypnograms.js';
import { converted, signalsNamed } from '../named-signals.js';
import type { Peek, ReadContext } from '../reader.js';
import { checkGap, recordingWithGaps, type StoredStretch } from '../stretches.js';
import { type SignalDescription, signalRows, tallyOf, tallyRows } from './description.js';
import type { DataFormat, SignalChoice } from './format.js';

export interface EdfDescription {
  kind: 'edf';
  variant: string;
  started: string;
  signals: SignalDescription[];
  annotations: Record<string, number>;
}

const namesOf = (signals: readonly EdfSignal[]) => signals.map(({ name }) => name);

/** A recording has one rate. It is that of the signals asked for, else the highest. */
function chooseSignals(
  { signals }: Edf,
  { columns }: SignalChoice,
  { wantedChannels = [], warn }: ReadContext,
): { signals: [EdfSignal, ...EdfSignal[]]; slower: EdfSignal[] } {
  const wanted = signals.filter(({ name }) =>
    wantedChannels.some((channel) => channel.toLowerCase() === name.toLowerCase()),
  );
  const asked = columns ? signalsNamed(signals, columns) : wanted;
  const rate = asked[0]?.sampleRate ?? Math.max(...signals.map(({ sampleRate }) => sampleRate));
  const other = asked.find(({ sampleRate }) => sampleRate !== rate);
  if (other)
    throw new DataError(
      `has ${asked[0]?.name} at ${rate} Hz and ${other.name} at ${other.sampleRate} Hz. Choose signals of one rate.`,
    );
  const chosen = asked.length > 0 ? asked : signals.filter(({ sampleRate }) => sampleRate === rate);
  const [first, ...rest] = chosen;
  if (!first || !Number.isFinite(rate)) throw new DataError('holds annotations and no signal. Give it to --labels.');
  const unusable = chosen.find(({ gain, shift }) => !Number.isFinite(gain + shift));
  if (unusable)
    throw new DataError(
      `has a damaged EDF header: the range of ${unusable.name} is empty. Leave it out with --set read-signal.columns=...`,
    );
  const slower = asked.length > 0 ? [] : signals.filter((signal) => !chosen.includes(signal));
  if (slower.length > 0)
    warn(
      `its signals ${some(namesOf(slower), 6)} are slower than ${figure(rate)} Hz and are left out; --set read-signal.columns chooses`,
    );
  return { signals: [first, ...rest], slower };
}

/** The stretches of records that follow each other without a gap. */
function stretchesOf(bytes: Bytes, edf: Edf, { perRecord, sampleRate }: EdfSignal, maxGap: number): StoredStretch[] {
  if (!edf.variant.endsWith('D') || edf.notes.length === 0)
    return [{ stored: 0, first: 0, length: edf.records * perRecord }];
  const stretches: StoredStretch[] = [];
  const { starts } = readEdfNotes(bytes, edf);
  for (const [record, start] of starts.entries()) {
    const last = stretches.at(-1);
    const first = Math.round((start - itemAt(starts, 0)) * sampleRate);
    const gap = last ? first - last.first - last.length : 0;
    if (gap < -1)
      throw new DataError(`is damaged: its record ${grouped(record + 1)} starts before the one before it ends`);
    if (gap > 0) checkGap(gap / sampleRate, maxGap, `before its record ${grouped(record + 1)}`);
    if (last && gap <= 0) last.length += perRecord;
    else stretches.push({ stored: record * perRecord, first, length: perRecord });
  }
  return stretches;
}

/** The EDF files in the folder of these ones. On a disk that includes those that the input or --select left out. */
function withSiblings(files: readonly Source[]): Source[] {
  const first = itemAt(files, 0);
  if (first.member || first.content) return [...files];
  const given = new Set(files.map(({ name }) => posix.basename(name)));
  const others = readdirSync(dirname(pathOf(first))).filter(
    (name) => /\.[eb]df$/i.test(name) && !given.has(name) && !isHidden(name),
  );
  return [...files, ...others.sort().flatMap((name) => beside(first, name) ?? [])];
}

/** A file of annotations alone is no source. It becomes one of the files of the recording that it is for. */
function groupNights(files: readonly Source[], peek: Peek): Map<Source, Source[]> {
  const sources = new Map<Source, Source[]>();
  const given = new Set(files);
  const recognised = files.filter((file) => peek(file, isEdf));
  for (const inFolder of groupBy(recognised, ({ root, name }) => `${root}/${posix.dirname(name)}`).values()) {
    const described = withSiblings(inFolder).flatMap((file) => {
      const header = peek(file, readEdfHeader);
      return header ? { file, name: file.name, started: header.started, hasSignals: header.signals.length > 0 } : [];
    });
    for (const { file, hasSignals } of described) if (!hasSignals && files.length > 1) sources.set(file, []);
    for (const [{ file }, hypnograms] of pairHypnograms(described)) {
      if (given.has(file) && hypnograms.length > 0)
        sources.set(file, [{ ...file, files: [file, ...hypnograms.map((each) => each.file)] }]);
    }
  }
  return sources;
}

/** Another file's annotations, moved to the recording's clock. They must meet its first `seconds`. */
function annotationsFor(recording: Edf, seconds: number, bytes: Bytes): EdfAnnotation[] {
  const header = readEdfHeader(bytes);
  const delay = edfStartSeconds(header) - edfStartSeconds(recording);
  const moved = readEdfNotes(bytes, header).annotations.map((each) => ({ ...each, onset: each.onset + delay }));
  if (moved.some(({ onset, duration = 0 }) => onset < seconds && onset + duration >= 0)) return moved;
  throw new DataError(
    `has no annotation within the recording's time: it starts at ${header.started}, and the recording at ${recording.started}.`,
  );
}

export const edf: DataFormat<EdfDescription> = {
  name: 'edf',
  title: 'EDF',
  extensions: ['.edf', '.bdf'],
  recognises: isEdf,
  group: (files, _, peek) => groupNights(files, peek),
  async openRecording({ bytes }, choice, context) {
    const header = readEdfHeader(bytes);
    const { signals, slower } = chooseSignals(header, choice, context);
    const [first] = signals;
    const rate = ownRate(first.sampleRate, choice.sampleRate, context.warn);
    const stored = recordingOfArray(edfSamples(bytes, header, signals, first.perRecord), 1, namesOf(signals), rate);
    const stretches = stretchesOf(bytes, header, first, choice.maxGap);
    context.count('gaps', (stretches.length - 1) * signals.length);
    const traces = stored.traces.map((trace) => {
      const { gain, shift } = itemAt(signals, trace.channel);
      return choice.pcm === 'raw'
        ? trace
        : { ...trace, read: converted(trace.read, (value) => gain * (shift + value)) };
    });
    return {
      recording: recordingWithGaps({ ...stored, traces }, stretches),
      units: signals.map(({ unit }) => unit),
      otherRates: [...groupBy(slower, ({ sampleRate }) => sampleRate).values()].map(namesOf),
    };
  },
  async annotations({ source, bytes }, path, choice, context) {
    const header = readEdfHeader(bytes);
    const [{ sampleRate }] = chooseSignals(header, choice, context).signals;
    const { starts, annotations: own } = readEdfNotes(bytes, header);
    const end = (starts.at(-1) ?? (header.records - 1) * header.recordSeconds) + header.recordSeconds;
    const read = (file: Bytes) => annotationsFor(header, end, file);
    const [, hypnogram, another] = source.files ?? [];
    if (!path && hypnogram && another)
      throw new DataError(
        `could be labelled by ${hypnogram.name} or by ${another.name}. Give one of them to --labels.`,
      );
    if (!path && !hypnogram && header.notes.length === 0)
      throw new DataError(
        'holds no annotations, and no file of them beside it has its name. Give that file to --labels, or name it as night-Hypnogram.edf is named after night.edf.',
      );
    const paired = hypnogram && !path ? within(hypnogram.name, () => read(context.files.bytes(hypnogram))) : [];
    const found = path ? within(path, () => withFile(path, read)) : [...own, ...paired];
    const [origin = 0] = starts;
    const events = found.map(({ onset, ...rest }) => ({ ...rest, sample: Math.round((onset - origin) * sampleRate) }));
    // An export may repeat the recording's own annotations in the second file.
    const distinct = new Map(events.map((event) => [JSON.stringify(event), event]));
    return { kind: 'events', events: [...distinct.values()], annotations: true };
  },
  async describe({ bytes }) {
    const header = readEdfHeader(bytes);
    const { variant, started, records } = header;
    const signals = header.signals.map(({ name, unit, sampleRate, perRecord }) => ({
      name,
      unit,
      sampleRate,
      samples: records * perRecord,
    }));
    return { kind: 'edf', variant, started, signals, annotations: tallyOf(readEdfNotes(bytes, header).annotations) };
  },
  rows: ({ variant, started, signals, annotations }) => [
    [variant, '', `started ${started}`],
    ...signalRows(signals),
    ...tallyRows(annotations),
  ],
};
