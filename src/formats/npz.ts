import { crc32, createInflateRaw } from 'node:zlib';
import { DataError, messageOf, within } from '../errors.js';
import { byteSize, counted } from '../wording.js';
import { type Bytes, memoryBytes, slice, startsWith } from './bytes.js';
import { kindOfFile } from './file-kind.js';
import { chunksOf, INFLATE_CHUNK, inflated } from './inflate.js';
import { type NpyHeader, readNpyHeader } from './npy.js';
import type { Spool } from './spool.js';
import { openZip } from './zip.js';

/** A compressed member is expanded to disk before it is read. One that is stored has no limit. */
const MAX_EXPANDED_BYTES = 2 ** 31;
const MAX_MEMBERS = 100_000;
const STORED = 0;
const DEFLATED = 8;

export interface NpzMember {
  key: string;
  /** As it lies in the archive. */
  stored: Bytes;
  compressed: boolean;
  size: number;
  crc: number;
}

export const isZip = (bytes: Bytes): boolean => startsWith(bytes, 'PK\x03\x04') || startsWith(bytes, 'PK\x05\x06');

export async function listNpz(bytes: Bytes): Promise<NpzMember[]> {
  const members: NpzMember[] = [];
  try {
    const zip = await openZip(bytes);
    if (zip.entryCount > MAX_MEMBERS)
      throw new Error(`it has over ${counted(MAX_MEMBERS, 'member')}, which is the limit`);
    for await (const entry of zip.eachEntry()) {
      const name = entry.fileNameRaw.toString();
      if (!name.endsWith('.npy')) continue;
      if (entry.isEncrypted() || ![STORED, DEFLATED].includes(entry.compressionMethod))
        throw new Error('it is encrypted, or not compressed as numpy does it');
      const { fileDataStart } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
      const stored = slice(bytes, fileDataStart, entry.compressedSize);
      members.push({
        key: name.slice(0, -4),
        stored,
        compressed: entry.compressionMethod === DEFLATED,
        size: entry.uncompressedSize,
        crc: entry.crc32,
      });
    }
  } catch (cause) {
    throw new DataError(`is a truncated or damaged npz file (${messageOf(cause)})`, { cause });
  }
  if (members.length === 0) throw new DataError(`is ${kindOfFile(bytes)}, and holds no npy array`);
  return members;
}

async function* expanded({ key, stored, compressed, size, crc }: NpzMember): AsyncGenerator<Uint8Array> {
  const chunks = compressed ? inflated(stored, createInflateRaw({ chunkSize: INFLATE_CHUNK })) : chunksOf(stored);
  let length = 0;
  let sum = 0;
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
  if (!member.compressed) return spool(() => expanded(member), member.size, member.stored);
  if (member.size > MAX_EXPANDED_BYTES) {
    throw new DataError([
      `has a member "${member.key}" that expands to ${byteSize(member.size)}; the limit for a compressed one is ${byteSize(MAX_EXPANDED_BYTES)}.`,
      'Save it with numpy.save or numpy.savez, which are read in place and have no limit.',
    ]);
  }
  return spool(() => expanded(member), member.size);
}
