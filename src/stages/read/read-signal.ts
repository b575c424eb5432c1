import * as z from 'zod';
import { DataError, UsageError } from '../../errors.js';
import { spoolHead } from '../../formats/spool.js';
import type { StoredLabels } from '../../formats/written-labels.js';
import { zip } from '../../lists.js';
import type { Source } from '../../sources/source.js';
import { formatShape } from '../../tensor/tensor.js';
import { grouped } from '../../wording.js';
import type { Marks } from '../signal/recording.js';
import { axesNamed } from '../value/layout.js';
import { ownRate, recordingOfArray } from './array-recording.js';
import { groupFiles, openFile, takenFormat } from './data-files.js';
import type { OpenedRecording, SignalChoice } from './formats/format.js';
import { dataFormats } from './formats/index.js';
import { labelPlaceOf } from './label-places.js';
import { fileOptions, nameList } from './options.js';
import type { ReadContext, SignalReader } from './reader.js';
import { type ChannelUnit, checkSameUnits, inUnits } from './units.js';

/** How much longer than the other an axis must be to be taken for time. */
const CLEARLY_LONGER = 4;
const LABELS_PER_READ = 1 << 16;

const signalFormats = dataFormats.filter(({ holdsSamples }) => !holdsSamples);

const options = z.strictObject({
  ...fileOptions,
  axes: nameList
    .optional()
    .describe(
      "An array's axes (`--input-axes`): time,channel or channel,time. By default the much longer one is time.",
    ),
  sampleRate: z
    .number()
    .positive()
    .optional()
    .describe("In Hz, for arrays and tables, which do not state one. By default, that of a table's clock."),
  channels: nameList.optional().describe('Names for the channels of a file that has none, in its order.'),
  labels: z.coerce
    .string()
    .optional()
    .describe('Where a recording keeps a label for each row (`--labels`): `column:activity`, or `key:y`.'),
  match: z
    .string()
    .optional()
    .describe('Takes only the miniSEED channels whose id ends so, such as `HH?` or `COLA.*.LH?`.'),
  maxGap: z.number().min(0).default(86400).describe('The longest gap that is filled, in seconds.'),
  clock: z
    .enum(['none', 'gaps', 'rate'])
    .optional()
    .describe(
      "What a table's clock decides. With `gaps`, the default, a jump is a gap. With `rate`, its rate also counts before `sampleRate`. With `none`, the rows are evenly spaced.",
    ),
  units: nameList
    .optional()
    .describe(
      'Converts the channels that state their unit, such as to `mV` or `m/s2`. Give one unit for each quantity.',
    ),
  firstUnits: z
    .array(z.strictObject({ channel: z.string(), unit: z.string() }))
    .optional()
    .describe("The first source's units, which the planner fills in. A source in other units is refused."),
  pcm: z
    .enum(['scaled', 'raw'])
    .default('scaled')
    .describe(
      'Stored integers: scaled (audio to ±1, as soundfile reads it; EDF and WFDB to their units), or as they are.',
    ),
  formats: z
    .array(z.enum(signalFormats.map(({ name }) => name)))
    .optional()
    .describe('What to take from a folder. By default, all.'),
});
type Options = z.output<typeof options>;

const ANNOTATIONS = /^annotations(?::(.+))?$/;

const choiceOf = ({ labels, ...rest }: Options): SignalChoice => ({
  ...rest,
  labels: ANNOTATIONS.test(labels ?? '') ? undefined : labelPlaceOf(labels),
});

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

async function openRecording(
  source: Source,
  options: Options,
  context: ReadContext,
  skipValues = false,
): Promise<OpenedRecording> {
  const { format, file } = await openFile(source, context);
  const choice = { ...choiceOf(options), skipValues };
  if (format.openRecording) {
    const opened = await format.openRecording(file, choice, context);
    if (choice.labels && !opened.labels)
      throw new DataError(
        `is a ${format.title} recording, which has no ${choice.labels.kind ?? 'column'} "${choice.labels.name}" of labels`,
      );
    return opened;
  }
  if (!format.openArray) throw new DataError(`is a ${format.title} file, which holds no recording`);
  const { array, labels, timeAxis, about = {} } = await format.openArray(file, choice, context);
  const { sampleRate, channels = options.channels, start, station } = about;
  const rate = sampleRate ? ownRate(sampleRate, options.sampleRate, context.warn) : options.sampleRate;
  const recording = recordingOfArray(array, timeAxis ?? timeAxisOf(array.shape, options.axes), channels, rate);
  // A start is of no use without the rate that leads on from it.
  return { recording: { ...recording, start: rate ? start : undefined, station }, labels };
}

/** A single label stands for every row. A one-hot row stands for its index. */
function rowLabelsOf({ count, read }: StoredLabels, rows: number): Required<Marks>['rowLabels'] {
  if (count !== rows && count !== 1) throw new DataError(`has ${grouped(rows)} rows and ${grouped(count)} labels`);
  const classesOf = (from: number, to: number) =>
    read(from, to).map((label) => {
      if (typeof label !== 'object') return label;
      const hot = label.indexOf(1);
      if (label.every((value, i) => value === Number(i === hot))) return hot < 0 ? Number.NaN : hot;
      throw new DataError(
        `has the labels ${label.slice(0, 8).join(', ')} for one row, where a class or a one-hot row is needed`,
      );
    });
  return count === 1 ? (from, to) => new Array(to - from).fill(classesOf(0, 1)[0]) : classesOf;
}

/** Stored integers have no unit. */
function channelUnitsOf({ recording, units = [] }: OpenedRecording, { pcm }: Options): ChannelUnit[] {
  return pcm === 'raw' ? [] : zip(units, recording.channels).map(([unit, channel]) => ({ channel, unit }));
}

/** The model's count of channels cannot choose between two rates that have as many signals each. */
function checkOnlyRateThatFits({ recording: { channels }, otherRates = [] }: OpenedRecording): void {
  const other = otherRates.find((names) => names.length === channels.length);
  if (other)
    throw new UsageError([
      `has ${channels.join(', ')} at one rate and ${other.join(', ')} at another, and nothing says which the model takes.`,
      `Name them: --set 'read-signal.columns=${channels.join()}'`,
    ]);
}

function marksOf({ truth }: Source): Marks {
  if (truth?.kind !== 'events') return {};
  return truth.annotations ? { annotations: truth.events } : { events: truth.events };
}

export const readSignal: SignalReader<Options> = {
  name: 'read-signal',
  summary: `Reads a recording of any length: ${signalFormats.map(({ title }) => title).join(', ')}.`,
  options,
  // The seismic pipelines state `rate`, and their datasets from before that option go on.
  neutral: { clock: 'rate' },
  unhashed: ['firstUnits'],
  reads: 'signal',
  accepts(name, { formats }, peek) {
    const format =
      takenFormat(name, peek) ??
      dataFormats.find(({ oftenUnnamed, recognises }) => oftenUnnamed && recognises && peek(recognises));
    return format !== undefined && signalFormats.includes(format) && (formats?.includes(format.name) ?? true);
  },
  group: (files, options, peek, wantedChannels) =>
    groupFiles(signalFormats, files, { ...choiceOf(options), wantedChannels }, peek),
  describe: () => ({ dtype: 'float64', shape: [null, null], axes: ['channel', 'time'], continuous: true }),
  async probe(source, options, context, demand) {
    const opened = await openRecording(source, options, context);
    if (demand.shape) checkOnlyRateThatFits(opened);
    const { channels, named, sampleRate } = opened.recording;
    const units = channelUnitsOf(opened, options);
    const settled: Partial<Options> = {};
    if (!options.firstUnits && units.some(({ unit }) => unit)) settled.firstUnits = units;
    // Stating it changes the fingerprint, so that windows which were cut across the jumps are not reused.
    if (!options.clock && opened.gapsFromClock) settled.clock = 'gaps';
    const spec = {
      ...this.describe(options),
      shape: [channels.length, null],
      sampleRate,
      channels: named ? channels : undefined,
    };
    return {
      options: settled,
      spec: opened.rateFromClock ? { ...spec, rateFromClock: true } : spec,
      assumption:
        channels === options.channels
          ? `Assuming that the channels are ${channels.join(', ')}${sampleRate ? ` at ${sampleRate} Hz` : ''}; if not, set read-signal.channels and read-signal.sampleRate.`
          : undefined,
    };
  },
  async labels(source, options, context) {
    const [asksAnnotations, which] = ANNOTATIONS.exec(options.labels ?? 'annotations') ?? [];
    if (asksAnnotations) {
      const { format, file } = await openFile(source, context);
      if (!format.annotations) throw new DataError(`is a ${format.title} file, which holds no annotations`);
      return format.annotations(file, which, choiceOf(options), context);
    }
    const { recording, labels } = await openRecording(source, options, { ...context, spool: spoolHead }, true);
    const names = new Set<string | number>();
    const read = labels && rowLabelsOf(labels, recording.length);
    for (let from = 0; read && from < recording.length; from += LABELS_PER_READ) {
      for (const name of Array.from(read(from, Math.min(from + LABELS_PER_READ, recording.length))))
        if (name !== '' && !Number.isNaN(name)) names.add(name);
    }
    return { kind: 'rows', names: [...names] };
  },
  async open(source, options, context) {
    const opened = await openRecording(source, options, context);
    const units = channelUnitsOf(opened, options);
    checkSameUnits(units, options.firstUnits ?? [], options.units, context.wantedChannels);
    const recording = options.units ? inUnits(opened.recording, units, options.units) : opened.recording;
    return {
      ...recording,
      ...marksOf(source),
      rowLabels: opened.labels && rowLabelsOf(opened.labels, recording.length),
    };
  },
};
