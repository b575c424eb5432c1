// The one loop from samples to outputs to metrics.
import { setImmediate } from 'node:timers/promises';
import type { OutputSource, Result } from '../results/source.js';
import { type Outputs, realOutputs } from '../tasks/outputs.js';
import type { Scoring } from '../tasks/scoring.js';
import type { Judgement, Sample } from '../tasks/task.js';

const TURN_MILLISECONDS = 20;

export interface ScoredSource {
  source: OutputSource;
  /** Absent where the outputs are not scored. */
  scoring?: Scoring;
}

export interface Evaluated extends Result {
  outputs?: Outputs;
  judgement?: Judgement;
}

function* outputsAhead({ ahead, model }: OutputSource): Generator<[Sample, Outputs]> {
  for (const { sample, raw } of ahead?.() ?? []) if (raw) yield [sample, realOutputs(raw, model?.outputs)];
}

/** Takes the sources through the samples in step, so that comparing them keeps nothing in memory. */
export async function* evaluate(sources: readonly ScoredSource[]): AsyncGenerator<Evaluated[]> {
  for (const { source, scoring } of sources) scoring?.readAhead(() => outputsAhead(source));
  let lastTurn = performance.now();
  for (;;) {
    // Saved results and some runtimes never wait for anything, so Ctrl-C and the caller's timers need a turn.
    if (performance.now() - lastTurn > TURN_MILLISECONDS) {
      await setImmediate();
      lastTurn = performance.now();
    }
    const round: Evaluated[] = [];
    for (const { source, scoring } of sources) {
      const next = await source.results.next();
      if (next.done) return;
      const { sample, raw } = next.value;
      if (!raw) await scoring?.miss(sample);
      const outputs = scoring && raw && realOutputs(raw, source.model?.outputs);
      const judgement = outputs && (await scoring?.add(sample, outputs));
      round.push({ ...next.value, outputs, judgement });
    }
    yield round;
  }
}
