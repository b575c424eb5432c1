// Reads one column of a Parquet file a page at a time. hyparquet's own readers hold a whole row group, of any size.
import { createRequire } from 'node:module';
import { crc32, gunzipSync } from 'node:zlib';
import type { ColumnMetaData, CompressionCodec, Compressors, FileMetaData, SchemaTree } from 'hyparquet';
import type { ColumnDecoder, DecodedArray, PageHeader } from 'hyparquet/src/types.js';
import { DataError, messageOf, TensorprepError } from '../errors.js';
import { byteSize, grouped } from '../wording.js';
import { type Bytes, bufferOf, startsWith, viewOf } from './bytes.js';

const MAX_FOOTER_BYTES = 100e6;
/** A page holds many pictures, so a large one is refused only if it also expands far more than pictures do. */
const MAX_PAGE_BYTES = 256e6;
const MAX_PAGE_RATIO = 4;
/** A page's header is short, unless it quotes the page's least and greatest values. */
const HEADER_BYTES = [1 << 10, 1 << 16, 1 << 24];

const load = createRequire(import.meta.url);
const columns = () => load('hyparquet/src/column.js') as typeof import('hyparquet/src/column.js');
const schemas = () => load('hyparquet/src/schema.js') as typeof import('hyparquet/src/schema.js');
const conversions = () => load('hyparquet/src/convert.js') as typeof import('hyparquet/src/convert.js');
const footers = () => load('hyparquet/src/metadata.js') as typeof import('hyparquet/src/metadata.js');
const codecs = () => load('hyparquet-compressors') as typeof import('hyparquet-compressors');

export const isParquet = (bytes: Bytes): boolean => startsWith(bytes, 'PAR1');

function compressorsFor(codec: CompressionCodec): Compressors | undefined {
  if (codec === 'UNCOMPRESSED' || codec === 'SNAPPY') return undefined;
  // hyparquet's gzip skips the checksum.
  if (codec === 'GZIP') return { GZIP: (packed, size) => gunzipSync(packed, { maxOutputLength: size || 1 }) };
  const expand = codecs().compressors[codec];
  // Its LZ4 fails on an empty page, which is the dictionary of a column of nulls.
  return expand && { [codec]: (packed: Uint8Array, size: number) => (size ? expand(packed, size) : new Uint8Array()) };
}

function orDamaged<T>(work: () => T): T {
  try {
    return work();
  } catch (cause) {
    if (cause instanceof TensorprepError) throw cause;
    throw new DataError(`is a truncated or damaged Parquet file (${messageOf(cause)})`, { cause });
  }
}

export function readFooter(file: Bytes): { metadata: FileMetaData; schema: SchemaTree } {
  return orDamaged(() => {
    const end = bufferOf(file.read(file.size - 8, 8));
    const length = end.readUInt32LE() + 8;
    if (end.toString('latin1', 4) !== 'PAR1' || length > MAX_FOOTER_BYTES) throw new Error('it lacks its footer');
    const metadata = footers().parquetMetadata(new Uint8Array(file.read(file.size - length, length)).buffer);
    return { metadata, schema: footers().parquetSchema(metadata) };
  });
}

interface Page {
  header: PageHeader;
  /** Where its data starts. */
  offset: number;
  /** Its first row within the row group, and the row after its last. */
  from: number;
  to: number;
}

function headerAt(file: Bytes, offset: number): { header: PageHeader; length: number } {
  let fault: unknown;
  for (const most of HEADER_BYTES) {
    const reader = { view: viewOf(new Uint8Array(file.read(offset, Math.min(most, file.size - offset)))), offset: 0 };
    try {
      const header = columns().parquetHeader(reader);
      if (reader.offset < reader.view.byteLength) return { header, length: reader.offset };
    } catch (error) {
      fault = error;
    }
  }
  throw fault ?? new Error('a page has no header');
}

function pagesOf(file: Bytes, chunk: ColumnMetaData): Page[] {
  const pages: Page[] = [];
  let at = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
  for (let from = 0; from < chunk.num_values; ) {
    const { header, length } = headerAt(file, at);
    const { compressed_page_size: packed, uncompressed_page_size: size } = header;
    if (!(packed >= 0 && size >= 0)) throw new Error('a page has no size');
    if (size > MAX_PAGE_BYTES && size > MAX_PAGE_RATIO * packed)
      throw new DataError(`has a page that expands to ${byteSize(size)}; the limit is ${byteSize(MAX_PAGE_BYTES)}`);
    const to = from + ((header.data_page_header ?? header.data_page_header_v2)?.num_values ?? 0);
    pages.push({ header, offset: at + length, from, to });
    at = at + length + packed;
    from = to;
  }
  return pages;
}

function readPacked(file: Bytes, { header, offset }: Page): Uint8Array {
  const packed = file.read(offset, header.compressed_page_size);
  if (header.crc !== undefined && crc32(packed) !== header.crc >>> 0)
    throw new Error(`the page at byte ${grouped(offset)} has a wrong checksum`);
  return packed;
}

/** One row group's share of a column that is not a list. It keeps the last page that it has read. */
export class ColumnChunk {
  readonly #pages: Page[];
  readonly #decoder: ColumnDecoder;
  #dictionary?: DecodedArray;
  #held?: { page: Page; values: ArrayLike<unknown> };

  /** `column` is the path to a leaf of the schema, such as image, bytes. */
  constructor(file: Bytes, { schema, row_groups }: FileMetaData, group: number, column: readonly string[]) {
    const chunk = row_groups[group]?.columns.find(
      ({ meta_data }) => meta_data?.path_in_schema.join() === column.join(),
    )?.meta_data;
    const schemaPath = orDamaged(() => schemas().getSchemaPath(schema, [...column]));
    const leaf = schemaPath.at(-1);
    if (!chunk || !leaf || chunk.num_values !== row_groups[group]?.num_rows)
      throw new DataError(`is a damaged Parquet file: a row group lacks the values of ${column.join('.')}`);
    this.#pages = orDamaged(() => pagesOf(file, chunk));
    this.#decoder = {
      pathInSchema: [...column],
      type: chunk.type,
      element: leaf.element,
      schemaPath,
      codec: chunk.codec,
      parsers: conversions().DEFAULT_PARSERS,
      compressors: compressorsFor(chunk.codec),
      // Otherwise a picture's bytes are decoded as text.
      utf8: false,
    };
  }

  #decode(file: Bytes, page: Page) {
    return columns().readPage(
      { view: viewOf(readPacked(file, page)), offset: 0 },
      page.header,
      this.#decoder,
      this.#dictionary,
      0,
    );
  }

  #valuesOf(file: Bytes, page: Page): ArrayLike<unknown> {
    const { data_page_header, data_page_header_v2 } = page.header;
    const dictionary = this.#pages.find(({ header }) => header.type === 'DICTIONARY_PAGE');
    // Writers give up the dictionary when it grows large, and later pages then do not need it.
    if (!dictionary || !(data_page_header ?? data_page_header_v2)?.encoding.endsWith('DICTIONARY'))
      this.#dictionary = undefined;
    else this.#dictionary ??= conversions().convert(this.#decode(file, dictionary).data ?? [], this.#decoder);
    const { data = [], definitionLevels } = this.#decode(file, page);
    if (!definitionLevels?.length) return data;
    // A field of a struct comes without its nulls.
    const present = schemas().getMaxDefinitionLevel(this.#decoder.schemaPath);
    let next = 0;
    return Array.from(definitionLevels, (level) => (level === present ? data[next++] : null));
  }

  /** The value in a row of the group, or null. */
  at(file: Bytes, row: number): unknown {
    if (!this.#held || row < this.#held.page.from || row >= this.#held.page.to) {
      const page = this.#pages.find(({ to }) => row < to);
      if (!page) throw new DataError('is a damaged Parquet file: a row is missing');
      this.#held = undefined;
      this.#held = { page, values: orDamaged(() => this.#valuesOf(file, page)) };
    }
    return this.#held.values[row - this.#held.page.from] ?? null;
  }
}

/** Columns of lists and structs, as an object for each row. They are held whole, so they should be small. */
export async function readNested(
  file: Bytes,
  metadata: FileMetaData,
  names: string[],
): Promise<Record<string, unknown>[]> {
  const { parquetReadObjects } = load('hyparquet/src/read.js') as typeof import('hyparquet/src/read.js');
  const chunks = metadata.row_groups.flatMap((group) => group.columns.flatMap(({ meta_data }) => meta_data ?? []));
  const wanted = chunks.filter(({ path_in_schema: [name = ''] }) => names.includes(name));
  // hyparquet checks neither a page's size nor its checksum.
  for (const chunk of wanted) orDamaged(() => pagesOf(file, chunk).map((page) => readPacked(file, page).length));
  const compressors = Object.assign({}, ...new Set(wanted.map(({ codec }) => compressorsFor(codec))));
  const slice = (start: number, end = file.size) => new Uint8Array(file.read(start, end - start)).buffer;
  try {
    return await parquetReadObjects({ file: { byteLength: file.size, slice }, metadata, columns: names, compressors });
  } catch (cause) {
    throw new DataError(`is a truncated or damaged Parquet file (${messageOf(cause)})`, { cause });
  }
}
