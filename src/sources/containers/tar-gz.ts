// A compressed tar can only be read from its start. Each thread keeps its place in it, and a run takes the sources in
// the archive's order, so a thread passes through it once. Where the order cannot be kept, a temporary copy is expanded.
import { perCall } from '../../calls.js';
import { type Bytes, FileBytes, lazyBytes, memoryBytes, readAt, slice } from '../../formats/bytes.js';
import { GzipCursor, isGzip } from '../../formats/gzip.js';
import { isTar, tarEntries } from '../../formats/tar.js';
import { UnnamedFile } from '../../formats/unnamed-file.js';
import { type Container, checkEntrySize, checkExpansion, type Member } from './container.js';

/** Planning and reports look at only a few sources. They may restart this many times before a copy is worth its cost. */
const FREE_RESTARTS = 3;

interface ThreadState {
  /** The place in the archive that was read last, and the last member, which a hard link may ask for again. */
  current?: { identity: string; cursor: GzipCursor; last?: { offset: number; bytes: Uint8Array } };
  /** How many times over each archive has been expanded. */
  passes: Map<string, number>;
  /** One file holds all the copies. */
  scratch?: UnnamedFile;
  copies: Map<string, { descriptor: number; start: number }>;
}

const threadState = perCall<ThreadState>(
  () => ({ passes: new Map(), copies: new Map() }),
  ({ current, scratch }) => {
    current?.cursor.close();
    scratch?.close();
  },
);

function copyOf(file: Bytes, identity: string) {
  const state = threadState();
  const made = state.copies.get(identity);
  if (made) return made;
  state.scratch ??= new UnnamedFile();
  const copy = { descriptor: state.scratch.descriptor, start: state.scratch.size };
  const cursor = new GzipCursor();
  try {
    for (let chunk = cursor.next(file, Infinity); chunk; chunk = cursor.next(file, Infinity)) {
      checkExpansion(cursor.position, cursor.consumed);
      state.scratch.append(chunk);
    }
  } finally {
    cursor.close();
  }
  state.copies.set(identity, copy);
  return copy;
}

function readMember(file: Bytes, { offset, size }: Member, identity: string): Uint8Array {
  const state = threadState();
  const { copies, passes } = state;
  const same = state.current?.identity === identity ? state.current : undefined;
  if (same?.last?.offset === offset) return same.last.bytes;
  let current = same && offset >= same.cursor.position ? same : undefined;
  if (copies.has(identity) || (!current && (passes.get(identity) ?? 0) > FREE_RESTARTS)) {
    const { descriptor, start } = copyOf(file, identity);
    return readAt(descriptor, start + offset, size);
  }
  if (!current) {
    state.current?.cursor.close();
    current = { identity, cursor: new GzipCursor() };
    state.current = current;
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
    const file = new FileBytes(path);
    const cursor = new GzipCursor();
    const content: Bytes = { size: Infinity, read: (offset, length) => cursor.read(file, offset, length) };
    /** Reading to the very end also verifies gzip's checksum. */
    function* rest() {
      for (let chunk = cursor.next(file, Infinity); chunk; chunk = cursor.next(file, Infinity)) {
        checkExpansion(cursor.position, cursor.consumed);
        yield chunk;
      }
    }
    try {
      // Workers share the descriptors of their process, so one copy serves them all.
      const copy = anyOrder ? copyOf(file, file.identity) : undefined;
      for (const { name, member: place } of tarEntries(content, rest)) {
        checkExpansion(cursor.position, cursor.consumed);
        if (place && !copy) checkEntrySize(name, place.size);
        const member = place && { ...place, container: 'tar.gz', detail: copy && [copy.descriptor, copy.start] };
        const isAhead = member && member.offset >= cursor.position;
        listed = isAhead
          ? { member, bytes: lazyBytes(member.size, () => content.read(member.offset, member.size)) }
          : undefined;
        yield member ? { name, member } : { name, special: true };
      }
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
