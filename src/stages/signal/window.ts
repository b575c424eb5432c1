import * as z from 'zod';
import { DataError, UsageError } from '../../errors.js';
import { extentOf, rescale } from '../../kernels/floats.js';
import { scratchFloats } from '../../kernels/memory.js';
import { withLengths } from '../../tensor/tensor.js';
import { grouped } from '../../wording.js';
import { samplesPerUnit, type WindowStage } from '../stage.js';
import { isoTime, type Recording } from './recording.js';

const MAX_LENGTH = 2 ** 24;
const AXES = ['channel', 'time'];

const options = z.strictObject({
  length: z.int().min(1).max(MAX_LENGTH).optional().describe("In samples. By default the model's."),
  stride: z.int().min(1).optional().describe('From one start to the next. By default the length.'),
  tail: z
    .enum(['drop', 'pad', 'end'])
    .default('drop')
    .describe(
      'What is left after the last whole window: dropped, padded with zeros, or covered by a window aligned to the end.',
    ),
  gaps: z.enum(['zero', 'drop', 'error']).default('zero').describe('For a window with a gap, NaN or infinity.'),
});

interface Stretch {
  values: Float64Array;
  /** Whether it holds no missing value. A channel that is wholly absent is zeros, and counts as whole. */
  whole: boolean;
}

function readStretch({ traces, finite }: Recording, channel: number, from: number, to: number): Stretch {
  const values = scratchFloats(to - from);
  const own = traces.filter((trace) => trace.channel === channel);
  const covered = own.some(({ first, length }) => first <= from && first + length >= to);
  if (!covered) values.fill(own.length > 0 ? Number.NaN : 0);
  for (const { first, length, read } of own) {
    const [start, end] = [Math.max(first, from), Math.min(first + length, to)];
    if (end > start) read(start - first, values.subarray(start - from, end - from));
  }
  return { values, whole: own.length === 0 || (covered && finite) };
}

function zeroMissing(values: Float64Array): number {
  let count = 0;
  for (let i = 0; i < values.length; i++) {
    if (Number.isFinite(values[i])) continue;
    values[i] = 0;
    count++;
  }
  return count;
}

function factsAt(
  { sampleRate, start, skipped, station }: Recording,
  position: number,
  missing: number,
  padded: number,
): Record<string, unknown> {
  const firstSample = skipped + position;
  const offset = sampleRate && firstSample / sampleRate;
  return {
    station,
    start: start === undefined ? undefined : isoTime(start + offset! * 1e6),
    offset,
    firstSample,
    sampleRate,
    missing: missing || undefined,
    padded: padded || undefined,
  };
}

export const window: WindowStage<z.output<typeof options>> = {
  name: 'window',
  summary: 'Cuts a recording into windows, each of which is a sample.',
  options,
  describe: ({ continuous: _, ...input }, { length }) => withLengths(input, { time: length ?? null }),
  complete({ length }) {
    if (!length)
      throw new UsageError('needs a length. Give --model, --shape such as 1,3,3000, or --set window.length=3000.');
  },
  fit: (_, { time }) => (time ? { length: time.to } : {}),
  cut(input, given, { count, warn }) {
    const [length, stride] = [given.length!, given.stride ?? given.length!];
    const { tail, gaps } = given;
    const whole = Math.max(Math.floor((input.length - length) / stride) + 1, 0);
    const left =
      input.length - (whole > 0 ? Math.max((whole - 1) * stride + length, tail === 'end' ? 0 : whole * stride) : 0);
    const extra = left > 0 && (tail === 'pad' || (tail === 'end' && whole > 0));
    if (whole === 0) {
      count('records shorter than a window');
      warn(
        `is shorter than a window of ${grouped(length)} samples, so it ${extra ? 'is padded with zeros' : 'gives none; --set window.tail=pad would keep it'}`,
      );
    } else if (left > 0 && !extra) {
      count('samples dropped after the last window', left);
    }
    const startOf = (index: number) => (index === whole && tail === 'end' ? input.length - length : index * stride);
    const channels = input.channels.length;

    return {
      count: whole + Number(extra),
      numbered: true,
      perUnit: samplesPerUnit(stride * channels),
      *read(first, end, notes) {
        const from = startOf(first);
        const stretches = input.channels.map((_, channel) =>
          readStretch(input, channel, from, Math.min(startOf(end - 1) + length, input.length)),
        );
        const data = scratchFloats(channels * length);
        for (let index = first; index < end; index++) {
          const start = startOf(index);
          const present = Math.min(length, input.length - start);
          let missing = 0;
          for (const [channel, { values, whole }] of stretches.entries()) {
            const row = data.subarray(channel * length, (channel + 1) * length);
            rescale(values.subarray(start - from, start - from + present), 0, 1, row);
            row.fill(0, present);
            if (!whole && !Number.isFinite(extentOf(row).sum)) missing += zeroMissing(row);
          }
          if (missing > 0) {
            if (gaps === 'error')
              throw new DataError(
                `the window from sample ${grouped(start)} has a gap or NaN. --set window.gaps=zero or =drop goes on.`,
              );
            notes.count(
              gaps === 'drop' ? 'windows dropped for a gap or NaN' : 'windows with a gap or NaN, filled with zeros',
            );
            if (gaps === 'drop') continue;
          }
          if (present < length) notes.count('windows padded with zeros');
          const facts = factsAt(input, start, missing, length - present);
          yield { index, facts, value: { dtype: 'float64', shape: [channels, length], axes: AXES, data } };
        }
      },
    };
  },
};
