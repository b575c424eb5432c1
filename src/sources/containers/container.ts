// What a container is: something that --input names, and that holds files.
import { DataError } from '../../errors.js';
import type { Bytes } from '../../formats/bytes.js';
import type { Fields } from '../../formats/tables/records.js';
import { byteSize } from '../../wording.js';

/** Where an entry lies in a container's file. Plain data, so that it can be sent to a worker. */
export interface Member {
  /** The name of the container that reads it. A plain tar's members have none. */
  container?: string;
  /** Members are read fastest in the order of their offsets. */
  offset: number;
  size: number;
  /** Whatever else that container needs to find the bytes. */
  detail?: readonly (number | string)[];
}

export interface ContainerEntry {
  /** The path within the container, with `/` between folders. */
  name: string;
  /** Absent for a file in a folder. */
  member?: Member;
  /** The cells of its row that may be its labels, where the container is a table. */
  fields?: Fields;
  /** Those of the cells that are files, such as a mask. */
  attached?: Record<string, Member>;
  /** A pipe, a device or an archived link, which has no bytes to read. */
  special?: boolean;
}

export interface Listing {
  /** Whether to go into a folder. */
  enter(path: string): boolean;
  /** The readers will go back and forth among the entries, as they do among a station's files. */
  anyOrder: boolean;
  /** Present where the container's own labels are wanted. `column` is the one that the user names. */
  labels?: { column?: string };
  /** Tells the names of the classes that each field's numbers are indices of. */
  nameClasses(names: Record<string, string[]>): void;
}

export interface Container {
  name: string;
  /** The names that its files have, by which they are found in a folder. */
  named?: RegExp;
  /** Whether a file that the user names is one. `file` is undefined for a folder. */
  holds(path: string, file: Bytes | undefined): boolean;
  /** Yields each entry, whose bytes are cheap to read before the next is asked for. */
  entries(path: string, listing: Listing): Iterable<ContainerEntry> | AsyncIterable<ContainerEntry>;
  /** Throws where an entry that is wanted cannot be read, before any work starts. */
  check?(name: string, member: Member): void;
  /** The bytes of a member. `identity` changes when the file does, so that a container can keep its place in it. */
  open(file: Bytes, member: Member, identity: string): Bytes;
}

/** A compressed entry is expanded in memory. */
export const MAX_ENTRY_BYTES = 256e6;
/** Beyond a gigabyte, an archive may expand to this many times its size. Real samples stay far below it. */
const MAX_RATIO = 200;
const FREE_BYTES = 1e9;

export function checkEntrySize(name: string, size: number): void {
  if (size > MAX_ENTRY_BYTES)
    throw new DataError(
      `${name} expands to ${byteSize(size)}; the limit for a compressed entry is ${byteSize(MAX_ENTRY_BYTES)}. Unpack the archive, or use a plain tar.`,
    );
}

export function checkExpansion(expanded: number, packed: number): void {
  if (expanded > FREE_BYTES && expanded > MAX_RATIO * packed)
    throw new DataError(
      `expands from ${byteSize(packed)} to over ${byteSize(expanded)}; the limit is ${MAX_RATIO} times its size. Unpack it if that is right.`,
    );
}
