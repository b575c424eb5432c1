import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { within } from '../errors.js';
import { type Bytes, FileBytes, memoryBytes } from '../formats/bytes.js';
import { compareBytewise } from '../formats/folder.js';
import type { Run } from '../formats/miniseed/runs.js';
import { UnnamedFile } from '../formats/unnamed-file.js';
import type { Truth } from '../labels/truth.js';
import type { Member } from './containers/container.js';
import { containerNamed } from './containers/index.js';

/** Where the bytes of one picture, array or recording lie. Plain data, so that it can be sent to a worker. */
export interface Source {
  /** The path below the input, with `/` between folders. */
  name: string;
  /** The folder that the name is relative to, or the archive that holds it. */
  root: string;
  member?: Member;
  /** The archive's other files that have this one's stem, by their names without folders. */
  neighbours?: Record<string, Member>;
  /** The bytes themselves, where `preloaded` has read them. */
  content?: Uint8Array;
  /** Where the source is made of files, or of part of one, rather than being a file: a station's components. */
  files?: Source[];
  /** The index of those files, where they are miniSEED. */
  runs?: Run[];
  /** Which dataset of an HDF5 file the source is. */
  key?: string;
  /** The indices of the samples to take from a stack, in rising order, where they are not all. */
  samples?: number[];
  /** How many samples that stack holds. */
  stackSize?: number;
  truth?: Truth;
}

/** Text that changes with whatever decides a source's samples, apart from its files. It is empty for most sources. */
export function choiceOf({ samples, truth }: Source): string {
  const choice = samples ?? (truth?.kind === 'events' ? truth.events : undefined);
  return choice ? createHash('sha256').update(JSON.stringify(choice)).digest('hex').slice(0, 16) : '';
}

/** The file on disk that holds the source. */
export const pathOf = ({ root, name, member }: Source): string => (member ? root : join(root, name));

/** Another file in the source's folder, such as the data that a header names. In an archive it must have the same stem. */
export function beside({ name, root, member, neighbours = {} }: Source, fileName: string): Source | undefined {
  const other = { name: posix.join(posix.dirname(name), fileName), root };
  if (member) return Object.hasOwn(neighbours, fileName) ? { ...other, member: neighbours[fileName] } : undefined;
  return existsSync(pathOf(other)) ? other : undefined;
}

/** The order in which sources are read fastest. A compressed archive is read once only in this order. */
export function inReadingOrder<Item extends Source>(sources: readonly Item[]): readonly Item[] {
  if (!sources.some(({ member }) => member)) return sources;
  const archiveOf = ({ root, member }: Source) => (member ? root : '');
  return sources.toSorted(
    (a, b) => compareBytewise(archiveOf(a), archiveOf(b)) || (a.member?.offset ?? 0) - (b.member?.offset ?? 0),
  );
}

export interface Files {
  bytes(source: Source): Bytes;
}

/** Opens files on demand and closes them together. */
export class OpenFiles implements Files {
  #files = new Map<string, FileBytes>();
  readonly #unnamed: UnnamedFile[] = [];

  at(path: string): FileBytes {
    const file = this.#files.get(path) ?? new FileBytes(path);
    this.#files.set(path, file);
    return file;
  }

  /** A new temporary file. */
  unnamed(): UnnamedFile {
    const file = new UnnamedFile();
    this.#unnamed.push(file);
    return file;
  }

  bytes(source: Source): Bytes {
    const { content, member } = source;
    if (content) return memoryBytes(content);
    const file = this.at(pathOf(source));
    if (!member) return file;
    return within(source.root, () => containerNamed(member.container).open(file, member, file.identity));
  }

  close(): void {
    for (const file of this.#files.values()) file.close();
    for (const file of this.#unnamed.splice(0)) file.close();
    // As in `OpenSources`, a new map frees the entries sooner than `clear()`.
    this.#files = new Map();
  }
}

export async function withOpenFiles<T>(use: (files: OpenFiles) => T | Promise<T>): Promise<T> {
  const files = new OpenFiles();
  try {
    return await use(files);
  } finally {
    files.close();
  }
}

function withBytes<T>(source: Source, use: (bytes: Bytes) => T): T {
  const files = new OpenFiles();
  try {
    return use(files.bytes(source));
  } finally {
    files.close();
  }
}

/** A copy of all of a file's bytes. */
export const readSource = (source: Source): Buffer =>
  withBytes(source, (bytes) => Buffer.from(bytes.read(0, bytes.size)));

/** Looks into a file while sources are being found. One that cannot be read is left to fail when it is converted. */
export function peek<T>(source: Source, look: (bytes: Bytes) => T): T | undefined {
  try {
    return withBytes(source, look);
  } catch {
    return undefined;
  }
}

/** The same sources, with the compressed ones held in memory, so that a few hundred can be read in any order. */
export function preloaded(sources: readonly Source[]): Source[] {
  const packed = inReadingOrder(sources.filter(({ member, files }) => member?.container && !files));
  const contents = new Map(
    packed.map((source) => [source, peek(source, (bytes) => Buffer.from(bytes.read(0, bytes.size)))]),
  );
  return sources.map((source) => (contents.has(source) ? { ...source, content: contents.get(source) } : source));
}
