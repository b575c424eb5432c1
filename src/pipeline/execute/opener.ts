// From a source to its samples: the reader and, for a signal, the stages up to and including the window.

import { DataError, within } from '../../errors.js';
import { isSameRate } from '../../formats/miniseed/runs.js';
import { scratchFloats, temporarily } from '../../kernels/memory.js';
import { itemAt } from '../../lists.js';
import type { Source } from '../../sources/source.js';
import { builtInStages } from '../../stages/index.js';
import { Notes } from '../../stages/notes.js';
import type { ReadContext, Reader, SourceSamples } from '../../stages/read/reader.js';
import type { Recording } from '../../stages/signal/recording.js';
import type { Measure, RecordingStage, WindowStage } from '../../stages/signal/recording-stage.js';
import type { Reporter } from '../../stages/stage.js';
import { lengthOf } from '../../tensor/tensor.js';
import { openingLength, type PlannedStep, wantedChannelsOf } from '../plan/plan.js';
import { timed, timedRecording } from './stopwatch.js';

/** A part of a pass has about this many values, and is read in stretches. Neither depends on the threads. */
const PART_VALUES = 1 << 22;
const STRETCH_VALUES = 1 << 18;

/** For each trace, by its index: the sums of a pass over it. */
export type Sums = Record<number, number[]>;

/** A pass over a recording that a stage needs first. Its parts can be measured in any order. */
export interface RecordingPass {
  parts: number;
  measure(part: number): Sums;
}

export const isPass = (next: RecordingPass | SourceSamples): next is RecordingPass => 'parts' in next;

/** Given the totals of the passes so far: the next pass, or the samples. */
export type Opened = (passes: readonly Sums[], notes: Reporter) => RecordingPass | SourceSamples;

/** Adds the parts in their order, so that the total never depends on which finished first. */
export function totalOf(parts: readonly Sums[]): Sums {
  const total: Sums = {};
  for (const [trace, sums] of parts.flatMap((part) => Object.entries(part))) {
    total[Number(trace)] = sums.map((sum, i) => sum + (total[Number(trace)]?.[i] ?? 0));
  }
  return total;
}

function passOver({ traces, length, channels }: Recording, measure: Measure): RecordingPass {
  const span = Math.ceil(PART_VALUES / channels.length);
  const stretch = Math.ceil(STRETCH_VALUES / channels.length);
  return {
    parts: Math.ceil(length / span),
    measure(part) {
      const found: Sums[] = [];
      for (let from = part * span, limit = Math.min(from + span, length); from < limit; from += stretch) {
        for (const [index, trace] of traces.entries()) {
          const start = Math.max(from - trace.first, 0);
          const end = Math.min(Math.min(from + stretch, limit) - trace.first, trace.length);
          if (end <= start) continue;
          temporarily(() => {
            const values = scratchFloats(end - start);
            trace.read(start, values);
            found.push({ [index]: measure(values, start, trace.length) });
          });
        }
      }
      return totalOf(found);
    },
  };
}

/** The plan was made from the first source, and a model takes one kind of window. */
function checkLikeThePlan({ channels, sampleRate }: Recording, { spec }: PlannedStep): void {
  if (channels.length !== lengthOf(spec, 'channel')) {
    throw new DataError(
      `has the channels ${channels.join(', ')}, and the first source has ${lengthOf(spec, 'channel')}. Choose with --set channels.order=...`,
    );
  }
  const planned = spec.channels?.join();
  if (planned !== channels.join() && spec.channels?.toSorted().join() === channels.toSorted().join()) {
    throw new DataError(
      `has its channels as ${channels.join()}, and the first source as ${planned}. Take them by name: --set channels.order=${planned}`,
    );
  }
  if (sampleRate && spec.sampleRate && !isSameRate(sampleRate, spec.sampleRate)) {
    throw new DataError(
      `is at ${sampleRate} Hz, and the first source at ${spec.sampleRate} Hz. Bring all to one rate with --set resample.rate=...`,
    );
  }
}

/** `all` are the steps of any output, since the outputs of a plan open a source alike. */
export async function openSource(all: readonly PlannedStep[], source: Source, context: ReadContext): Promise<Opened> {
  const first = itemAt(all, 0);
  const steps = all.slice(1, openingLength(all));
  const reader = builtInStages.get(first.stage) as Reader;
  if (reader.reads !== 'signal') {
    const cuts = await timed(reader.name, () => reader.open(source, first.options, context));
    return () => cuts;
  }
  const wantedChannels = wantedChannelsOf(steps);
  const opened = timedRecording(
    reader.name,
    await timed(reader.name, () => reader.open(source, first.options, { ...context, wantedChannels })),
  );
  return (passes, notes) => {
    let recording = opened;
    let done = 0;
    for (const { stage: name, options } of steps.slice(0, -1)) {
      const stage = builtInStages.get(name) as RecordingStage;
      const measure = stage.measure?.(options);
      const sums = measure && passes[done++];
      if (measure && !sums) return passOver(recording, (...given) => timed(name, () => measure(...given)));
      const { count, warn } = notes;
      recording = within(name, () =>
        stage.record(recording, options, { count, warn, sums: sums && recording.traces.map((_, i) => sums[i] ?? []) }),
      );
      recording = timedRecording(name, recording);
    }
    const last = itemAt(steps, -1);
    checkLikeThePlan(recording, last);
    return (builtInStages.get(last.stage) as WindowStage).cut(recording, last.options, notes);
  };
}

/** Makes every pass here and now. `maxParts` gives up at a pass that is worth sharing among threads. */
export function measureAll(opened: Opened, given: readonly Sums[], maxParts = Number.POSITIVE_INFINITY) {
  for (const passes = [...given]; ; ) {
    const notes = new Notes();
    const next = opened(passes, notes);
    if (!isPass(next) || next.parts > maxParts) return { next, passes, notes };
    passes.push(totalOf(Array.from({ length: next.parts }, (_, part) => next.measure(part))));
  }
}
