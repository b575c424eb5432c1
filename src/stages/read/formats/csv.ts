import { DataError } from '../../../errors.js';
import { spoolInMemory } from '../../../formats/spool.js';
import type { Column } from '../../../formats/tables/number-layout.js';
import { NumberTable, type TableClock } from '../../../formats/tables/number-table.js';
import { figure } from '../../../wording.js';
import type { Noting } from '../../stage.js';
import { recordingOfArray } from '../array-recording.js';
import type { ReadContext } from '../reader.js';
import type { Choice, DataFormat, OpenedArray } from './format.js';

/** A stated rate within this share of the clock's is taken to be the same. */
const SAME_RATE = 0.01;

interface Columns {
  columns: Column[];
  labels: Column[];
  clock?: TableClock;
}

function chooseColumns(table: NumberTable, { columns, labels: place }: Choice, warn: Noting['warn']): Columns {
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
  { skipValues }: Choice,
  { spool, warn }: ReadContext,
): Promise<OpenedArray> {
  if (!skipValues) return table.read(chosen, spool, warn);
  const { array, labels } = await table.read({ ...chosen, columns: [] }, spoolInMemory, warn);
  return { array: { ...array, shape: array.shape.with(1, chosen.columns.length) }, labels };
}

/** A stated rate counts before the clock's, since a clock's unit is sometimes a guess. */
function checkClock({ column, rate, step }: TableClock, stated: number | undefined, warn: Noting['warn']): void {
  const option = '--set read-signal.sampleRate';
  if (rate && stated && Math.abs(stated / rate.rate - 1) > Math.max(rate.tolerance, SAME_RATE)) {
    const found = figure(rate.rate);
    warn(
      `its clock "${column.name}" runs at ${found} Hz, but the rows are taken at the stated ${stated} Hz; ${option}=${found} follows the clock`,
    );
  }
  if (rate || !(step > 1)) return;
  const inMilliseconds = figure(1000 / step);
  const fits = (unit: number) => stated && Math.abs(stated * step * unit - 1) < 0.15;
  if (![1, 1e-3, 1e-6, 1e-9].some(fits))
    warn(
      `its clock "${column.name}" steps by ${figure(step)} and names no unit; in milliseconds that is ${inMilliseconds} Hz (${option}=${inMilliseconds})`,
    );
}

export const csv: DataFormat<{ kind: 'csv'; columns: string[]; sampleRate?: number }> = {
  name: 'csv',
  title: 'CSV',
  extensions: ['.csv', '.tsv'],
  oftenLabels: true,
  async openArray({ bytes }, choice, context) {
    const table = new NumberTable(bytes, choice.decimal);
    return { ...(await read(table, chooseColumns(table, choice, context.warn), choice, context)), rows: true };
  },
  async openRecording({ bytes }, choice, context) {
    const { warn } = context;
    const table = new NumberTable(bytes, choice.decimal);
    const { columns, labels } = chooseColumns(table, choice, warn);
    const clock = table.clock([...columns, ...labels]);
    if (!choice.columns) {
      const left = table.clockColumns().filter((column) => !columns.includes(column) && !labels.includes(column));
      const names = left.map(({ name }) => `"${name}"`).join(' and ');
      if (names) warn(`the column ${names} is taken for a clock and left out; --set read-signal.columns chooses`);
      if (columns[0]?.index === 0 && table.columns.length > 1 && table.risesEvenly())
        warn(
          'has a first column that rises evenly, like a clock, and is taken as values. To leave it out, set read-signal.columns or read-array.columns',
        );
    }
    if (clock) checkClock(clock, choice.sampleRate, warn);
    const opened = await read(table, { columns, labels, clock }, choice, context);
    const names = table.named ? columns.map(({ name }) => name) : choice.channels;
    const recording = recordingOfArray(opened.array, 0, names, choice.sampleRate ?? clock?.rate?.rate);
    return { recording, labels: opened.labels, rateFromClock: !choice.sampleRate && clock?.rate ? true : undefined };
  },
  async describe({ bytes }) {
    const table = new NumberTable(bytes);
    const sampleRate = table.clock([])?.rate?.rate;
    return { kind: 'csv', columns: table.columns.map(({ name }) => name), ...(sampleRate ? { sampleRate } : {}) };
  },
  rows: ({ columns, sampleRate }) => [
    [
      `A table with the columns ${columns.join(', ')}${sampleRate ? `; its clock runs at ${figure(sampleRate)} Hz` : ''}`,
    ],
  ],
};
