import * as z from 'zod';
import { DataError } from '../../errors.js';
import { clamp } from '../../tensor/rounding.js';
import { grouped } from '../../wording.js';
import { type Recording, rateOf, type TraceReader } from './recording.js';
import { defineRecordingStage } from './recording-stage.js';

const SECONDS = /^\d+(\.\d+)?s$/;
const TIME = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(\.\d+)?Z?$/;
const error = 'expected a number of samples, seconds such as 20s, or a UTC time such as 2024-05-01T12:00:00';
const place = z.union([z.int().min(0), z.string().regex(SECONDS), z.string().regex(TIME)], { error });

function sampleAt(input: Recording, given: number | string): number {
  if (typeof given === 'number') return given;
  const [, second, fraction] = TIME.exec(given) ?? [];
  if (!second) return Math.round(Number.parseFloat(given) * rateOf(input));
  if (input.start === undefined || Number.isNaN(Date.parse(`${second}Z`)))
    throw new DataError(`${given} is no time on this file's clock, if it has one. Use samples or seconds.`);
  return (
    Math.round(((Date.parse(`${second}Z`) * 1000 - input.start) / 1e6 + Number(fraction ?? 0)) * rateOf(input)) -
    input.skipped
  );
}

function commonSpan({ traces }: Recording): [number, number] {
  const spans = new Map<number, [number, number]>();
  for (const { channel, first, length } of traces) {
    const [from, to] = spans.get(channel) ?? [first, 0];
    spans.set(channel, [Math.min(from, first), Math.max(to, first + length)]);
  }
  return [...spans.values()].reduce(([a, b], [c, d]) => [Math.max(a, c), Math.min(b, d)]);
}

export const trim = defineRecordingStage({
  name: 'trim',
  summary: 'Keeps a stretch of a recording. A place is a number of samples, seconds (`20s`), or a UTC time.',
  role: 'geometry',
  options: z
    .strictObject({
      start: place.optional().describe('The first sample kept, from 0.'),
      end: place.optional().describe('The first sample not kept.'),
      length: z
        .union([z.int().min(1), z.string().regex(SECONDS)], { error })
        .optional()
        .describe('In place of end.'),
      common: z.boolean().default(false).describe('Keeps only the span that all channels cover.'),
    })
    .refine(({ end, length }) => end === undefined || length === undefined, 'give end or length, not both'),
  alternatives: ['end', 'length'],
  describe: (input) => input,
  record(input, { start = 0, end, length, common }) {
    const [earliest, latest] = common ? commonSpan(input) : [0, input.length];
    const wanted = sampleAt(input, start);
    const until = length === undefined ? sampleAt(input, end ?? input.length) : wanted + sampleAt(input, length);
    const from = Math.max(wanted, earliest);
    const to = Math.min(until, latest);
    if (to <= from)
      throw new DataError(
        `nothing is left: it keeps samples ${grouped(wanted)} to ${grouped(until)}, and there are ${grouped(earliest)} to ${grouped(latest)}`,
      );
    const traces = input.traces.flatMap((trace) => {
      const first = clamp(trace.first, from, to);
      const last = clamp(trace.first + trace.length, from, to);
      const skip = first - trace.first;
      const read: TraceReader = skip === 0 ? trace.read : (at, into) => trace.read(at + skip, into);
      return last > first ? [{ channel: trace.channel, first: first - from, length: last - first, read }] : [];
    });
    return { ...input, length: to - from, skipped: input.skipped + from, traces };
  },
});
