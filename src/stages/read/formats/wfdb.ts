import { posix } from 'node:path';
import { DataError, within } from '../../../errors.js';
import type { Bytes } from '../../../formats/bytes.js';
import { stemOf } from '../../../formats/file-name.js';
import type { StoredArray } from '../../../formats/stored-array.js';
import { readWfdbHeader, type WfdbHeader, type WfdbSignal, wfdbSamples } from '../../../formats/wfdb.js';
import { readWfdbAnnotations, wfdbEvents } from '../../../formats/wfdb-annotations.js';
import { groupBy, itemAt } from '../../../lists.js';
import { beside, type Source } from '../../../sources/source.js';
import { toNumbers } from '../../../tensor/dtype.js';
import { ownRate, recordingOfArray } from '../array-recording.js';
import { converted, signalsNamed } from '../named-signals.js';
import type { ReadContext } from '../reader.js';
import { type SignalDescription, signalRows, tallyOf, tallyRows } from './description.js';
import type { DataFormat } from './format.js';

const VALUES_PER_READ = 1 << 18;

interface SignalFile {
  signals: WfdbSignal[];
  bytes: Bytes;
  array: StoredArray;
}

/** A header may name only the files in its own folder. */
const fileBeside = (header: Source, name: string) =>
  /[\\/]/.test(name) ? undefined : beside(header.files?.[0] ?? header, name);

const withExtension = ({ name }: Source, extension: string) => `${stemOf(posix.basename(name))}.${extension}`;

function openFiles(source: Source, { signals, length }: WfdbHeader, { files }: ReadContext): SignalFile[] {
  return [...groupBy(signals, ({ file }) => file)].map(([name, own]) => {
    const file = fileBeside(source, name);
    if (!file) throw new DataError(`names the file ${name}, which is not beside it`);
    const bytes = files.bytes(file);
    return { signals: own, bytes, array: wfdbSamples(bytes, own, length) };
  });
}

function checkSums({ signals, array }: SignalFile): void {
  if (signals.every(({ checksum }) => checksum === undefined)) return;
  const length = itemAt(array.shape, 0);
  const width = signals.length;
  const rowsPerRead = Math.ceil(VALUES_PER_READ / width);
  const sums = new Uint16Array(width);
  for (let from = 0; from < length; from += rowsPerRead) {
    const values = toNumbers(array.slab(0, from, Math.min(from + rowsPerRead, length)), array.dtype);
    for (const [signal, before] of sums.entries()) {
      let sum = before;
      for (let at = signal; at < values.length; at += width) sum = (sum + Number(values[at])) | 0;
      sums[signal] = sum;
    }
  }
  const wrong = signals.find(({ checksum }, signal) => checksum !== undefined && checksum !== sums[signal]);
  if (wrong)
    throw new DataError([
      `${wrong.file} is damaged: the samples of ${wrong.name} do not have the checksum that the header states.`,
      'If the file was changed on purpose, write 0 for the checksum.',
    ]);
}

export const wfdb: DataFormat<{ kind: 'wfdb'; signals: SignalDescription[]; annotations?: Record<string, number> }> = {
  name: 'wfdb',
  title: 'WFDB',
  extensions: ['.hea'],
  mainFileOf: (part) => (/\.(dat|atr)$/i.test(part.name) ? fileBeside(part, withExtension(part, 'hea')) : undefined),
  // With its files listed, a source is made again when its samples change.
  group(files, _, peek) {
    const headers = files.filter(({ name }) => /\.hea$/i.test(name));
    const dataOf = (header: Source) => new Set(peek(header, readWfdbHeader)?.signals.map(({ file }) => file));
    return new Map(
      headers.map((header) => [
        header,
        [{ ...header, files: [header, ...[...dataOf(header)].flatMap((name) => fileBeside(header, name) ?? [])] }],
      ]),
    );
  },
  async openRecording({ source, bytes }, { columns, sampleRate, pcm }, context) {
    const header = readWfdbHeader(bytes);
    const files = openFiles(source, header, context);
    const [first] = files;
    if (!first) throw new DataError('describes no signal');
    const check = () => {
      files.forEach(checkSums);
      return [];
    };
    await context.spool(check, first.bytes.size, first.bytes);

    const stored = files.flatMap(({ signals, array }) =>
      recordingOfArray(array, 0, undefined, undefined).traces.map(({ channel, length, read }) => ({
        ...itemAt(signals, channel),
        length,
        read,
      })),
    );
    const chosen = columns ? signalsNamed(stored, columns) : stored;
    const length = Math.min(...chosen.map(({ length }) => length));
    const traces = chosen.map(({ read, missing, baseline, gain }, channel) => ({
      channel,
      first: 0,
      length,
      read: converted(read, (value) => {
        if (value === missing) return Number.NaN;
        return pcm === 'raw' ? value : (value - baseline) / gain;
      }),
    }));
    const rate = ownRate(header.sampleRate, sampleRate, context.warn);
    const channels = chosen.map(({ name }) => name);
    const recording = { length, sampleRate: rate, skipped: 0, channels, named: true, finite: false, traces };
    return { recording, units: chosen.map(({ unit }) => unit) };
  },
  async annotations({ source }, which = 'atr', _, { files }) {
    const rhythms = which === 'rhythms';
    const name = withExtension(source, rhythms ? 'atr' : which);
    const file = fileBeside(source, name);
    if (!file)
      throw new DataError(
        `has no ${name} beside it. For another annotator, give --labels annotations:qrs or the like.`,
      );
    const bytes = files.bytes(file);
    const events = within(name, () => wfdbEvents(bytes.read(0, bytes.size), rhythms));
    return { kind: 'events', events, annotations: true };
  },
  async describe({ source, bytes }, context) {
    const header = readWfdbHeader(bytes);
    const files = openFiles(source, header, context);
    files.forEach(checkSums);
    const signals = files.flatMap(({ signals, array }) =>
      signals.map(({ name, unit }) => ({ name, unit, sampleRate: header.sampleRate, samples: itemAt(array.shape, 0) })),
    );
    const file = fileBeside(source, withExtension(source, 'atr'));
    if (!file) return { kind: 'wfdb', signals };
    const marks = context.files.bytes(file);
    return {
      kind: 'wfdb',
      signals,
      annotations: tallyOf(within(file.name, () => readWfdbAnnotations(marks.read(0, marks.size)))),
    };
  },
  rows: ({ signals, annotations }) => [...signalRows(signals), ...tallyRows(annotations)],
};
