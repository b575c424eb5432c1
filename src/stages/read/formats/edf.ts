import { DataError, within } from '../../../errors.js';
import { type Bytes, withFile } from '../../../formats/bytes.js';
import { type Edf, type EdfSignal, edfSamples, isEdf, readEdfHeader, readEdfNotes } from '../../../formats/edf.js';
import { itemAt } from '../../../lists.js';
import { figure, grouped, some } from '../../../wording.js';
import { ownRate, recordingOfArray } from '../array-recording.js';
import { converted, signalsNamed } from '../named-signals.js';
import type { ReadContext } from '../reader.js';
import { type SignalDescription, signalRows, tallyOf, tallyRows } from './description.js';
import type { DataFormat, SignalChoice } from './format.js';

export interface EdfDescription {
  kind: 'edf';
  variant: string;
  started: string;
  signals: SignalDescription[];
  annotations: Record<string, number>;
}

/** A recording has one rate. It is that of the signals asked for, else the highest. */
function chooseSignals(
  { signals }: Edf,
  { columns }: SignalChoice,
  { wantedChannels = [], warn }: ReadContext,
): [EdfSignal, ...EdfSignal[]] {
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
  const slower = asked.length > 0 ? [] : signals.filter((signal) => !chosen.includes(signal)).map(({ name }) => name);
  if (slower.length > 0)
    warn(
      `its signals ${some(slower, 6)} are slower than ${figure(rate)} Hz and are left out; --set read-signal.columns chooses`,
    );
  return [first, ...rest];
}

/** The stretches of records that follow each other without a gap. `stored` and `first` are their places in the file and in time. */
function stretchesOf(bytes: Bytes, edf: Edf, { perRecord, sampleRate }: EdfSignal, maxGap: number) {
  if (!edf.variant.endsWith('D') || edf.notes.length === 0)
    return [{ stored: 0, first: 0, length: edf.records * perRecord }];
  const stretches: { stored: number; first: number; length: number }[] = [];
  for (const [record, start] of readEdfNotes(bytes, edf).starts.entries()) {
    const [last, first] = [stretches.at(-1), Math.round(start * sampleRate)];
    const gap = last ? first - last.first - last.length : 0;
    if (gap < -1)
      throw new DataError(`is damaged: its record ${grouped(record + 1)} starts before the one before it ends`);
    if (gap > maxGap * sampleRate)
      throw new DataError(
        `has a gap of ${grouped(Math.round(gap / sampleRate))} s; the limit is ${grouped(maxGap)} s. Raise it with --set read-signal.maxGap=<seconds>.`,
      );
    if (last && gap <= 0) last.length += perRecord;
    else stretches.push({ stored: record * perRecord, first, length: perRecord });
  }
  return stretches;
}

export const edf: DataFormat<EdfDescription> = {
  name: 'edf',
  title: 'EDF',
  extensions: ['.edf', '.bdf'],
  recognises: isEdf,
  // Sleep-EDF and others keep a night's stages in a file of their own beside its signals.
  group: (files, _, peek) =>
    new Map(
      files
        .filter((file) => files.length > 1 && peek(file, readEdfHeader)?.signals.length === 0)
        .map((file) => [file, []]),
    ),
  async openRecording({ bytes }, choice, context) {
    const header = readEdfHeader(bytes);
    const signals = chooseSignals(header, choice, context);
    const [first] = signals;
    const rate = ownRate(first.sampleRate, choice.sampleRate, context.warn);
    const stored = recordingOfArray(
      edfSamples(bytes, header, signals, first.perRecord),
      1,
      signals.map(({ name }) => name),
      rate,
    );
    const stretches = stretchesOf(bytes, header, first, choice.maxGap);
    context.count('gaps', (stretches.length - 1) * signals.length);
    const traces = stored.traces.flatMap(({ channel, read: readStored }) => {
      const { gain, shift } = itemAt(signals, channel);
      const read = choice.pcm === 'raw' ? readStored : converted(readStored, (value) => gain * (shift + value));
      return stretches.map(({ stored, first, length }) => ({
        channel,
        first,
        length,
        read: (from: number, into: Float64Array) => read(stored + from, into),
      }));
    });
    const last = itemAt(stretches, -1);
    return { recording: { ...stored, traces, length: last.first + last.length } };
  },
  async annotations({ bytes }, path, choice, context) {
    const [{ sampleRate }] = chooseSignals(readEdfHeader(bytes), choice, context);
    const annotationsOf = (file: Bytes) => readEdfNotes(file, readEdfHeader(file)).annotations;
    const found = path ? within(path, () => withFile(path, annotationsOf)) : annotationsOf(bytes);
    const events = found.map(({ onset, ...rest }) => ({ ...rest, sample: Math.round(onset * sampleRate) }));
    return { kind: 'events', events, annotations: true };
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
