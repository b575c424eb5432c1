// Converts units on the workers, and gives them in order, a few ahead of their use.
import { DataError, UsageError } from '../../errors.js';
import { zip } from '../../lists.js';
import { clamp } from '../../tensor/rounding.js';
import type { Outcome, SentUnit, Threads, WorkItem } from '../protocol.js';
import { threadsForLarge } from '../scheduler.js';

/** A message brings about this much, and each thread has two under way. */
const MESSAGE_BYTES = 1e6;
const MOST_IN_MESSAGE = 16;

export type UnitResult = { item: WorkItem } & ({ sent: SentUnit } | { failure: string });

async function resultOf(item: WorkItem, outcome: Outcome | undefined, threads: Threads): Promise<UnitResult> {
  if (outcome && 'large' in outcome) {
    const [again] = await threads.run([{ ...item, large: outcome.large }], threadsForLarge(outcome.large));
    return resultOf(item, again, threads);
  }
  if (outcome && 'fatal' in outcome)
    throw new (outcome.usage ? UsageError : DataError)(`${item.source.name}: ${outcome.fatal}`);
  if (outcome && 'written' in outcome && outcome.sent) return { item, sent: outcome.sent };
  return { item, failure: outcome && 'failure' in outcome ? outcome.failure : 'was not converted' };
}

/** Each item must be one unit, or a source of one unit. */
export async function* orderedUnits(
  items: Iterable<WorkItem>,
  threads: Threads,
  jobs: number,
): AsyncGenerator<UnitResult> {
  const underWay: { batch: WorkItem[]; outcomes: Promise<Outcome[]> }[] = [];
  let together = 1;
  async function* oldest(): AsyncGenerator<UnitResult> {
    for (const { batch, outcomes } of underWay.splice(0, 1)) {
      let bytes = 0;
      for (const [item, outcome] of zip(batch, await outcomes)) {
        const result = await resultOf(item, outcome, threads);
        if ('sent' in result) for (const tensors of result.sent.tensors) bytes += tensors.bytes.length;
        yield result;
      }
      together = clamp(Math.floor((MESSAGE_BYTES * batch.length) / bytes), 1, MOST_IN_MESSAGE);
    }
  }

  let batch: WorkItem[] = [];
  for (const item of items) {
    if (batch.push(item) < (item.unit === undefined ? together : 1)) continue;
    underWay.push({ batch, outcomes: threads.run(batch) });
    batch = [];
    if (underWay.length > 2 * jobs) yield* oldest();
  }
  if (batch.length > 0) underWay.push({ batch, outcomes: threads.run(batch) });
  while (underWay.length > 0) yield* oldest();
}
