// Finds the rows of a table of events that are for one recording, without walking the others.
import { posix } from 'node:path';
import { stemOf } from '../formats/file-name.js';
import { groupBy } from '../lists.js';
import type { EventRow } from './event-table.js';
import type { Subject } from './format.js';
import type { TrueEvent } from './truth.js';

export interface ListedEvent {
  event: TrueEvent;
  row: EventRow;
  /** Its place among the table's events. */
  order: number;
}

/** The events of the rows that name the same file and the same station. */
export interface EventList {
  station: string;
  /** Sorted by time. */
  timed: ListedEvent[];
  untimed: ListedEvent[];
}

/** The code after the network, or the only one. */
export function stationCode(id: string): string {
  const [first = '', second] = id.toUpperCase().split('.');
  return second || first;
}

/** What both ids state must agree, down to the instrument: NC.MEM is NC.MEM..EHZ, and NC.MEM..HN is not. */
function isSameInstrument(listed: string, id: string): boolean {
  const ours = id.toUpperCase().split('.');
  const theirs = listed.toUpperCase().split('.');
  const [network, , location, channel] = theirs.length > 1 ? theirs : [];
  const agrees = (stated: string | undefined, own: string | undefined) =>
    !stated || stated === '--' || !own || stated.slice(0, 2) === own.slice(0, 2);
  return agrees(network, ours[0]) && (theirs.length < 4 || (agrees(location, ours[2]) && agrees(channel, ours[3])));
}

/** Some rows of a table, by station. */
export class EventIndex {
  readonly lists: EventList[];
  readonly #byCode: Map<string, EventList[]>;

  constructor(rows: readonly EventRow[]) {
    let order = 0;
    const numbered = rows.map((row) => ({ row, listed: row.events.map((event) => ({ event, row, order: order++ })) }));
    this.lists = [...groupBy(numbered, ({ row }) => row.station ?? '')].map(([station, own]) => {
      const events = own.flatMap(({ listed }) => listed);
      const timed = events.filter(({ event }) => event.time !== undefined);
      timed.sort((a, b) => Number(a.event.time) - Number(b.event.time));
      return { station, timed, untimed: events.filter(({ event }) => event.time === undefined) };
    });
    const named = this.lists.filter(({ station }) => station);
    this.#byCode = groupBy(named, ({ station }) => stationCode(station));
  }

  get namesStations(): boolean {
    return this.#byCode.size > 0;
  }

  ofStation({ name, runs }: Subject): EventList[] {
    // An array states no station, but its file's name often does.
    const words = runs ? [] : stemOf(posix.basename(name)).split(/[._-]/);
    const named = words.flatMap((word) => this.#byCode.get(word.toUpperCase()) ?? []);
    const stated = [...new Set(runs?.map(({ id }) => id))].flatMap((id) =>
      (this.#byCode.get(stationCode(id)) ?? []).filter(({ station }) => isSameInstrument(station, id)),
    );
    return [...new Set([...named, ...stated])];
  }
}

function countBefore(timed: readonly ListedEvent[], time: number): number {
  let low = 0;
  let high = timed.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (Number(timed[middle]?.event.time) < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A station's other days are other recordings. The events keep the table's order. */
export function eventsDuring({ runs }: Subject, lists: readonly EventList[]): ListedEvent[] {
  const spans: { start?: number; until?: number }[] = runs?.length ? [...runs] : [{}];
  const start = spans.reduce((first, span) => Math.min(first, span.start ?? -Infinity), Infinity);
  const until = spans.reduce((last, span) => Math.max(last, span.until ?? Infinity), -Infinity);
  return lists
    .flatMap(({ timed, untimed }) => [...untimed, ...timed.slice(countBefore(timed, start), countBefore(timed, until))])
    .sort((a, b) => a.order - b.order);
}
