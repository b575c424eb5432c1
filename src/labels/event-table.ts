// Reads a table of arrivals or other events: one row per event, or one row per recording with a column per phase.
import { DataError, within } from '../errors.js';
import { isInteger, numberIn } from '../formats/tables/cells.js';
import { readRows } from '../formats/tables/name-layout.js';
import type { TrueEvent } from './truth.js';

const HEADER_WITHIN_ROWS = 20;
/** Seconds since 1970 are above this from 1973 on, and seconds into a recording never are. */
const LEAST_EPOCH_SECONDS = 1e8;

/** A sample's number in a table of events, and the row's own in any table that pandas saved. */
const ROW_NUMBER = /^(index|idx)$/;
/** Headings are compared in lower case, without separators or a unit. The first pattern that fits wins. */
const HEADINGS = {
  source: [/^(fname|file(name|path)?|path|tracename|source|waveform|record(ing)?(name)?|trace|name)$/],
  station: [/^(station(id|code|name)?|sta|traceid|seedid|waveformid|receivercode)$/, /^id$/],
  network: [/^(station)?net(work)?(code)?$/],
  phase: [/^(phase(type|hint|name|label)?|pick(type)?)$/],
  name: [/^(symbol|annotation|event|label|class|type)$/],
  sample: [/^((phase|arrival|pick|peak)(index|idx|sample)|samples?(index|number)?)$/, ROW_NUMBER],
  time: [/^((phase|arrival|pick|peak)time|(utc)?(date)?time(utc)?|timestamp|utc|arrival|onset)$/],
  date: [/^date$/],
};
const PHASE_COLUMN = /^(?:i?t([ps])|(?:trace)?([ps])(?:arrival|pick)?(?:sample|idx|index|time|arrival|pick))$/;
const ISO_TIME =
  /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)[T\s]+(\d\d?):(\d\d):(\d\d)(?:[.,](\d+))?\s*(?:Z|UTC|([+-])(\d\d):?(\d\d)?)?$/i;

export interface EventRow {
  /** The recording's name, where the table has a column of them. */
  source?: string;
  /** Such as MEM, NC.MEM or NC.MEM..EH. */
  station?: string;
  events: TrueEvent[];
}

function timeIn(text: string): number {
  const seconds = numberIn(text);
  if (seconds !== undefined && seconds >= LEAST_EPOCH_SECONDS && seconds < 1e10) return Math.round(seconds * 1e6);
  const [
    ,
    year,
    month = '',
    day = '',
    hour = '',
    minute,
    second,
    fraction = '',
    sign,
    zoneHours = '00',
    zoneMinutes = '00',
  ] = ISO_TIME.exec(text) ?? [];
  const zone = sign ? `${sign}${zoneHours}:${zoneMinutes}` : 'Z';
  const whole = Date.parse(
    `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}T${hour.padStart(2, '0')}:${minute}:${second}${zone}`,
  );
  if (year && !Number.isNaN(whole)) return whole * 1000 + Math.round(Number(`0.${fraction}`) * 1e6);
  throw new DataError(
    `"${text}" is not a time such as 2024-01-31T12:00:00.25. Write times so, or give sample numbers in a column headed "sample".`,
  );
}

function sampleIn(text: string): number {
  const sample = numberIn(text);
  if (/^[1-9]\d{0,2}(,\d{3})+$|^[1-9]\d{0,2}\.\d{3}$/.test(text) && !isInteger(text))
    throw new DataError(
      `"${text}" could have a decimal mark or a separator of thousands. Write sample numbers without either.`,
    );
  if (sample !== undefined && sample >= 0) return sample;
  throw new DataError(`"${text}" is not a sample's number.`);
}

/** Catalogues mark a missing arrival in several ways. */
const isBlank = (text: string) => /^(|nan|nat|none|null|n\/?a|#n\/a|-|-1(\.0*)?|\[\])$/i.test(text);

function eventAt(name: string, sample: string, time: string): TrueEvent[] {
  if (isBlank(sample) && isBlank(time)) return [];
  // A time needs a recording that knows its start, so a sample's number is kept beside it.
  if (isBlank(sample)) return [{ name, time: timeIn(time) }];
  return [{ name, sample: sampleIn(sample), time: ISO_TIME.test(time) ? timeIn(time) : undefined }];
}

function columnsOf(header: readonly string[]) {
  const headings = header.map((heading) => heading.toLowerCase().replace(/[([].*|[^a-z\d]/g, ''));
  const at = (role: keyof typeof HEADINGS) =>
    HEADINGS[role].map((pattern) => headings.findIndex((heading) => pattern.test(heading))).find((index) => index >= 0);
  const phases = headings.flatMap((heading, column) => {
    const [, short, long] =
      PHASE_COLUMN.exec(heading) ??
      (headings.includes('p') && headings.includes('s') ? /^([ps])$/.exec(heading) : null) ??
      [];
    // Without tp beside it, ts is a timestamp.
    const name = heading === 'ts' && !headings.includes('tp') ? undefined : (short ?? long)?.toUpperCase();
    return name ? { name, column, isTime: /^t[ps]$|time$/.test(heading) } : [];
  });
  const sample = headings[at('sample') ?? -1];
  return { at, phases, namesSamples: sample !== undefined && !ROW_NUMBER.test(sample) };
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
  const top = read(HEADER_WITHIN_ROWS);
  const headerAt = top.findIndex(({ cells }) => {
    const { at, phases, namesSamples } = columnsOf(cells);
    const isPlaced = (at('sample') ?? at('time')) !== undefined;
    const isNamed = at('name') !== undefined && (expected || (namesSamples && at('source') !== undefined));
    return cells.length > 1 && (phases.length > 0 || (isPlaced && (at('phase') !== undefined || isNamed)));
  });
  const header = top[headerAt];
  if (!header) return undefined;
  const { at, phases } = columnsOf(header.cells);
  const [source, station, network, sample, time, date] = (
    ['source', 'station', 'network', 'sample', 'time', 'date'] as const
  ).map(at);
  const name = at('phase') ?? at('name');

  return read()
    .slice(headerAt + 1)
    .map(({ cells, line }) =>
      within(`${path}: line ${line}`, () => {
        const cell = (column = -1) => cells[column] ?? '';
        // A column per phase may hold either form. Where a phase has both, its sample's number is used.
        const wide = ['P', 'S'].flatMap((phase) => {
          const [own] = phases.filter(({ name }) => name === phase).sort((a, b) => Number(a.isTime) - Number(b.isTime));
          const text = cell(own?.column).replace(/^\[+([^,\s]+)\]+$/, '$1');
          return own?.isTime || ISO_TIME.test(text) ? eventAt(phase, '', text) : eventAt(phase, text, '');
        });
        const events =
          phases.length > 0
            ? wide
            : eventAt(cell(name), cell(sample), `${/^\d\d?:/.test(cell(time)) ? cell(date) : ''} ${cell(time)}`.trim());
        if (events.some((event) => !event.name)) throw new DataError('it has no phase.');
        const code =
          cell(network) && !cell(station).includes('.') ? `${cell(network)}.${cell(station)}` : cell(station);
        return { source: cell(source) || undefined, station: code || undefined, events };
      }),
    );
}
