// Which samples the sources hold, before any of them is converted.
import type { Source } from '../../sources/source.js';
import type { Failure } from '../../store/records.js';
import type { SentUnit, Threads, WorkerSetup, WorkItem } from '../protocol.js';
import { type ScheduleOptions, Scheduler, type Work } from '../scheduler.js';

export interface ListedUnit extends Pick<SentUnit, 'indices' | 'numberedAmong' | 'labels' | 'warnings'> {
  /** What makes its tensors, with the totals of the passes over its source. */
  item: WorkItem;
}

export interface UnitListing {
  units: Iterable<ListedUnit>;
  failures: Failure[];
}

/** A picture is one sample, and need not be opened. */
export const listPictures = (items: Iterable<WorkItem>): UnitListing => ({
  units: {
    *[Symbol.iterator]() {
      for (const item of items) yield { item, indices: [0], labels: [] };
    },
  },
  failures: [],
});

/** Reads arrays and recordings as far as their samples, for the names and for the labels inside. */
export async function listUnits(
  items: readonly WorkItem[],
  threads: Threads,
  setup: WorkerSetup,
  options: ScheduleOptions,
): Promise<UnitListing> {
  const bySource = new Map<Source, ListedUnit[]>(items.map(({ source }) => [source, []]));
  const work: Work = {
    count: items.length,
    items,
    receive(item, { stamp, ...unit }) {
      const units = bySource.get(item.source) ?? [];
      units[item.unit ?? 0] = { ...unit, item: { ...item, stamp } };
    },
  };
  // The same threads go on to convert, with their sources still open.
  const borrowed: Threads = { run: (...given) => threads.run(...given), close: async () => {} };
  const { failures } = await new Scheduler(work, borrowed, setup, options).run();
  const failed = new Set(failures.map(({ source }) => source));
  return { units: [...bySource].flatMap(([{ name }, units]) => (failed.has(name) ? [] : units)), failures };
}
