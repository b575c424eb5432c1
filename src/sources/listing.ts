// The files that one --input holds, whatever kind of container it is.
import { existsSync } from 'node:fs';
import { basename, dirname, join, posix, relative, resolve } from 'node:path';
import { DataError, located, within } from '../errors.js';
import { type Bytes, memoryBytes, withFile } from '../formats/bytes.js';
import { kindOfFile } from '../formats/file-kind.js';
import { stemOf } from '../formats/file-name.js';
import { checkEncoding, isHidden } from '../formats/folder.js';
import { isGzip } from '../formats/gzip.js';
import { type Fields, isMetadataName, readMetadata } from '../formats/tables/records.js';
import { isCompressed } from '../formats/tar.js';
import { statGiven } from '../formats/text.js';
import type { FieldTable } from '../labels/fields.js';
import type { Container, ContainerEntry, Member } from './containers/container.js';
import { containers } from './containers/index.js';
import { readSource, type Source } from './source.js';
import { groupByKey, isNote, readNote } from './webdataset.js';

export interface SourceSearch {
  accepts(file: Source): boolean;
  /** Those of the accepted files that, among the others, are no sources. */
  straysAmong?(files: readonly Source[]): Source[];
  /** Paths that are no sources though they lie in the input: the output, or the labels. */
  avoid: readonly (string | undefined)[];
  /** Whether a source may be cut into several samples, as an array or a recording may. */
  cut?: boolean;
  /** Present where the labels that the input holds itself are wanted. `column` is the one that the user names. */
  labels?: { column?: string };
  /** Stops after about so many sources, for a look at what kind they are. */
  enough?: number;
  /** The entries of the folders that this call has walked, by their paths. A folder that is not there yet is added. */
  walked?: Map<string, ContainerEntry[]>;
}

export interface InputContents {
  /** The path as the user gave it. */
  input: string;
  /** Its path below a folder of containers. */
  shown?: string;
  sources: Source[];
  /** The names of files that are no sources. */
  strays: string[];
  /** What the input itself says of its sources. */
  rows: FieldTable['rows'];
  classes?: FieldTable['classes'];
}

function containerOf(path: string, file: Bytes | undefined): Container | undefined {
  const container = containers.find((each) => each.holds(path, file));
  if (container || !file || !isCompressed(file) || isGzip(file)) return container;
  throw new DataError(
    `is ${kindOfFile(file) ?? 'compressed'}. Of compressed files only zip and gzip are read. Unpack it first.`,
  );
}

/** A header's data lie beside it under the same stem, and a worker cannot search the archive for them. */
function attachNeighbours(sources: readonly Source[], others: ReadonlyMap<string, Member>): void {
  const byStem = new Map(sources.map((source) => [stemOf(source.name), source]));
  for (const [name, member] of others) {
    const source = byStem.get(stemOf(name));
    if (source) source.neighbours = { ...source.neighbours, [posix.basename(name)]: member };
  }
}

/** An entry's cells, with a way to read those that are files. */
function fieldsOf(file: Source, { fields, attached = {} }: ContainerEntry): Fields {
  const readers = Object.entries(attached).map(([field, member]) => [field, () => readSource({ ...file, member })]);
  return { ...fields, ...Object.fromEntries(readers) };
}

async function list(container: Container, input: string, search: SourceSearch): Promise<InputContents> {
  const { accepts, avoid, cut = false, labels, walked, enough = Infinity } = search;
  const root = resolve(input);
  const avoided = new Set(avoid.flatMap((path) => (path ? resolve(path) : [])));
  const nearby = new Set([...avoided].map((path) => relative(root, path)));
  const contents: InputContents = { input, sources: [], strays: [], rows: [] };
  const { sources, strays, rows } = contents;
  const places = new Map<string, number>();
  const notes = new Map<string, Fields>();
  const others = new Map<string, Member>();
  const walk = () =>
    container.entries(root, {
      enter: (path) => !avoided.has(path) && !isHidden(basename(path)) && !existsSync(join(path, '.tensorprep')),
      anyOrder: cut,
      labels,
      nameClasses(names) {
        contents.classes = names;
      },
    });

  if (walked && !walked.has(root)) walked.set(root, [...(walk() as Iterable<ContainerEntry>)]);
  const entries = walked?.get(root) ?? walk();

  function takeSource(file: Source): void {
    const { name, member } = file;
    const isGarbled = name.includes('\ufffd');
    if (member) container.check?.(name, member);
    else if (isGarbled) checkEncoding(join(root, name));
    if (isGarbled && places.has(name))
      throw new DataError(`has several names that are not UTF-8, and all read as ${name}. Unpack it, and rename them.`);
    // Of an archive's two entries with one name the later counts, as on extraction.
    const place = places.get(name) ?? sources.length;
    if (member || isGarbled) places.set(name, place);
    sources[place] = file;
  }

  /** Whether the file is about the sources. One that a reader would take is looked at even where no labels are wanted. */
  function takeMetadata(file: Source): boolean {
    if (!isMetadataName(file.name) || !(labels || accepts(file))) return false;
    const place = file.member ? file.name : join(input, file.name);
    const found = within(place, () => readMetadata(file.name, memoryBytes(readSource(file))));
    if (labels) for (const row of found) rows.push(row);
    return found.length > 0;
  }

  function take(entry: ContainerEntry): number {
    const { name, member, special } = entry;
    const file: Source = member ? { name, root, member } : { name, root };
    const isUsable = !special && !isHidden(name);
    if (nearby.has(name) || (isUsable && takeMetadata(file))) return sources.length;
    if (isUsable && accepts(file)) {
      takeSource(file);
      if (entry.fields) rows.push({ name, fields: fieldsOf(file, entry), line: 0 });
      return sources.length;
    }
    if (isUsable && isNote(file))
      notes.set(stemOf(name), { ...notes.get(stemOf(name)), ...(labels && readNote(file)) });
    else strays.push(name);
    if (cut && member) others.set(name, member);
    return sources.length;
  }
  // A folder may have a million entries, and each `await` takes a turn of the event loop's queue.
  if (Symbol.iterator in entries) {
    for (const entry of entries) if (take(entry) >= enough) break;
  } else {
    for await (const entry of entries) if (take(entry) >= enough) break;
  }

  if (others.size > 0) attachNeighbours(sources, others);
  if (!sources[0]?.member || rows.length > 0) return contents;
  const samples = groupByKey(sources, { notes, pictures: !cut, labelColumn: labels?.column });
  return {
    ...contents,
    sources: samples.sources,
    rows: labels ? samples.rows : [],
    strays: strays.concat(samples.passedOver),
  };
}

/** A file that is named outright is a source whatever its name, unless it is a container of them. */
export async function contentsOf(input: string, search: SourceSearch): Promise<InputContents> {
  const isFolder = statGiven(input, 'the input').isDirectory();
  try {
    const container = isFolder ? containerOf(input, undefined) : withFile(input, (file) => containerOf(input, file));
    if (container) return await list(container, input, isFolder ? search : { ...search, walked: undefined });
    return { input, sources: [{ name: basename(input), root: dirname(resolve(input)) }], strays: [], rows: [] };
  } catch (error) {
    throw isFolder ? error : located(input, error);
  }
}
