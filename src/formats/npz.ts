import { pipeline } from 'node:stream';
import { crc32, createInflateRaw } from 'node:zlib';
import { DataError, messageOf, suggest, UsageError, within } from '../errors.js';
import { byteSize, counted } from '../wording.js';
import { type Bytes, memoryBytes, slice, startsWith } from './bytes.js';
import { type NpyHeader, readNpyHeader } from './npy.js';
import type { Spool } from './spool.js';

/** A compressed member is expanded to disk before it is read. One that is stored has no limit. */
const MAX_EXPANDED_BYTES = 2 ** 31;
const MAX_MEMBERS = 100_000;
/** A stored member above this size is read in place, and so its checksum is not. */
const CHECKSUMMED_BYTES = 16e6;
const [STORED, DEFLATED] = [0, 8];

export interface NpzMember {
  key: string;
  /** As it lies in the archive. */
  stored: Bytes;
  compressed: boolean;
  size: number;
  crc: number;
}

export const isZip = (bytes: Bytes): boolean => startsWith(bytes, 'PK');

export function* chunksOf(bytes: Bytes, size = 1 << 20): Generator<Uint8Array> {
  for (let at = 0; at < bytes.size; at += size) yield bytes.read(at, Math.min(size, bytes.size - at));
}

export async function listNpz(bytes: Bytes): Promise<NpzMember[]> {
  const yauzl = await import('yauzl');
  class Reader extends yauzl.RandomAccessReader {
    override read(
      buffer: Buffer,
      offset: number,
      length: number,
      position: number,
      done: (error: Error | null) => void,
    ): void {
      let failure: Error | null = null;
      try {
        buffer.set(bytes.read(position, length), offset);
      } catch (error) {
        failure = error as Error;
      }
      queueMicrotask(() => done(failure));
    }
  }
  const members: NpzMember[] = [];
  try {
    const zip = await yauzl.fromRandomAccessReaderPromise(new Reader(), bytes.size);
    if (zip.entryCount > MAX_MEMBERS)
      throw new Error(`it has over ${counted(MAX_MEMBERS, 'member')}, which is the limit`);
    for await (const entry of zip.eachEntry()) {
      if (!entry.fileName.endsWith('.npy')) continue;
      if (entry.isEncrypted() || ![STORED, DEFLATED].includes(entry.compressionMethod))
        throw new Error('it is encrypted, or not compressed as numpy does it');
      const { fileDataStart } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
      const stored = slice(bytes, fileDataStart, entry.compressedSize);
      members.push({
        key: entry.fileName.slice(0, -4),
        stored,
        compressed: entry.compressionMethod === DEFLATED,
        size: entry.uncompressedSize,
        crc: entry.crc32,
      });
    }
  } catch (cause) {
    throw new DataError(`is a truncated or damaged npz file (${messageOf(cause)})`, { cause });
  }
  if (members.length === 0) throw new DataError('is a zip file that holds no npy array');
  return members;
}

async function* expanded({ key, stored, compressed, size, crc }: NpzMember): AsyncGenerator<Uint8Array> {
  // A fault reaches the loop below, so the pipeline's callback has nothing to do.
  const chunks = compressed
    ? pipeline(chunksOf(stored, 1 << 16), createInflateRaw({ chunkSize: 1 << 16 }), () => {})
    : chunksOf(stored);
  let [length, sum] = [0, 0];
  try {
    for await (const chunk of chunks) {
      length += chunk.length;
      if (length > size) throw new Error('it expands past the size that the archive states');
      sum = crc32(chunk, sum);
      yield chunk;
    }
    if (length !== size || sum !== crc) throw new Error('its checksum is wrong');
  } catch (cause) {
    throw new DataError(`has a damaged member "${key}" (${messageOf(cause)})`, { cause });
  }
}

export async function memberHeader(member: NpzMember): Promise<NpyHeader> {
  let head = member.stored;
  if (member.compressed) {
    for await (const chunk of expanded(member)) {
      head = memoryBytes(chunk);
      break;
    }
  }
  return within(`"${member.key}"`, () => readNpyHeader(head));
}

export async function openMember(member: NpzMember, spool: Spool): Promise<Bytes> {
  if (!member.compressed && member.size > CHECKSUMMED_BYTES) return member.stored;
  if (member.size > MAX_EXPANDED_BYTES) {
    throw new DataError([
      `has a member "${member.key}" that expands to ${byteSize(member.size)}; the limit for a compressed one is ${byteSize(MAX_EXPANDED_BYTES)}.`,
      'Save it with numpy.save or numpy.savez, which are read in place and have no limit.',
    ]);
  }
  return spool(() => expanded(member), member.size);
}

export function memberNamed(members: readonly NpzMember[], key: string): NpzMember {
  const member = members.find((each) => each.key === key);
  if (!member)
    throw new DataError(
      `has no key "${key}". ${suggest(
        key,
        members.map((each) => each.key),
      )}`,
    );
  return member;
}

/** The member named, else `data`, else the only numeric array. Scalars and strings beside it are passed over. */
export async function chooseMember(members: readonly NpzMember[], key: string | undefined): Promise<NpzMember> {
  if (key !== undefined) return memberNamed(members, key);
  const obvious = members.length === 1 ? members[0] : members.find((member) => member.key === 'data');
  if (obvious) return obvious;
  const listed = await Promise.all(
    members
      .slice(0, 1000)
      .map(async (member) => ({ member, header: await memberHeader(member).catch(() => undefined) })),
  );
  const arrays = listed.filter(({ header }) => header?.dtype && header.dataBytes > header.itemSize);
  if (arrays.length === 1 && listed.length === members.length) return arrays[0]!.member;
  const keys = listed
    .slice(0, 20)
    .map(
      ({ member, header }) =>
        `${member.key} (${header ? `${header.dtype ?? header.descr} [${header.shape}]` : 'not readable'})`,
    );
  throw new UsageError(`holds ${counted(members.length, 'array')}: ${keys.join(', ')}. Choose one with --key.`);
}
