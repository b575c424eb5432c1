import { DataError } from '../../../errors.js';
import { spoolInMemory } from '../../../formats/spool.js';
import { type ClockGap, IGNORE_CLOCK } from '../../../formats/tables/gaps.js';
import type { Column } from '../../../formats/tables/number-layout.js';
import { NumberTable, type TableClock } from '../../../formats/tables/number-table.js';
import { itemAt } from '../../../lists.js';
import type { Source } from '../../../sources/source.js';
import { figure } from '../../../wording.js';
import type { Reporter } from '../../stage.js';
import { recordingOfArray } from '../array-recording.js';
import type { ReadContext } from '../reader.js';
import { checkGap, labelsWithGaps, recordingWithGaps, type StoredStretch } from '../stretches.js';
import type { ArrayChoice, DataFormat, OpenedArray, SignalChoice } from './format.js';

/** A stated rate within this share of the clock's is taken to be the same. */
const SAME_RATE = 0.01;

interface Columns {
  columns: Column[];
  labels: Column[];
  clock?: TableClock;
}

function chooseColumns(table: NumberTable, { columns, labels: place }: ArrayChoice, warn: Reporter['warn']): Columns {
  if (place?.kind === 'key')
    throw new DataError(`is a table, which has no keys. For its column, give --labels column:${place.name}`);
  const isOneName = table.columns.some(({ name }) => name === place?.name);
  const names = isOneName && place ? [place.name] : (place?.name.split(',') ?? []);
  const labels = names.map((name) => table.columnOf(name));
  const chosen = columns?.map((name) => table.columnOf(name)) ?? table.valueColumns(labels, warn);
  return { columns: chosen.filter((column) => !labels.includes(column)), labels };
}

async function read(
  table: NumberTable,
  chosen: Columns,
  { skipValues }: ArrayChoice,
  { spool, warn }: ReadContext,
): Promise<OpenedArray & { gaps: ClockGap[] }> {
  if (!skipValues) return table.read(chosen, spool, warn);
  const { array, ...rest } = await table.read({ ...chosen, columns: [] }, spoolInMemory, warn);
  return { array: { ...array, shape: array.shape.with(1, chosen.columns.length) }, ...rest };
}

/** Takes the clock out of the columns, unless the user has chosen them. */
function withClock(table: NumberTable, chosen: Columns, choice: SignalChoice, warn: Reporter['warn']): Columns {
  const { columns, labels } = chosen;
  const clocks = table.clockColumns().filter((column) => !columns.includes(column) && !labels.includes(column));
  const unnamed = choice.columns ? undefined : table.unnamedClock(columns);
  if (unnamed && table.named && clocks.length === 0)
    throw new DataError([
      `its first column, "${unnamed.name}", rises evenly, and could be a clock or a channel.`,
      `Head it "time", or name the channels: --set read-signal.columns=${columns.slice(1).map(({ name }) => name)}`,
    ]);
  if (unnamed && !table.named) clocks.push(unnamed);
  const names = clocks.map(({ name }) => `"${name}"`).join(' and ');
  if (names && !choice.columns)
    warn(`the column ${names} is taken for a clock and left out; --set read-signal.columns chooses`);
  const clock = choice.clock === 'none' ? undefined : table.clock(clocks);
  return { columns: columns.filter((column) => !clocks.includes(column)), labels, clock };
}

/** A stated rate counts before the clock's, unless it is only a pipeline's rate for files that have none. */
function rateOf(clock: TableClock | undefined, choice: SignalChoice, warn: Reporter['warn']): number | undefined {
  const stated = choice.sampleRate;
  if (!clock) return stated;
  const { column, rate, steps } = clock;
  const option = '--set read-signal.sampleRate';
  if (rate) {
    if (!stated) return rate.rate;
    if (Math.abs(stated / rate.rate - 1) <= Math.max(rate.tolerance, SAME_RATE)) return stated;
    const found = `its clock "${column.name}" runs at ${figure(rate.rate)} Hz`;
    if (choice.clock === 'rate') {
      warn(`${found}, which counts in place of read-signal.sampleRate`);
      return rate.rate;
    }
    warn(
      `${found}, but the rows are taken at the stated ${stated} Hz; ${option}=${figure(rate.rate)} follows the clock`,
    );
    return stated;
  }
  const fits = (unit: number) => stated && Math.abs(stated * steps.usual * unit - 1) < 0.15;
  if (!(steps.usual > 1) || [1, 1e-3, 1e-6, 1e-9].some(fits)) return stated;
  const inMilliseconds = figure(1000 / steps.usual);
  const unclear = `its clock "${column.name}" steps by ${figure(steps.usual)} and names no unit; in milliseconds that is ${inMilliseconds} Hz (${option}=${inMilliseconds})`;
  if (stated && choice.clock === 'rate') throw new DataError([`${unclear}.`, IGNORE_CLOCK]);
  warn(unclear);
  return stated;
}

function stretchesBetween(gaps: readonly ClockGap[], rows: number): StoredStretch[] {
  const stretches = [{ stored: 0, first: 0, length: rows }];
  for (const { row, missingRows } of gaps) {
    const last = itemAt(stretches, -1);
    last.length = row - last.stored;
    stretches.push({ stored: row, first: last.first + last.length + missingRows, length: rows - row });
  }
  return stretches;
}

/** After a gap, a sample's number could count the rows or the clock's steps. */
function checkEventsPrecede(gap: ClockGap, { truth }: Source): void {
  if (truth?.kind === 'events' && truth.events.some(({ sample = 0 }) => sample >= gap.row))
    throw new DataError([
      `its clock jumps at line ${gap.line}, and the labels' sample numbers may or may not count the missing rows.`,
      `If they do, add those rows with NaN. ${IGNORE_CLOCK}`,
    ]);
}

const unitOf = ({ name, unit }: Column) => /[([]([^()[\]]*)[)\]]$/.exec(unit || name)?.[1] ?? unit;

export const csv: DataFormat<{ kind: 'csv'; columns: string[]; sampleRate?: number }> = {
  name: 'csv',
  title: 'CSV',
  extensions: ['.csv', '.tsv'],
  oftenLabels: true,
  hasColumns: true,
  async openArray({ bytes }, choice, context) {
    const table = new NumberTable(bytes, choice.decimal);
    const { array, labels } = await read(table, chooseColumns(table, choice, context.warn), choice, context);
    return { array, labels, rows: true };
  },
  async openRecording({ source, bytes }, choice, context) {
    const { warn } = context;
    const table = new NumberTable(bytes, choice.decimal);
    const chosen = withClock(table, chooseColumns(table, choice, warn), choice, warn);
    const rate = rateOf(chosen.clock, choice, warn);
    const { array, labels, gaps } = await read(table, chosen, choice, context);
    for (const { line, missingRows } of gaps) checkGap(missingRows / (rate ?? 1), choice.maxGap, `at line ${line}`);
    if (gaps[0]) {
      checkEventsPrecede(gaps[0], source);
      warn(`its clock jumps at line ${gaps[0].line}, and the rows that are missing are kept as a gap`);
      context.count('gaps', gaps.length * chosen.columns.length);
    }
    const names = table.named ? chosen.columns.map(({ name }) => name) : choice.channels;
    const stored = recordingOfArray(array, 0, names, rate);
    const stretches = stretchesBetween(gaps, stored.length);
    return {
      recording: recordingWithGaps(stored, stretches),
      labels: labels && labelsWithGaps(labels, stretches),
      units: chosen.columns.map(unitOf),
      rateFromClock: rate && !choice.sampleRate ? true : undefined,
      gapsFromClock: gaps.length > 0,
    };
  },
  async describe({ bytes }) {
    const table = new NumberTable(bytes);
    const sampleRate = table.clock(table.clockColumns())?.rate?.rate;
    return { kind: 'csv', columns: table.columns.map(({ name }) => name), ...(sampleRate ? { sampleRate } : {}) };
  },
  rows: ({ columns, sampleRate }) => [
    [
      `A table with the columns ${columns.join(', ')}${sampleRate ? `; its clock runs at ${figure(sampleRate)} Hz` : ''}`,
    ],
  ],
};
