import * as z from 'zod';
import { DataError, UsageError } from '../../errors.js';
import type { Bytes } from '../../formats/bytes.js';
import { indexMiniseed, isMiniseed, type Run } from '../../formats/miniseed/runs.js';
import { chooseMember, listNpz, openMember } from '../../formats/npz.js';
import { openNumberTable } from '../../formats/number-table.js';
import { npyArray, type StoredArray } from '../../formats/stored-array.js';
import { openWav } from '../../formats/wav.js';
import type { Source } from '../../sources/source.js';
import { isFloat, type NumberArray, toNumbers } from '../../tensor/dtype.js';
import { formatShape } from '../../tensor/tensor.js';
import type { Recording } from '../signal/recording.js';
import type { ReadContext, SignalReader } from '../stage.js';
import { axesNamed } from '../value/layout.js';
import { type Container, claimedContainer, containerOf, containerOptions, containers, nameList } from './file-kinds.js';
import { recordingOfRuns } from './from-miniseed.js';
import { groupStations } from './stations.js';

const MAX_CHANNELS = 4096;
/** How much longer than the other an axis must be to be taken for time. */
const CLEARLY_LONGER = 4;
/** Enough for a unit of work. */
const VALUES_A_READ = 1 << 21;

const options = z.strictObject({
  ...containerOptions,
  axes: nameList
    .optional()
    .describe(
      "An array's axes (`--input-axes`): time,channel or channel,time. By default the much longer one is time.",
    ),
  sampleRate: z.number().positive().optional().describe('In Hz, for arrays and tables, which do not state one.'),
  channels: nameList.optional().describe('Names for the channels of a file that has none, in its order.'),
  match: z
    .string()
    .optional()
    .describe('Takes only the miniSEED channels whose id ends so, such as `HH?` or `COLA.*.LH?`.'),
  maxGap: z.number().min(0).default(86400).describe('The longest gap that is filled, in seconds.'),
  pcm: z
    .enum(['scaled', 'raw'])
    .default('scaled')
    .describe("A WAV file's integers: scaled to ±1, as soundfile reads them, or as they are."),
  formats: z.array(z.enum(containers)).optional().describe('What to take from a folder. By default, all.'),
});
type Options = z.output<typeof options>;

function timeAxisOf(shape: readonly number[], stated: string[] | undefined): number {
  const refuse = (why: string) => new UsageError(`is ${formatShape(shape)}, ${why}`);
  if (stated) {
    const axes = axesNamed(stated, ['time']);
    if (axes.includes('sample')) throw refuse('and a stack of samples is for the pipeline array, not for a signal.');
    if (axes.length !== shape.length || !axes.includes('time'))
      throw refuse(`so --input-axes needs ${shape.length} names, one of them time.`);
    return axes.indexOf('time');
  }
  const [longest = 1, second = 1, third = 1] = shape.toSorted((a, b) => b - a);
  if (third > 1)
    throw refuse('and a signal has only time and channels. To split a stack of samples, use the pipeline array.');
  if (second > 1 && longest < CLEARLY_LONGER * second)
    throw refuse('so either axis could be time. Give --input-axes time,channel or --input-axes channel,time.');
  return shape.indexOf(longest);
}

function gather(values: NumberArray, first: number, stride: number, scale: number, into: Float64Array): void {
  for (let i = 0, at = first, end = into.length; i < end; i++, at += stride) into[i] = values[at]! * scale;
}

function recordingOfArray(
  array: StoredArray,
  timeAxis: number,
  names: readonly string[] | undefined,
  sampleRate: number | undefined,
  scale = 1,
): Recording {
  const { shape, dtype } = array;
  const length = shape[timeAxis]!;
  const others = shape.filter((count, axis) => axis !== timeAxis && count !== 1);
  const count = others[0] ?? 1;
  if (length * count === 0) throw new DataError('holds no samples');
  if (others.length > 1 || count > MAX_CHANNELS)
    throw new DataError(
      `is ${formatShape(shape)}; a signal has one axis of up to ${MAX_CHANNELS} channels beside time`,
    );
  if (names && names.length !== count) {
    throw new DataError(
      `has ${count} channel(s), and read-signal names ${names.join(', ')}. Name them with --set read-signal.channels=...`,
    );
  }
  const interleaved = shape.slice(timeAxis + 1).includes(count);
  const step = Math.ceil(VALUES_A_READ / count);
  // Channels are asked for one after another over the same stretch, so the last short read is kept.
  let last = { from: -1, to: -1, values: toNumbers(new Uint8Array(), 'uint8') };
  const traces = Array.from({ length: count }, (_, channel) => ({
    channel,
    first: 0,
    length,
    read(start: number, into: Float64Array) {
      for (let done = 0; done < into.length; done += step) {
        const [from, to] = [start + done, start + Math.min(done + step, into.length)];
        if (last.from !== from || last.to !== to)
          last = { from, to, values: toNumbers(array.slab(timeAxis, from, to), dtype) };
        const { values } = last;
        const [first, stride] = interleaved ? [channel, count] : [channel * (to - from), 1];
        gather(values, first, stride, scale, into.subarray(done, done + to - from));
      }
    },
  }));
  const channels = names ?? traces.map(({ channel }) => String(channel));
  return { length, sampleRate, skipped: 0, channels, named: names !== undefined, finite: !isFloat(dtype), traces };
}

async function openSampled(
  container: Container,
  bytes: Bytes,
  options: Options,
  { spool, warn }: ReadContext,
): Promise<Recording> {
  const { key, columns, decimal, axes, channels, sampleRate } = options;
  if (container === 'wav') {
    const wav = await openWav(bytes);
    if (sampleRate && sampleRate !== wav.sampleRate)
      warn(`states its own rate, ${wav.sampleRate} Hz, which counts in place of read-signal.sampleRate`);
    return recordingOfArray(wav.array, 0, channels, wav.sampleRate, options.pcm === 'scaled' ? wav.scale : 1);
  }
  if (container === 'csv') {
    const table = openNumberTable(bytes, decimal, warn);
    const chosen = columns?.map(table.columnOf) ?? table.valueColumns();
    const left = columns ? [] : table.names.filter((_, column) => !chosen.includes(column));
    if (left.length > 0)
      warn(
        `the column ${left.map((name) => `"${name}"`).join(' and ')} is taken for a clock and left out; --set read-signal.columns chooses`,
      );
    return recordingOfArray(
      await table.read(chosen, spool),
      0,
      table.named ? chosen.map((column) => table.names[column]!) : channels,
      sampleRate,
    );
  }
  const array = npyArray(
    container === 'npz' ? await openMember(await chooseMember(await listNpz(bytes), key), spool) : bytes,
  );
  return recordingOfArray(array, timeAxisOf(array.shape, axes), channels, sampleRate);
}

function matching(runs: Run[], match: string | undefined): Run[] {
  if (match === undefined) return runs;
  const pattern = new RegExp(
    `${match
      .replace(/[^\w?*]/g, '\\$&')
      .replaceAll('?', '.')
      .replaceAll('*', '.*')}$`,
    'i',
  );
  return runs.filter(({ id }) => pattern.test(id));
}

export const readSignal: SignalReader<Options> = {
  name: 'read-signal',
  summary: 'Reads a recording of any length: miniSEED, npy, npz, WAV or CSV.',
  options,
  reads: 'signal',
  accepts(name, { formats = containers }, peek) {
    // An archive's files are named for their day, and have no extension of their own.
    const container = claimedContainer(name) ?? (peek(isMiniseed) ? 'miniseed' : undefined);
    return container !== undefined && formats.includes(container);
  },
  group(files, { match }, peek) {
    const indexed = new Map<Source, Run[]>();
    for (const file of files) {
      if ((claimedContainer(file.name) ?? 'miniseed') !== 'miniseed') continue;
      // A file that cannot be indexed stays a source of its own, and fails as one.
      const runs = peek(file, (bytes) => indexMiniseed(bytes));
      if (runs?.length) indexed.set(file, matching(runs, match));
    }
    const recordings = groupStations(indexed);
    return files.flatMap((file) => recordings.get(file) ?? file);
  },
  describe: () => ({ dtype: 'float64', shape: [null, null], axes: ['channel', 'time'], continuous: true }),
  async probe(source, options, context) {
    const { channels, named, sampleRate, start } = await this.open(source, options, context);
    const assumed = start === undefined && options.channels && channels === options.channels;
    return {
      spec: {
        ...this.describe(options),
        shape: [channels.length, null],
        sampleRate,
        channels: named ? channels : undefined,
      },
      assumption: assumed
        ? `The files are taken for ${channels.join(', ')}${sampleRate ? ` at ${sampleRate} Hz` : ''}; read-signal.channels and read-signal.sampleRate say otherwise.`
        : undefined,
    };
  },
  async open(source, options, context) {
    const files = (source.files ?? [source]).map((file) => context.files.bytes(file));
    const container = source.runs ? 'miniseed' : containerOf(source.name, files[0]!);
    if (container !== 'miniseed') return openSampled(container, files[0]!, options, context);
    const runs = source.runs ?? matching(indexMiniseed(files[0]!), options.match);
    const instruments = [...new Set(runs.map(({ id }) => id.slice(0, -1)))];
    if (instruments.length > 1)
      throw new DataError(
        `holds the instruments ${instruments.join(', ')}. Choose one with --set read-signal.match=...`,
      );
    return recordingOfRuns(runs, files, options.maxGap, context);
  },
};
