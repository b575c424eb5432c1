// The one loop from samples to outputs to metrics.
import { setImmediate } from 'node:timers/promises';
import { sum } from '../lists.js';
import type { OutputSource, Result } from '../results/source.js';
import { type Outputs, realOutputs } from '../tasks/outputs.js';
import type { Scoring } from '../tasks/scoring.js';
import type { Judgement, Sample } from '../tasks/task.js';
import { ReadingContest } from './readings.js';

const TURN_MILLISECONDS = 20;
/** The labels choose a reading from at most so many samples that hold something, whose results wait in so many bytes. */
const LOOK_AHEAD = { samples: 48, bytes: 256e6 };

export interface ScoredSource {
  source: OutputSource;
  /** Absent where the outputs are not scored. */
  scoring?: Scoring;
  /** The scoring of the model that this one was converted from, whose reading of the outputs it takes. */
  readsAs?: Scoring;
}

export interface Evaluated extends Result {
  outputs?: Outputs;
  judgement?: Judgement;
}

function* outputsAhead({ ahead, model }: OutputSource): Generator<[Sample, Outputs]> {
  for (const { sample, raw } of ahead?.() ?? []) if (raw) yield [sample, realOutputs(raw, model?.outputs)];
}

const bytesIn = ({ raw }: Result) => sum([...(raw?.values() ?? [])].map(({ data }) => data.byteLength));

/** Where a task can read the outputs in several ways, the first samples' labels choose. Returns the results that this took. */
async function settleReading(source: OutputSource, scoring: Scoring): Promise<Result[]> {
  const taken: Result[] = [];
  const again = source.ahead?.()[Symbol.iterator]();
  let contest: ReadingContest | undefined;
  for (
    let bytes = 0;
    bytes < LOOK_AHEAD.bytes && (contest?.samples ?? 0) < LOOK_AHEAD.samples && !contest?.isSettled;
  ) {
    const next = await (again ?? source.results).next();
    if (next.done) break;
    const { sample, raw } = next.value;
    if (!again) {
      taken.push(next.value);
      bytes += bytesIn(next.value);
    }
    if (!raw) continue;
    const outputs = realOutputs(raw, source.model?.outputs);
    const readings = contest ? [] : await scoring.readings(sample, outputs);
    if (readings.length > 0) contest = new ReadingContest(scoring, readings);
    if (!contest) break;
    await contest.add(sample, outputs);
    await setImmediate();
  }
  if (contest) scoring.take(contest.shown);
  return taken;
}

/** Takes the sources through the samples in step, so that comparing them keeps nothing in memory. */
export async function* evaluate(sources: readonly ScoredSource[]): AsyncGenerator<Evaluated[]> {
  const waiting = new Map<OutputSource, Result[]>();
  for (const { source, scoring, readsAs } of sources) {
    if (scoring && !readsAs) waiting.set(source, await settleReading(source, scoring));
    scoring?.readAhead(() => outputsAhead(source));
  }
  for (const { scoring, readsAs } of sources) if (readsAs) scoring?.readAs(readsAs);
  let lastTurn = performance.now();
  for (;;) {
    // Saved results and some runtimes never wait for anything, so Ctrl-C and the caller's timers need a turn.
    if (performance.now() - lastTurn > TURN_MILLISECONDS) {
      await setImmediate();
      lastTurn = performance.now();
    }
    const round: Evaluated[] = [];
    for (const { source, scoring } of sources) {
      const early = waiting.get(source)?.shift();
      const next = early ? { value: early, done: false as const } : await source.results.next();
      if (next.done) return;
      const { sample, raw, record, free, decoded } = next.value;
      if (decoded) scoring?.addDecoded(sample, decoded.value);
      else if (!raw) await scoring?.miss(sample);
      const outputs = scoring && raw && realOutputs(raw, source.model?.outputs);
      const judgement = outputs && (await scoring?.add(sample, outputs));
      // Not a spread, which takes a microsecond here.
      round.push({ sample, raw, record, free, outputs, judgement });
    }
    yield round;
  }
}
