import { DataError } from '../../errors.js';
import { groupBy } from '../../lists.js';
import { counted, some } from '../../wording.js';
import { EventIndex, type EventList, eventsDuring, type ListedEvent, stationCode } from '../event-index.js';
import { type EventRow, readEventTable } from '../event-table.js';
import type { LabelFormat, Subject } from '../format.js';
import { rowFinder } from '../name-index.js';
import type { TrueEvent } from '../truth.js';

/** A direct P or S wave, by any of its usual names. */
const DIRECT_PHASE = /^[ie]?([ps])[gnb*1]?\.?$/i;
/** Picks of one phase on two channels of a sensor are one arrival if they are this near, in microseconds. */
const SAME_ARRIVAL = 0.5e6;

interface Matching {
  by: 'source' | 'station';
  /** Every list of the table. */
  lists: EventList[];
  listsOf(subject: Subject): EventList[];
}

function matchingOf(path: string, rows: readonly EventRow[], all: readonly Subject[]): Matching {
  const bySource = groupBy(rows, ({ source = '' }) => source);
  bySource.delete('');
  const files = [...bySource].map(([name, own]) => ({ name, index: new EventIndex(own) }));
  const filesOf = rowFinder(files, all, path);
  const ofSource = (subject: Subject) =>
    filesOf(subject).flatMap(({ index }) =>
      // One file may hold several stations.
      subject.runs && index.namesStations ? index.ofStation(subject) : index.lists,
    );
  if (all.length === 0 || all.some((subject) => ofSource(subject).length > 0))
    return { by: 'source', lists: files.flatMap(({ index }) => index.lists), listsOf: ofSource };
  const whole = new EventIndex(rows);
  if (all.some((subject) => whole.ofStation(subject).length > 0))
    return { by: 'station', lists: whole.lists, listsOf: (subject) => whole.ofStation(subject) };
  const listed = [...new Set(rows.flatMap(({ source, station }) => source ?? station ?? []))];
  if (listed.length === 0 && all.length === 1) return { by: 'source', lists: whole.lists, listsOf: () => whole.lists };
  if (listed.length === 0)
    throw new DataError(
      `${path} does not say which recording each row is for. Add a column headed "file" or "station".`,
    );
  const recordings = all.map(({ name, runs }) => (runs?.[0] ? `${name} (${runs[0].id})` : name));
  throw new DataError([
    `the names in ${path} match no sample.`,
    `It lists ${some(listed)}, and the recordings are ${some(recordings)}.`,
  ]);
}

const fileOf = ({ name, files, runs }: Subject) => (runs ? files?.[0]?.name : undefined) ?? name;

function stationOf({ runs }: Subject): string | undefined {
  const id = runs?.[0]?.id;
  return id && `${id.split('.')[0]}.${stationCode(id)}`;
}

/** A time tells a station's recordings apart, and a sample's number does not. Returns the lists that found a recording. */
function checkOneRecordingEach(path: string, { listsOf }: Matching, all: readonly Subject[]): Set<EventList> {
  const owners = new Map<EventList, Subject>();
  for (const subject of all) {
    for (const list of listsOf(subject)) {
      const owner = owners.get(list) ?? subject;
      owners.set(list, owner);
      const rows = `${path}: the rows for ${list.station || 'one file'} could be for ${owner.name} or for ${subject.name}.`;
      if (owner.runs && subject.runs && stationOf(owner) !== stationOf(subject))
        throw new DataError([
          rows,
          `Name the station in full, such as ${stationOf(owner)}, in a column headed "station".`,
        ]);
      if (list.untimed.length > 0 && fileOf(owner) !== fileOf(subject))
        throw new DataError([rows, 'Give each row its time, or its file\'s whole name in a column headed "file".']);
    }
  }
  return new Set(owners.keys());
}

function isSameArrival(a: ListedEvent, b: ListedEvent): boolean {
  if (a.event.sample !== undefined && a.event.sample === b.event.sample) return true;
  const onOtherChannel = a.row.station !== b.row.station || a.row.channel !== b.row.channel;
  return Math.abs(Number(a.event.time) - Number(b.event.time)) <= (onOtherChannel ? SAME_ARRIVAL : 0);
}

/** A catalogue may list an arrival once for each channel. The earliest pick stands for all. */
function withoutRepeats(listed: readonly ListedEvent[]): ListedEvent[] {
  const placeOf = ({ event }: ListedEvent) => event.time ?? event.sample ?? 0;
  const lastOfName = new Map<string, ListedEvent>();
  const repeats = new Set<ListedEvent>();
  for (const each of listed.toSorted((a, b) => placeOf(a) - placeOf(b))) {
    const last = lastOfName.get(each.event.name);
    if (last && isSameArrival(last, each)) repeats.add(each);
    else lastOfName.set(each.event.name, each);
  }
  return listed.filter((each) => !repeats.has(each));
}

function asDirectPhase(event: TrueEvent): TrueEvent[] {
  const [, phase] = DIRECT_PHASE.exec(event.name) ?? [];
  return phase ? [{ ...event, name: phase.toUpperCase() }] : [];
}

/** S always comes after P, so a time that they share is the earthquake's own. */
function checkTimesAreArrivals(path: string, lists: readonly EventList[]): void {
  let pairs = 0;
  let simultaneous = 0;
  for (const { timed } of lists) {
    for (const [i, { event }] of timed.entries()) {
      const next = timed[i + 1]?.event;
      if (!next || next.name === event.name || event.sample !== undefined) continue;
      pairs++;
      if (next.time === event.time) simultaneous++;
    }
  }
  // A catalogue may hold a few mistaken rows.
  if (simultaneous * 4 > pairs)
    throw new DataError([
      `${path} gives a station's P and S the same time, so its times are not those of the arrivals.`,
      'Head the column of the arrivals "arrival_time".',
    ]);
}

/** A table of seismic arrivals or other events, in samples or UTC, by file or by station. */
export const arrivals: LabelFormat = {
  name: 'a table of events',
  read({ path, contents, all, wanted, labelColumn }) {
    if (contents || wanted === 'values' || (labelColumn !== undefined && wanted !== 'events')) return undefined;
    const written = readEventTable(path, wanted === 'events');
    if (!written && wanted === 'events')
      throw new DataError(
        `${path} is not a table of arrivals. That has a header with file or station, and with phase and sample or time, or with itp and its.`,
      );
    if (!written) return undefined;
    const names = [...new Set(written.flatMap(({ events }) => events.map(({ name }) => name)))];
    if (names.length === 0) throw new DataError(`${path} lists no event.`);
    const others = names.filter((name) => !DIRECT_PHASE.test(name));
    // S is also a kind of heartbeat, and p a wave of one.
    const arePhases = names.some((name) => /^[ie]?P[gnb*1]?$/.test(name)) || others.length === 0;
    const rows = arePhases ? written.map((row) => ({ ...row, events: row.events.flatMap(asDirectPhase) })) : written;

    const matching = matchingOf(path, rows, all);
    const { by, lists, listsOf } = matching;
    if (all.length > 0 && all.every((subject) => eventsDuring(subject, listsOf(subject)).length === 0))
      throw new DataError(`no event of ${path} falls within the time of its recording. Its times are read as UTC.`);
    const used = checkOneRecordingEach(path, matching, all);
    if (arePhases) checkTimesAreArrivals(path, lists);
    // Where some rows find no recording, a recording without rows may only be listed under another name.
    const allRowsMatch = all.length === 0 || used.size === lists.length;
    const unlisted = all.filter((subject) => listsOf(subject).length === 0).map(({ name }) => name);
    return {
      kind: 'events',
      origin: `the ${arePhases ? 'arrivals' : 'events'} in ${path}`,
      warnings: [
        allRowsMatch &&
          unlisted.length > 0 &&
          `${path} has no row for ${counted(unlisted.length, 'recording')}, taken to hold no event: ${some(unlisted)}.`,
        arePhases && others.length > 0 && `${path}: only P and S arrivals are used, not ${some(others)}.`,
      ].filter((warning) => warning !== false),
      advice:
        'Some of its rows match no recording, so a name may be misspelt. For a recording with no event, add a row with its name alone, or leave it out with --select.',
      names: () => [...new Set(rows.flatMap(({ source }) => source ?? []))],
      truthOf(subject) {
        const own = listsOf(subject);
        if (own.length === 0 && !allRowsMatch) return undefined;
        // A row that names no file does not say from where its sample's number counts.
        const byTime = by === 'station' && subject.runs !== undefined;
        const events = withoutRepeats(eventsDuring(subject, own)).map(({ event }) =>
          byTime && event.time !== undefined ? { name: event.name, time: event.time } : event,
        );
        return arePhases ? { kind: 'events', events } : { kind: 'events', events, annotations: true };
      },
    };
  },
};
