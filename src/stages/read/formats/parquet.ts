// A Parquet table of numbers. One with pictures or sounds in it is a container, and is read by `sources/`.
import type { FileMetaData, SchemaTree } from 'hyparquet';
import { DataError, suggest } from '../../../errors.js';
import type { Bytes } from '../../../formats/bytes.js';
import { isParquet, readFooter, readNested } from '../../../formats/parquet.js';
import { arrayLabels, flatArray, type StoredArray } from '../../../formats/stored-array.js';
import { columnCalled } from '../../../formats/tables/cells.js';
import { isClockName } from '../../../formats/tables/clock.js';
import type { StoredLabels } from '../../../formats/written-labels.js';
import { itemAt, sum } from '../../../lists.js';
import { holdsFiles, isPlain, nameOf } from '../../../sources/containers/parquet-columns.js';
import { bytesOf } from '../../../tensor/dtype.js';
import { counted, grouped, some } from '../../../wording.js';
import type { Reporter } from '../../stage.js';
import type { ArrayChoice, DataFormat } from './format.js';

/** One row group of one column is held at a time, beside the group's numbers. */
const MAX_GROUP_VALUES = 2 ** 27;
const NUMBER_TYPES = ['BOOLEAN', 'INT32', 'INT64', 'FLOAT', 'DOUBLE'];
const PANDAS_INDEX = /^__index_level_\d+__$/;

function holdsNumbers({ element, children }: SchemaTree): boolean {
  if (children.length > 0) return children.length === 1 && children.every(holdsNumbers);
  const meaning = element.logical_type?.type ?? element.converted_type ?? '';
  if (/^(DATE|TIME)/.test(meaning)) return false;
  return NUMBER_TYPES.includes(element.type ?? '') || ['FLOAT16', 'DECIMAL'].includes(meaning);
}

function columnNamed(all: readonly SchemaTree[], wanted: string): SchemaTree {
  const byName = columnCalled(all, wanted, nameOf);
  const column = byName ?? (/^-?\d+$/.test(wanted) ? all.at(Number(wanted)) : undefined);
  if (column) return column;
  throw new DataError(`has no column "${wanted}". ${suggest(wanted, all.slice(0, 50).map(nameOf))}`);
}

function chooseColumns(schema: SchemaTree, { columns, labels: place }: ArrayChoice, warn: Reporter['warn']) {
  if (place?.kind === 'key')
    throw new DataError(`is a table, which has no keys. For its column, give --labels column:${place.name}`);
  const all = schema.children.filter((column) => !PANDAS_INDEX.test(nameOf(column)));
  const labels = place?.name.split(',').map((name) => columnNamed(all, name)) ?? [];
  const rest = (columns?.map((name) => columnNamed(all, name)) ?? all).filter((column) => !labels.includes(column));
  const values = rest.filter((column) => holdsNumbers(column) && (columns || !isClockName(nameOf(column))));
  const others = some(rest.filter((column) => !values.includes(column)).map(nameOf), 8);
  if (others && columns) throw new DataError(`has no numbers in the column ${others}`);
  if (values.length === 0) throw new DataError('has no column of numbers beside its labels');
  if (others) warn(`the column ${others} is a clock or holds no numbers, and is left out`);
  return { values, labels };
}

async function cellsOf(bytes: Bytes, metadata: FileMetaData, group: number, column: SchemaTree): Promise<unknown[]> {
  const rows = itemAt(metadata.row_groups, group);
  const part = { ...metadata, row_groups: [rows], num_rows: rows.num_rows };
  return (await readNested(bytes, part, [nameOf(column)])).map((row) => row[nameOf(column)]);
}

/** A null is NaN, as an empty cell of a CSV is. */
const numbersIn = (cell: unknown): number[] =>
  Array.isArray(cell) ? cell.flatMap(numbersIn) : [cell === null || cell === undefined ? Number.NaN : Number(cell)];

/** How many numbers a row has in this column. */
async function widthOf(bytes: Bytes, metadata: FileMetaData, column: SchemaTree): Promise<number> {
  if (isPlain(column)) return 1;
  const group = metadata.row_groups.findIndex(({ num_rows }) => num_rows > 0);
  return numbersIn((await cellsOf(bytes, metadata, group, column))[0]).length;
}

async function* valueChunks(bytes: Bytes, metadata: FileMetaData, columns: readonly SchemaTree[], widths: number[]) {
  const width = sum(widths);
  for (const [group, { num_rows }] of metadata.row_groups.entries()) {
    const count = Number(num_rows);
    if (count * width > MAX_GROUP_VALUES)
      throw new DataError(
        `has a row group of ${grouped(count * width)} numbers; the limit is ${grouped(MAX_GROUP_VALUES)}. Save it with a smaller row_group_size.`,
      );
    const values = new Float64Array(count * width);
    let first = 0;
    for (const [place, column] of columns.entries()) {
      const wanted = itemAt(widths, place);
      for (const [row, cell] of (await cellsOf(bytes, metadata, group, column)).entries()) {
        const numbers = numbersIn(cell);
        if (numbers.length !== wanted)
          throw new DataError(
            `has lists of ${wanted} and of ${numbers.length} numbers in the column ${nameOf(column)}`,
          );
        values.set(numbers, row * width + first);
      }
      first += wanted;
    }
    yield bytesOf(values);
  }
}

async function textLabels(bytes: Bytes, metadata: FileMetaData, column: SchemaTree): Promise<StoredLabels> {
  const indices = new Uint32Array(Number(metadata.num_rows));
  const known = new Map<string, number>();
  let row = 0;
  for (const group of metadata.row_groups.keys()) {
    for (const cell of await cellsOf(bytes, metadata, group, column)) {
      const text = String(cell ?? '');
      const index = known.get(text) ?? known.size;
      known.set(text, index);
      indices[row++] = index;
    }
  }
  const texts = [...known.keys()];
  return { count: row, read: (from, to) => Array.from(indices.subarray(from, to), (index) => itemAt(texts, index)) };
}

const isTable = (bytes: Bytes) => !readFooter(bytes).schema.children.some(holdsFiles);

export const parquet: DataFormat<{ kind: 'parquet'; columns: string[]; rows: number }> = {
  name: 'parquet',
  title: 'Parquet',
  extensions: ['.parquet'],
  recognises: isParquet,
  oftenLabels: true,
  hasColumns: true,
  isSource: isTable,
  async openArray({ bytes }, choice, { spoolPart, warn }) {
    const { metadata, schema } = readFooter(bytes);
    const rows = Number(metadata.num_rows);
    if (rows === 0) throw new DataError('has no rows');
    const { values, labels } = chooseColumns(schema, choice, warn);
    async function read(columns: readonly SchemaTree[], part: string, skip = false): Promise<StoredArray> {
      const widths = await Promise.all(columns.map((column) => widthOf(bytes, metadata, column)));
      const stored = await spoolPart(part)(() => (skip ? [] : valueChunks(bytes, metadata, columns, widths)));
      return flatArray(stored, 0, 'float64', [rows, sum(widths)]);
    }
    const array = await read(values, 'values', choice.skipValues);
    const about = values.every(isPlain) ? { channels: values.map(nameOf) } : undefined;
    const opened = { array, about, rows: true, timeAxis: 0 };
    const [label, second] = labels;
    if (!label) return opened;
    if (!second && !holdsNumbers(label)) return { ...opened, labels: await textLabels(bytes, metadata, label) };
    const text = labels.find((column) => !holdsNumbers(column));
    if (text) throw new DataError(`has no numbers in the column ${nameOf(text)}, which is one of several of labels`);
    return { ...opened, labels: arrayLabels(await read(labels, 'labels')) };
  },
  async describe({ bytes }) {
    const { metadata, schema } = readFooter(bytes);
    return { kind: 'parquet', columns: schema.children.map(nameOf), rows: Number(metadata.num_rows) };
  },
  rows: ({ columns, rows }) => [[`A Parquet table of ${counted(rows, 'row')}, with the columns ${columns.join(', ')}`]],
};
