// The files that one --input holds, whatever kind of container it is.
import { existsSync } from 'node:fs';
import { basename, dirname, join, posix, relative, resolve } from 'node:path';
import { DataError, located } from '../errors.js';
import { type Bytes, bufferOf, withFile } from '../formats/bytes.js';
import { kindOfFile } from '../formats/file-kind.js';
import { extensionOf, stemOf } from '../formats/file-name.js';
import { checkEncoding, isHidden } from '../formats/folder.js';
import { isCompressed } from '../formats/tar.js';
import { statGiven } from '../formats/text.js';
import type { Container, Entry, Member } from './containers/container.js';
import { containers } from './containers/index.js';
import { peek, type Source } from './source.js';

/** A .cls file holds one label. */
const MAX_LABEL_BYTES = 1024;

export interface Search {
  accepts(file: Source): boolean;
  /** Paths that are no sources though they lie in the input: the output, or the labels. */
  avoid: readonly (string | undefined)[];
  /** Whether a source may be cut into several samples, as an array or a recording may. */
  cut?: boolean;
  /** The column of labels, where a container is a table. */
  labelColumn?: string;
  /** Stops after about so many sources, for a look at what kind they are. */
  enough?: number;
}

export interface Contents {
  /** The path as the user gave it. */
  input: string;
  /** Its path below a folder of containers. */
  shown?: string;
  sources: Source[];
  /** The names of files that are no sources. */
  strays: string[];
  /** The classes that the sources' written labels are indices of. */
  classes?: string[];
  warnings: string[];
}

function containerOf(path: string, file: Bytes | undefined): Container | undefined {
  const container = containers.find((each) => each.holds(path, file));
  if (container || !file || !isCompressed(file)) return container;
  throw new DataError(
    `is ${kindOfFile(file) ?? 'compressed'}. Of compressed files only zip and tar.gz are read. Unpack it first.`,
  );
}

/** WebDataset's key: a name up to the first dot after its folders. */
const keyOf = (name: string) => name.replace(/\.[^/]*$/, '');

/** WebDataset keeps a sample's label in a .cls file beside it. */
function attachLabels(sources: readonly Source[], labels: ReadonlyMap<string, string>): void {
  for (const source of labels.size > 0 ? sources : [])
    source.written = labels.get(stemOf(source.name)) ?? labels.get(keyOf(source.name));
}

/** A header's data lie beside it under the same stem, and a worker cannot search the archive for them. */
function attachNeighbours(sources: readonly Source[], others: ReadonlyMap<string, Member>): void {
  const byStem = new Map(sources.map((source) => [stemOf(source.name), source]));
  for (const [name, member] of others) {
    const source = byStem.get(stemOf(name));
    if (source) source.neighbours = { ...source.neighbours, [posix.basename(name)]: member };
  }
}

async function list(container: Container, input: string, search: Search): Promise<Contents> {
  const { accepts, avoid, cut = false, labelColumn, enough = Infinity } = search;
  const root = resolve(input);
  const avoided = new Set(avoid.flatMap((path) => (path ? resolve(path) : [])));
  const nearby = new Set([...avoided].map((path) => relative(root, path)));
  const contents: Contents = { input, sources: [], strays: [], warnings: [] };
  const { sources } = contents;
  const [places, labels, others] = [new Map<string, number>(), new Map<string, string>(), new Map<string, Member>()];
  const entries = container.entries(root, {
    enter: (path) => !avoided.has(path) && !isHidden(basename(path)) && !existsSync(join(path, '.tensorprep')),
    anyOrder: cut,
    labelColumn,
    nameClasses(names) {
      contents.classes = names;
    },
    warn: (message) => contents.warnings.push(`${input}: ${message}`),
  });

  const take = ({ name, member, written, special }: Entry) => {
    if (nearby.has(name)) return sources.length;
    const file: Source = member ? { name, root, member, written } : { name, root };
    const isUsable = !special && !isHidden(name);
    if (isUsable && member && extensionOf(name) === '.cls' && member.size <= MAX_LABEL_BYTES) {
      const label = peek(file, (bytes) => bufferOf(bytes.read(0, bytes.size)).toString().trim());
      if (label) labels.set(stemOf(name), label);
    } else if (isUsable && accepts(file)) {
      if (member) container.check?.(name, member);
      else if (name.includes('\ufffd')) checkEncoding(join(root, name));
      if (name.includes('\ufffd') && places.has(name))
        throw new DataError(
          `has several names that are not UTF-8, and all read as ${name}. Unpack it, and rename them.`,
        );
      // Of an archive's two entries with one name the later counts, as on extraction.
      const place = places.get(name) ?? sources.length;
      if (member || name.includes('\ufffd')) places.set(name, place);
      sources[place] = file;
    } else {
      contents.strays.push(name);
      if (cut && member) others.set(name, member);
    }
    return sources.length;
  };
  // A folder may have a million entries, and each `await` takes a turn of the event loop's queue.
  if (Symbol.iterator in entries) {
    for (const entry of entries) if (take(entry) >= enough) break;
  } else {
    for await (const entry of entries) if (take(entry) >= enough) break;
  }

  attachLabels(sources, labels);
  if (others.size > 0) attachNeighbours(sources, others);
  return contents;
}

/** A file that is named outright is a source whatever its name, unless it is a container of them. */
export async function contentsOf(input: string, search: Search): Promise<Contents> {
  const isFolder = statGiven(input, 'the input').isDirectory();
  try {
    const container = isFolder ? containerOf(input, undefined) : withFile(input, (file) => containerOf(input, file));
    if (container) return await list(container, input, search);
    return { input, sources: [{ name: basename(input), root: dirname(resolve(input)) }], strays: [], warnings: [] };
  } catch (error) {
    throw isFolder ? error : located(input, error);
  }
}
