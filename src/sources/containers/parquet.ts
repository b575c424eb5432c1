// Parquet in Hugging Face's layout: a column of files, each a struct of bytes and path, and perhaps one of labels.
import { basename, posix } from 'node:path';
import type { FileMetaData, SchemaTree } from 'hyparquet';
import * as z from 'zod';
import { DataError, suggest, UsageError } from '../../errors.js';
import { type Bytes, bufferOf, FileBytes, memoryBytes } from '../../formats/bytes.js';
import { extensionOf, safeName, stemOf } from '../../formats/file-name.js';
import { ColumnChunk, isParquet, readFooter } from '../../formats/parquet.js';
import { LABEL_HEADING } from '../../formats/tables/cells.js';
import { some } from '../../wording.js';
import type { Container, Listing } from './container.js';

/** A row without a path is named for what its column's first file is. Readers go by the content in any case. */
const EXTENSIONS: [RegExp, string][] = [
  [/^\x89PNG/, '.png'],
  [/^RIFF....WAVE/s, '.wav'],
  [/^fLaC/, '.flac'],
  [/^\x93NUMPY/, '.npy'],
];

const nameOf = ({ element }: SchemaTree) => element.name;
const isPlain = ({ children, element }: SchemaTree) => children.length === 0 && element.repetition_type !== 'REPEATED';
const isBinary = (column: SchemaTree) =>
  isPlain(column) &&
  column.element.type === 'BYTE_ARRAY' &&
  !column.element.converted_type &&
  !column.element.logical_type;

/** The paths in the schema to the files' bytes, and to their names. */
function fileColumns({ children }: SchemaTree): { bytes: string[]; path?: string[] } {
  const holdsFiles = (column: SchemaTree) =>
    isBinary(column) || column.children.some((field) => nameOf(field) === 'bytes' && isBinary(field));
  const candidates = children.filter(holdsFiles);
  const column = candidates.find((each) => /^(image|img|audio)/i.test(nameOf(each))) ?? candidates[0];
  if (!column)
    throw new DataError(
      `has no column of pictures or sounds, only ${some(children.map(nameOf), 10)}. Save a table of numbers as CSV or npy.`,
    );
  if (isBinary(column)) return { bytes: [nameOf(column)] };
  const hasPath = column.children.some((field) => nameOf(field) === 'path' && isPlain(field));
  return { bytes: [nameOf(column), 'bytes'], path: hasPath ? [nameOf(column), 'path'] : undefined };
}

/** The names of each ClassLabel column's classes. */
function classLabels({ key_value_metadata }: FileMetaData): Map<string, string[]> {
  const text = key_value_metadata?.find(({ key }) => key === 'huggingface')?.value;
  const feature = z
    .object({ names: z.array(z.coerce.string()) })
    .optional()
    .catch(undefined);
  const schema = z.object({ info: z.object({ features: z.record(z.string(), feature) }) });
  const features = schema.safeParse(JSON.parse(text ?? '{}')).data?.info.features ?? {};
  return new Map(Object.entries(features).flatMap(([name, value]) => (value ? [[name, value.names] as const] : [])));
}

function labelColumnOf(
  { children }: SchemaTree,
  classes: ReadonlyMap<string, string[]>,
  { labelColumn, warn }: Listing,
) {
  const plain = children.filter((column) => isPlain(column) && !isBinary(column)).map(nameOf);
  if (labelColumn !== undefined) {
    if (plain.includes(labelColumn)) return labelColumn;
    throw new UsageError(`has no column of labels called "${labelColumn}". ${suggest(labelColumn, plain)}`);
  }
  const typed = plain.filter((name) => classes.has(name));
  const likely = typed.length > 0 ? typed : plain.filter((name) => LABEL_HEADING.test(name));
  const column = likely.length === 1 ? likely[0] : likely.find((name) => /^labels?$/i.test(name));
  if (!column && likely.length > 0)
    warn(`the labels could be in the column ${likely.join(' or ')}, so none are taken. Name one with --label-column.`);
  return column;
}

function* cellsOf(file: Bytes, metadata: FileMetaData, column: readonly string[]): Generator<unknown> {
  for (const [group, { num_rows }] of metadata.row_groups.entries()) {
    const chunk = new ColumnChunk(file, metadata, group, column);
    for (let row = 0; row < num_rows; row++) yield chunk.at(file, row);
  }
}

function namesOfRows(path: string, count: number, paths: unknown[], extension: () => string): string[] {
  // A path on its author's machine, or a URL, says nothing but the file's name.
  const names = paths.map((each) => {
    const text = typeof each === 'string' ? each.replaceAll('\\', '/') : '';
    return safeName(/^\/|:/.test(text) ? posix.basename(text.replace(/::.*/, '')) : text);
  });
  if (new Set(names).size === count && names.every(extensionOf)) return names;
  const [folder, ending] = [stemOf(basename(path)), extension()];
  return Array.from(
    { length: count },
    (_, row) => `${folder}/${String(row).padStart(Math.max(6, String(count).length), '0')}${ending}`,
  );
}

/** What this thread read last. The next row is most often on the same page. */
let current: { identity: string; metadata: FileMetaData; group?: number; chunk?: ColumnChunk } | undefined;

export const parquet: Container = {
  name: 'parquet',
  named: /\.parquet$/i,
  holds: (path, file) => file !== undefined && (isParquet(file) || extensionOf(path) === '.parquet'),
  *entries(path, listing) {
    const file = new FileBytes(path);
    try {
      const { metadata, schema } = readFooter(file);
      const columns = fileColumns(schema);
      const classes = classLabels(metadata);
      const labelColumn = labelColumnOf(schema, classes, listing);
      const classNames = classes.get(labelColumn ?? '');
      if (classNames) listing.nameClasses(classNames);
      const labels = labelColumn === undefined ? [] : [...cellsOf(file, metadata, [labelColumn])];
      // Reading the pages' headers shows at once whether they hold as many rows as the footer says, of a sane size.
      const counts = metadata.row_groups.map(
        ({ num_rows }, group) => new ColumnChunk(file, metadata, group, columns.bytes) && Number(num_rows),
      );
      const extension = () => {
        const [first] = cellsOf(file, metadata, columns.bytes);
        const start = first instanceof Uint8Array ? bufferOf(first).toString('latin1', 0, 16) : '';
        return EXTENSIONS.find(([magic]) => magic.test(start))?.[1] ?? '.jpg';
      };
      const paths = columns.path ? [...cellsOf(file, metadata, columns.path)] : [];
      const names = namesOfRows(
        path,
        counts.reduce((a, b) => a + b, 0),
        paths,
        extension,
      );
      let [group, first] = [0, 0];
      for (const [row, name] of names.entries()) {
        while (row - first >= Number(counts[group])) first += Number(counts[group++]);
        const cell = labels[row] ?? undefined;
        const written = typeof cell === 'string' || cell === undefined ? cell : Number(cell);
        const member = { container: 'parquet', offset: row, size: 0, detail: [group, row - first, ...columns.bytes] };
        // Hugging Face gives -1 to rows whose label is withheld.
        yield { name, member, written: classNames && written === -1 ? undefined : written };
      }
    } finally {
      file.close();
    }
  },
  open(file, { detail: [group, row, ...column] = [] }, identity) {
    if (current?.identity !== identity) current = { identity, metadata: readFooter(file).metadata };
    if (!current.chunk || current.group !== group) {
      current.chunk = new ColumnChunk(file, current.metadata, Number(group), column.map(String));
      current.group = Number(group);
    }
    const value = current.chunk.at(file, Number(row));
    if (value instanceof Uint8Array) return memoryBytes(value);
    throw new DataError('has only a path in the Parquet file, and no bytes. Give the folder of the files as --input');
  },
};
