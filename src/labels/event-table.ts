// Reads a table of arrivals or other events: one row per event, or one row per recording with a column per phase.
import { DataError, within } from '../errors.js';
import { mayBeThousands, numberIn } from '../formats/tables/cells.js';
import { isMoment, utcMicroseconds } from '../formats/tables/dates.js';
import { findHeader } from '../formats/tables/header.js';
import { HEADER_WITHIN_ROWS, readRows } from '../formats/tables/name-layout.js';
import type { TableRow } from '../formats/tables/rows.js';
import type { TrueEvent } from './truth.js';

const LEAST_COLUMNS = 2;
/** Seconds since 1970 are above this from 1973 on, and seconds into a recording never are. */
const LEAST_EPOCH_SECONDS = 1e8;

/** Headings are compared in lower case, without separators or a unit. The first pattern that fits wins. */
const HEADINGS = {
  source: [/^(fname|file(name|path)?|path|tracename|waveform|record(ing)?(name)?|trace)$/, /^(source|name)$/],
  station: [/^(station(id|code|name)?|sta|traceid|seedid|waveformid|receivercode)$/, /^id$/],
  network: [/^(station)?net(work)?(code)?$/],
  channel: [/^(cha(n(nel)?)?(code)?|comp(onent)?)$/],
  phase: [/^(phase(type|hint|name|label)?|pick(type)?)$/],
  name: [/^(symbol|annotation|label|class)$/, /^(event|type)$/],
  sample: [/^(phase|arrival|pick|peak|onset)(index|idx|sample)$/, /^sample(index|number)?$/],
  /** These may also be the row's own number or the recording's length, so they count only where nothing else does. */
  index: [/^samples$/, /^(index|idx)$/],
  // Beside a column that is named for the arrival, a plain time is that of the earthquake.
  time: [
    /^(phase|arr(ival)?|pick|peak|onset)(date)?time(stamp|utc)?$/,
    /^(arrival|onset)$/,
    /^((utc)?(date)?time(utc)?|timestamp|utc)$/,
  ],
  date: [/^(phase|arrival|pick)date$/, /^date$/],
};
const PHASE_COLUMN = /^(?:i?t([ps])|(?:trace)?([ps])(?:arrival|pick)?(?:sample|idx|index|time|arrival|pick))$/;

type Role = keyof typeof HEADINGS;

interface EventColumns {
  /** The columns that could have a role, by the best pattern that fits any. */
  withRole(role: Role): number[];
  /** In a table with a row per recording. */
  phases: { name: string; column: number; isTime: boolean }[];
}

export interface EventRow {
  /** The recording's name, where the table has a column of them. */
  source?: string;
  /** Such as MEM, NC.MEM or NC.MEM..EH. */
  station?: string;
  /** Where it has a column of its own. */
  channel?: string;
  events: TrueEvent[];
}

function timeIn(text: string): number {
  const seconds = numberIn(text);
  if (seconds !== undefined && seconds >= LEAST_EPOCH_SECONDS && seconds < 1e10) return Math.round(seconds * 1e6);
  const time = utcMicroseconds(text);
  if (time !== undefined) return time;
  throw new DataError(
    `"${text}" is not a time such as 2024-01-31T12:00:00.25. Write times so, or give sample numbers in a column headed "sample".`,
  );
}

function sampleIn(text: string): number {
  if (mayBeThousands(text))
    throw new DataError(
      `"${text}" could have a decimal mark or a separator of thousands. Write sample numbers without either.`,
    );
  const sample = numberIn(text);
  if (sample !== undefined && sample >= 0) return sample;
  throw new DataError(`"${text}" is not a sample's number.`);
}

/** Catalogues mark a missing arrival in several ways. */
const isBlank = (text: string) => /^(|nan|nat|none|null|n\/?a|#n\/a|-|-1(\.0*)?|\[\])$/i.test(text);

function eventAt(name: string, sample: string, time: string): TrueEvent[] {
  if (isBlank(sample) && isBlank(time)) return [];
  if (!name) throw new DataError('it has no phase.');
  if (isBlank(sample)) return [{ name, time: timeIn(time) }];
  // A time needs a recording that knows its start, so a sample's number is kept beside it.
  return [{ name, sample: sampleIn(sample), time: utcMicroseconds(time) }];
}

function columnsOf(header: readonly string[]): EventColumns {
  const headings = header.map((heading) => heading.toLowerCase().replace(/[([].*|[^a-z\d]/g, ''));
  const fitting = (pattern: RegExp) => [...headings.keys()].filter((column) => pattern.test(headings[column] ?? ''));
  const hasBareLetters = headings.includes('p') && headings.includes('s');
  const phases = headings.flatMap((heading, column) => {
    // Without tp beside it, ts is a timestamp.
    if (heading === 'ts' && !headings.includes('tp')) return [];
    const [, short, long] = PHASE_COLUMN.exec(heading) ?? [];
    const name = hasBareLetters && /^[ps]$/.test(heading) ? heading : (short ?? long);
    return name ? { name: name.toUpperCase(), column, isTime: /^t[ps]$|time$/.test(heading) } : [];
  });
  return { phases, withRole: (role) => HEADINGS[role].map(fitting).find((found) => found.length > 0) ?? [] };
}

function headsEvents(cells: readonly string[], expected: boolean): boolean {
  const { withRole, phases } = columnsOf(cells);
  const has = (role: Role) => withRole(role).length > 0;
  const isPlaced = has('sample') || has('time') || has('index');
  const isNamed = has('name') && (expected || (has('sample') && has('source')));
  return cells.length >= LEAST_COLUMNS && (phases.length > 0 || (isPlaced && (has('phase') || isNamed)));
}

/** Gives a reader for a table with a row per recording. A phase's column may hold sample numbers or times. */
function phaseColumnReader({ phases }: EventColumns): (cells: readonly string[]) => TrueEvent[] {
  return (cells) =>
    ['P', 'S'].flatMap((phase) => {
      const own = phases
        .filter(({ name }) => name === phase)
        .map(({ column, isTime }) => {
          const text = (cells[column] ?? '').replace(/^\[+([^,\s]+)\]+$/, '$1');
          return { text, isTime: isTime || isMoment(text) };
        });
      const sample = own.find(({ isTime }) => !isTime);
      const time = own.find(({ isTime }) => isTime);
      return sample && isBlank(sample.text) ? [] : eventAt(phase, sample?.text ?? '', time?.text ?? '');
    });
}

/** Gives a reader for a table with a row per event. */
function eventRowReader({ withRole }: EventColumns, header: readonly string[], rows: readonly TableRow[]) {
  const onlyColumn = (role: Role) => {
    const [column, ...others] = withRole(role);
    const other = others.find((at) => rows.some(({ cells }) => cells[at] !== cells[column ?? 0]));
    if (column === undefined || other === undefined) return column;
    throw new DataError(
      `the events could be at "${header[column]}" or at "${header[other]}". Rename the other column.`,
    );
  };
  const stated = onlyColumn('sample');
  const time = stated === undefined ? onlyColumn('time') : withRole('time')[0];
  const [index] = stated === undefined && time === undefined ? withRole('index') : [];
  if (index !== undefined && rows.length > 1 && rows.every(({ cells }, row) => cells[index] === String(row)))
    throw new DataError(`its column "${header[index]}" only counts the rows. Add a column headed "sample" or "time".`);
  const [name] = [...withRole('phase'), ...withRole('name')];
  const [date] = withRole('date');
  return (cells: readonly string[]) => {
    const cell = (column = -1) => cells[column] ?? '';
    const moment = /^\d\d?:/.test(cell(time)) ? `${cell(date)} ${cell(time)}`.trim() : cell(time);
    return eventAt(cell(name).normalize('NFKC'), cell(stated ?? index), moment);
  };
}

/**
 * Undefined where the table is of another kind. `file,label,time` could be either, and is taken for events only where
 * they are `expected`.
 */
export function readEventTable(path: string, expected: boolean): EventRow[] | undefined {
  const read = (most?: number) =>
    readRows(path, 'the label file', () => false, most).map(({ cells, line }) => ({
      line,
      cells: cells.length === 1 ? cells.join().split(/\s+/) : cells,
    }));
  const { start, header } = findHeader(read(HEADER_WITHIN_ROWS), {
    width: LEAST_COLUMNS,
    isKnownHeader: (cells) => headsEvents(cells, expected),
    mayBeRecord: () => true,
  });
  if (!header || !headsEvents(header, expected)) return undefined;
  const rows = read().slice(start);
  const columns = columnsOf(header);
  const eventsIn =
    columns.phases.length > 0 ? phaseColumnReader(columns) : within(path, () => eventRowReader(columns, header, rows));
  const roles = ['source', 'station', 'network', 'channel'] as const;
  const placeColumns = roles.map((role) => columns.withRole(role)[0] ?? -1);
  return rows.map(({ cells, line }) => {
    const [source, code, network, channel] = placeColumns.map((column) => cells[column] || undefined);
    const station = code && network && !code.includes('.') ? `${network.replace(/\.$/, '')}.${code}` : code;
    return {
      source,
      station: station?.normalize('NFKC'),
      channel,
      events: within(`${path}: line ${line}`, () => eventsIn(cells)),
    };
  });
}
