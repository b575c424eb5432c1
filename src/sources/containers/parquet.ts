// Parquet in Hugging Face's layout: a column of files, each a struct of bytes and path, and perhaps others of labels.
import { basename, posix } from 'node:path';
import type { FileMetaData, SchemaTree } from 'hyparquet';
import { DataError } from '../../errors.js';
import { type Bytes, bufferOf, FileBytes, memoryBytes } from '../../formats/bytes.js';
import { extensionOf, safeName, stemOf } from '../../formats/file-name.js';
import { ColumnChunk, isParquet, readFooter, readNested } from '../../formats/parquet.js';
import type { Fields } from '../../formats/tables/records.js';
import { itemAt, sum } from '../../lists.js';
import type { Container } from './container.js';
import { classNames, holdsFiles, isPlain, labelColumns, nameOf, pathsOf, sampleColumn } from './parquet-columns.js';

/** A row without a path is named for what its column's first file is. Readers go by the content in any case. */
const EXTENSIONS: [RegExp, string][] = [
  [/^\x89PNG/, '.png'],
  [/^RIFF....WAVE/s, '.wav'],
  [/^fLaC/, '.flac'],
  [/^\x93NUMPY/, '.npy'],
];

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
  const folder = stemOf(basename(path));
  const ending = extension();
  return Array.from(
    { length: count },
    (_, row) => `${folder}/${String(row).padStart(Math.max(6, String(count).length), '0')}${ending}`,
  );
}

/** The cells of columns that hold no files, row by row. */
async function readFields(file: Bytes, metadata: FileMetaData, columns: readonly SchemaTree[]): Promise<Fields[]> {
  const nested = columns.filter((column) => !isPlain(column)).map(nameOf);
  const rows: Fields[] = nested.length > 0 ? await readNested(file, metadata, nested) : [];
  for (const name of columns.filter(isPlain).map(nameOf)) {
    let row = 0;
    for (const cell of cellsOf(file, metadata, [name])) {
      rows[row] = { ...rows[row], [name]: cell };
      row++;
    }
  }
  return rows;
}

/** What this thread read last. The next row is most often on the same page. */
let current: { identity: string; metadata: FileMetaData; place?: string; chunk?: ColumnChunk } | undefined;

export const parquet: Container = {
  name: 'parquet',
  named: /\.parquet$/i,
  // A table with no files in it is one source, of arrays.
  holds: (path, file) =>
    file !== undefined &&
    (isParquet(file) || extensionOf(path) === '.parquet') &&
    readFooter(file).schema.children.some(holdsFiles),
  async *entries(path, { anyOrder, labels, nameClasses }) {
    const file = new FileBytes(path);
    try {
      const { metadata, schema } = readFooter(file);
      const samples = sampleColumn(schema, anyOrder);
      const columns = pathsOf(samples);
      const classes = classNames(metadata);
      nameClasses(classes);
      const others = schema.children.filter((column) => column !== samples);
      const labelled = labels ? labelColumns(others, classes, labels.column) : [];
      const masks = labelled.filter(holdsFiles);
      const fields = await readFields(
        file,
        metadata,
        labelled.filter((column) => !holdsFiles(column)),
      );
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
      const names = namesOfRows(path, sum(counts), paths, extension);
      let row = 0;
      for (const [group, count] of counts.entries()) {
        for (let inGroup = 0; inGroup < count; inGroup++, row++) {
          const memberIn = (column: SchemaTree) => ({
            container: 'parquet',
            offset: row,
            size: 0,
            detail: [group, inGroup, ...pathsOf(column).bytes],
          });
          const attached = Object.fromEntries(masks.map((column) => [nameOf(column), memberIn(column)]));
          const own = labelled.length > 0 && { fields: fields[row] ?? {}, attached };
          yield { name: itemAt(names, row), member: memberIn(samples), ...own };
        }
      }
    } finally {
      file.close();
    }
  },
  open(file, { detail: [group, row, ...column] = [] }, identity) {
    if (current?.identity !== identity) current = { identity, metadata: readFooter(file).metadata };
    const place = `${group} ${column}`;
    if (!current.chunk || current.place !== place) {
      current.chunk = new ColumnChunk(file, current.metadata, Number(group), column.map(String));
      current.place = place;
    }
    const value = current.chunk.at(file, Number(row));
    if (value instanceof Uint8Array) return memoryBytes(value);
    throw new DataError('has only a path in the Parquet file, and no bytes. Give the folder of the files as --input');
  },
};
