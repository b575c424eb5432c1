import { posix } from 'node:path';
import { DataError } from '../../errors.js';
import { stemOf } from '../../formats/file-name.js';
import { counted, some } from '../../wording.js';
import { type EventRow, readEventTable } from '../event-table.js';
import { type LabelFormat, namesOf, type Subject } from '../format.js';
import { NameIndex } from '../name-index.js';
import type { TrueEvent } from '../truth.js';

/** A direct P or S wave, by any of its usual names. */
const DIRECT_PHASE = /^[ie]?([ps])[gnb*1]?$/i;

/** The code after the network, or the only one. */
function stationCode(id: string): string {
  const [first = '', second] = id.toUpperCase().split('.');
  return second || first;
}

/** What both ids state must agree, down to the instrument: NC.MEM is NC.MEM..EHZ, and NC.MEM..HN is not. */
function isSameInstrument(listed: string, id: string): boolean {
  const [ours, theirs] = [id.toUpperCase().split('.'), listed.toUpperCase().split('.')];
  const [network, , location, channel] = theirs.length > 1 ? theirs : [];
  const agrees = (stated: string | undefined, own: string | undefined) =>
    !stated || stated === '--' || !own || stated.slice(0, 2) === own.slice(0, 2);
  return agrees(network, ours[0]) && (theirs.length < 4 || (agrees(location, ours[2]) && agrees(channel, ours[3])));
}

function stationFinder(rows: readonly EventRow[]): (subject: Subject) => EventRow[] {
  const byCode = new Map<string, EventRow[]>();
  for (const row of rows) {
    const code = stationCode(row.station ?? '');
    if (code && !byCode.get(code)?.push(row)) byCode.set(code, [row]);
  }
  return ({ name, runs }) => {
    // An array states no station, but its file's name often does.
    const words = runs ? [] : stemOf(posix.basename(name)).split(/[._-]/);
    const named = [...new Set(words)].flatMap((word) => byCode.get(word.toUpperCase()) ?? []);
    const stated = [...new Set(runs?.map(({ id }) => id))].flatMap((id) =>
      (byCode.get(stationCode(id)) ?? []).filter(({ station = '' }) => isSameInstrument(station, id)),
    );
    return [...new Set([...named, ...stated])];
  };
}

/** A station's other days are other recordings. */
function during({ runs = [] }: Subject, events: TrueEvent[]): TrueEvent[] {
  const start = runs.reduce((first, run) => Math.min(first, run.start ?? -Infinity), Infinity);
  const until = runs.reduce((last, run) => Math.max(last, run.until ?? Infinity), -Infinity);
  return runs.length === 0
    ? events
    : events.filter(({ time }) => time === undefined || (time >= start && time < until));
}

function rowFinder(path: string, rows: EventRow[], all: readonly Subject[]): (subject: Subject) => EventRow[] {
  const index = new NameIndex(rows.flatMap((row) => (row.source ? { name: row.source, row } : [])));
  const ofStation = stationFinder(rows);
  const ofSource = (subject: Subject) => {
    const listed = [...new Set(namesOf(subject).flatMap((name) => index.find(name)))].map(({ row }) => row);
    // One file may hold several stations.
    if (!subject.runs || listed.every(({ station }) => !station)) return listed;
    const own = new Set(ofStation(subject));
    return listed.filter((row) => own.has(row));
  };
  if (all.length === 0 || all.some((subject) => ofSource(subject).length > 0)) return ofSource;
  if (all.some((subject) => ofStation(subject).length > 0)) return ofStation;
  const listed = [...new Set(rows.flatMap(({ source, station }) => source ?? station ?? []))];
  if (listed.length === 0 && all.length === 1) return () => rows;
  if (listed.length === 0)
    throw new DataError(
      `${path} does not say which recording each row is for. Add a column headed "file" or "station".`,
    );
  throw new DataError([
    `the names in ${path} match no sample.`,
    `It lists ${some(listed)}, and the recordings are ${some(all.map(({ name, runs }) => (runs?.[0] ? `${name} (${runs[0].id})` : name)))}.`,
  ]);
}

/** A table of seismic arrivals or other events, in samples or UTC, by file or by station. */
export const arrivals: LabelFormat = {
  name: 'a table of events',
  read({ path, contents, all, wanted, labelColumn }) {
    if (contents || wanted === 'values' || (labelColumn !== undefined && wanted !== 'events')) return undefined;
    const rows = readEventTable(path, wanted === 'events');
    if (!rows && wanted === 'events')
      throw new DataError(
        `${path} is not a table of arrivals. That has a header with file or station, and with phase and sample or time, or with itp and its.`,
      );
    if (!rows) return undefined;
    if (rows.every(({ events }) => events.length === 0)) throw new DataError(`${path} lists no event.`);
    const names = [...new Set(rows.flatMap(({ events }) => events.map(({ name }) => name)))];
    const others = names.filter((name) => !DIRECT_PHASE.test(name));
    // S is also a kind of heartbeat, and p a wave of one.
    const arePhases = names.some((name) => /^[ie]?P[gnb*1]?$/.test(name)) || others.length === 0;
    const asPhase = (event: TrueEvent) => {
      const [, phase] = DIRECT_PHASE.exec(event.name) ?? [];
      return phase ? { ...event, name: phase.toUpperCase() } : [];
    };
    const rowsOf = rowFinder(path, rows, all);
    const eventsOf = (subject: Subject) =>
      during(
        subject,
        rowsOf(subject).flatMap(({ events }) => events),
      );
    const unlisted = all.filter((subject) => rowsOf(subject).length === 0).map(({ name }) => name);
    if (all.length > 0 && all.every((subject) => eventsOf(subject).length === 0))
      throw new DataError(`no event of ${path} falls within the time of its recording. Its times are read as UTC.`);
    return {
      kind: 'events',
      origin: `the ${arePhases ? 'arrivals' : 'events'} in ${path}`,
      warnings: [
        unlisted.length > 0 &&
          `${path} has no row for ${counted(unlisted.length, 'recording')}, taken to hold no event: ${some(unlisted)}.`,
        arePhases && others.length > 0 && `${path}: only P and S arrivals are used, not ${some(others)}.`,
      ].filter((warning) => warning !== false),
      names: () => [...new Set(rows.flatMap(({ source }) => source ?? []))],
      truthOf: (subject) =>
        arePhases
          ? { kind: 'events', events: eventsOf(subject).flatMap(asPhase) }
          : { kind: 'events', events: eventsOf(subject), annotations: true },
    };
  },
};
