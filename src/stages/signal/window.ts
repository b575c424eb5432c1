import * as z from 'zod';
import { DataError, UsageError } from '../../errors.js';
import { releaseTo, scratchFloats, watermark } from '../../kernels/memory.js';
import { copyRows } from '../../kernels/rows.js';
import { type Tensor, withLengths } from '../../tensor/tensor.js';
import { grouped } from '../../wording.js';
import { type SourceSample, samplesPerUnit } from '../read/reader.js';
import type { Reporter } from '../stage.js';
import { labellersOf } from './marks.js';
import { isoTime, type Recording, readChannel, zeroMissing } from './recording.js';
import type { WindowStage } from './recording-stage.js';
import { placements, type WindowPlacement } from './window-modes.js';

const MAX_LENGTH = 2 ** 24;
/** Counted over all channels. One hour of mono audio at 16 kHz just fits. */
const MAX_CLIP_VALUES = 2 ** 26;
const CACHED_VALUES = 2 ** 14;
const AXES = ['channel', 'time'];

const options = z
  .strictObject({
    mode: z
      .enum(['slide', 'clip', 'events'])
      .default('slide')
      .describe(
        'slide cuts windows all along. clip makes one sample of each recording, cut or padded at its end. events centres a window on each event of `--labels`.',
      ),
    length: z
      .int()
      .min(1)
      .max(MAX_LENGTH)
      .optional()
      .describe("In samples. By default the model's. A clip with no length is the whole recording."),
    stride: z.int().min(1).optional().describe('From one start to the next. By default the length.'),
    before: z.int().min(0).optional().describe('How many samples come before an event. By default half the length.'),
    lead: z
      .int()
      .min(1)
      .optional()
      .describe('For slide: how many zeros are put before the recording, as context for its first window.'),
    tail: z
      .enum(['drop', 'pad', 'pad-short', 'end'])
      .default('drop')
      .describe(
        "A window that would pass the recording's end is dropped, padded with zeros, or moved to end there. pad-short pads only a recording that is shorter than one window.",
      ),
    gaps: z.enum(['zero', 'drop', 'error']).default('zero').describe('For a window with a gap, NaN or infinity.'),
    unlabelled: z
      .union([z.string(), z.number()])
      .optional()
      .describe('The label of a window that its rows or annotations leave without one. By default it is dropped.'),
  })
  .refine(({ before = 0, length = MAX_LENGTH }) => before < length, 'before must be less than the length');
type Options = z.output<typeof options>;

/** Reads one row per channel, with zeros beyond the recording's ends. `whole` says that no value is missing. */
function readStretch(input: Recording, from: number, to: number): { values: Float64Array; whole: boolean } {
  const values = scratchFloats(input.channels.length * (to - from));
  const start = Math.max(-from, 0);
  const end = Math.min(to, input.length) - from;
  let whole = true;
  for (const channel of input.channels.keys()) {
    const row = values.subarray(channel * (to - from), (channel + 1) * (to - from));
    whole = readChannel(input, channel, from + start, row.subarray(start, end)) && whole;
    row.fill(0, 0, start).fill(0, end);
  }
  return { values, whole };
}

function factsAt(input: Recording, position: number, length: number, missing: number): Record<string, unknown> {
  const { sampleRate, sourceStep, start, skipped, station } = input;
  const firstSample = skipped + position;
  const offset = sampleRate && firstSample / sampleRate;
  const padded = position + length - input.length;
  return {
    station,
    start: start === undefined || offset === undefined ? undefined : isoTime(start + offset * 1e6),
    offset,
    firstSample,
    sampleRate,
    sourceRate: sourceStep && sampleRate && Number((sampleRate * sourceStep).toPrecision(12)),
    missing: missing || undefined,
    paddedBefore: position < 0 ? -position : undefined,
    padded: padded > 0 ? padded : undefined,
  };
}

function keepsDespiteGap(gaps: Options['gaps'], start: number, { count }: Reporter): boolean {
  if (gaps === 'error')
    throw new DataError(
      `the window from sample ${grouped(start)} has a gap or NaN. To go on, use --set window.gaps=zero or window.gaps=drop.`,
    );
  count(gaps === 'drop' ? 'windows dropped for a gap or NaN' : 'windows with a gap or NaN, filled with zeros');
  return gaps === 'zero';
}

function windowReader(input: Recording, placement: WindowPlacement, length: number, { gaps, unlabelled }: Options) {
  const { startOf, eventOf } = placement;
  const channels = input.channels.length;
  const labellers = eventOf ? undefined : labellersOf(input);
  // Where short reads are cheap, a stretch is kept within the processor's cache.
  const isDirect = !labellers && input.traces.every(({ read }) => read.direct);
  const span = isDirect ? Math.max(CACHED_VALUES / channels, length) : Number.POSITIVE_INFINITY;

  /** The windows of one stretch, which is read at once. */
  function* readTogether(first: number, end: number, notes: Reporter): Generator<SourceSample> {
    const from = startOf(first);
    const to = startOf(end - 1) + length;
    const { values, whole } = readStretch(input, from, to);
    const data = end - first === 1 ? values : scratchFloats(channels * length);
    const value: Tensor = { dtype: 'float64', shape: [channels, length], axes: AXES, data };
    const labeller = labellers?.(from, Math.min(to, input.length));
    for (let index = first; index < end; index++) {
      const start = startOf(index);
      const found = labeller?.(start, Math.min(start + length, input.length));
      const label = found ? (found.label ?? unlabelled) : eventOf?.(index);
      if (found && label === undefined) {
        notes.count('windows dropped for having no label');
        continue;
      }
      if (data !== values) copyRows(values, channels, start - from, data);
      const missing = whole ? 0 : zeroMissing(data);
      if (missing > 0 && !keepsDespiteGap(gaps, start, notes)) continue;
      if (found?.mixed) notes.count('windows with mixed labels');
      if (start < 0 || start + length > input.length) notes.count('windows padded with zeros');
      yield { index, label, facts: factsAt(input, start, length, missing), value };
    }
  }

  return function* read(first: number, end: number, notes: Reporter): Generator<SourceSample> {
    const mark = watermark();
    for (let from = first, to = from + 1; to <= end; to++) {
      // Events can lie far apart, and what lies between them need not be read.
      const isApart = to < end && eventOf && startOf(to) - startOf(to - 1) > 4 * length;
      const isFull = to < end && startOf(to) - startOf(from) >= span;
      if (to < end && !isApart && !isFull) continue;
      yield* readTogether(from, to, notes);
      releaseTo(mark);
      from = to;
    }
  };
}

export const window: WindowStage<Options> = {
  name: 'window',
  summary: 'Cuts a recording into windows, each of which is a sample.',
  role: 'geometry',
  options,
  neutral: { mode: 'slide' },
  example: { options: { length: 8 } },
  describe: ({ continuous: _, ...input }, { length }) => withLengths(input, { time: length ?? null }),
  complete({ mode, length }) {
    if (!length && mode !== 'clip')
      throw new UsageError(
        "needs a length, and no model's input fixes one. Give --shape such as 1,3,3000, or --set window.length=3000.",
      );
  },
  fit: (_, { time }) => (time ? { length: time.to } : {}),
  cut(input, given, notes) {
    const { mode, length = input.length } = given;
    const channels = input.channels.length;
    if (mode === 'clip' && length * channels > MAX_CLIP_VALUES) {
      throw new DataError([
        `has ${grouped(length * channels)} values, and the limit for one clip is ${grouped(MAX_CLIP_VALUES)}.`,
        'Cut it into windows: --set window.mode=slide --set window.length=480000',
      ]);
    }
    if (input.annotations?.length === 0 && given.unlabelled === undefined)
      notes.warn('has no annotation, in itself or in a file of its name, so it gives no window');
    const placement = placements[mode](input, { ...given, length }, notes);
    return {
      count: placement.count,
      numbered: mode !== 'clip',
      perUnit: samplesPerUnit(placement.stride * channels),
      read: windowReader(input, placement, length, given),
    };
  },
};
