// A compressed tar can only be read from its start. Each thread keeps its place in it, and a run takes the sources in
// the archive's order, so a thread passes through it once. Where the order cannot be kept, a temporary copy is expanded.
import { mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DataError } from '../../errors.js';
import { type Bytes, FileBytes, lazyBytes, memoryBytes, readAt, slice } from '../../formats/bytes.js';
import { GzipCursor, isGzip } from '../../formats/gzip.js';
import { isTar, tarEntries } from '../../formats/tar.js';
import { type Container, checkEntrySize, checkExpansion, type Member } from './container.js';

/** Planning and reports look at only a few sources. They may restart this many times before a copy is worth its cost. */
const FREE_RESTARTS = 3;

/** This thread's place in the archive that it read last, and the last member, which a hard link may ask for again. */
let current: { identity: string; cursor: GzipCursor; last?: { offset: number; bytes: Uint8Array } } | undefined;
/** How many times over this thread has expanded each archive. */
const passes = new Map<string, number>();

/** One file holds all of a thread's copies. It has no name, so it goes when the process ends, however that happens. */
let scratch: { descriptor: number; size: number } | undefined;
const copies = new Map<string, { descriptor: number; start: number }>();

function newScratch() {
  const folder = mkdtempSync(join(tmpdir(), 'tensorprep-'));
  const descriptor = openSync(join(folder, 'expanded'), 'a+');
  rmSync(folder, { recursive: true, force: true });
  return { descriptor, size: 0 };
}

function copyOf(file: Bytes, identity: string) {
  const made = copies.get(identity);
  if (made) return made;
  scratch ??= newScratch();
  const copy = { descriptor: scratch.descriptor, start: scratch.size };
  const cursor = new GzipCursor();
  try {
    for (let chunk = cursor.next(file, Infinity); chunk; chunk = cursor.next(file, Infinity)) {
      checkExpansion(cursor.position, cursor.consumed);
      writeFileSync(scratch.descriptor, chunk);
      scratch.size += chunk.length;
    }
  } catch (cause) {
    scratch = undefined;
    if ((cause as NodeJS.ErrnoException).code !== 'ENOSPC') throw cause;
    throw new DataError(`needs a temporary copy, and ${tmpdir()} is full. Set TMPDIR to a larger disk, or unpack it.`, {
      cause,
    });
  } finally {
    cursor.close();
  }
  copies.set(identity, copy);
  return copy;
}

function readMember(file: Bytes, { offset, size }: Member, identity: string): Uint8Array {
  const last = current?.identity === identity ? current.last : undefined;
  if (last?.offset === offset) return last.bytes;
  const isAhead = current?.identity === identity && offset >= current.cursor.position;
  if (copies.has(identity) || (!isAhead && (passes.get(identity) ?? 0) > FREE_RESTARTS)) {
    const { descriptor, start } = copyOf(file, identity);
    return readAt(descriptor, start + offset, size);
  }
  if (!current || !isAhead) {
    current?.cursor.close();
    current = { identity, cursor: new GzipCursor() };
  }
  const before = current.cursor.consumed;
  current.last = { offset, bytes: current.cursor.read(file, offset, size) };
  passes.set(identity, (passes.get(identity) ?? 0) + (current.cursor.consumed - before) / file.size);
  return current.last.bytes;
}

/** The entry that is being listed, whose bytes come from the listing's own pass. */
let listed: { member: Member; bytes: Bytes } | undefined;

function startsWithTar(file: Bytes): boolean {
  const cursor = new GzipCursor();
  try {
    return isTar(memoryBytes(cursor.read(file, 0, 512)));
  } catch {
    return false;
  } finally {
    cursor.close();
  }
}

export const tarGz: Container = {
  name: 'tar.gz',
  named: /\.(tar\.gz|tgz)$/i,
  holds: (path, file) => file !== undefined && isGzip(file) && (/\.(tar\.gz|tgz)$/i.test(path) || startsWithTar(file)),
  *entries(path, { anyOrder }) {
    const [file, cursor] = [new FileBytes(path), new GzipCursor()];
    const content: Bytes = { size: Infinity, read: (offset, length) => cursor.read(file, offset, length) };
    try {
      // Workers share the descriptors of their process, so one copy serves them all.
      const copy = anyOrder ? copyOf(file, file.identity) : undefined;
      for (const { name, member: place } of tarEntries(content)) {
        checkExpansion(cursor.position, cursor.consumed);
        if (place && !copy) checkEntrySize(name, place.size);
        const member = place && { ...place, container: 'tar.gz', detail: copy && [copy.descriptor, copy.start] };
        const isAhead = member && member.offset >= cursor.position;
        listed = isAhead
          ? { member, bytes: lazyBytes(member.size, () => content.read(member.offset, member.size)) }
          : undefined;
        yield member ? { name, member } : { name, special: true };
      }
      // The checksum is at the very end.
      while (cursor.next(file, Infinity)) checkExpansion(cursor.position, cursor.consumed);
    } finally {
      listed = undefined;
      cursor.close();
      file.close();
    }
  },
  open(file, member, identity) {
    const [descriptor, start] = member.detail ?? [];
    if (typeof descriptor !== 'number' || typeof start !== 'number')
      return listed?.member === member
        ? listed.bytes
        : lazyBytes(member.size, () => readMember(file, member, identity));
    const copy: Bytes = { size: Infinity, read: (offset, length, into) => readAt(descriptor, offset, length, into) };
    return slice(copy, start + member.offset, member.size);
  },
};
