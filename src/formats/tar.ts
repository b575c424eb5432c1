// Where each file lies in a tar, found by stepping from header to header. node-tar parses the headers.
import { createRequire } from 'node:module';
import type { Pax } from 'tar/pax';
import { DataError, within } from '../errors.js';
import { grouped } from '../wording.js';
import { type Bytes, bufferOf, slice, startsWith } from './bytes.js';
import { safeName } from './file-name.js';
import { chunksOf } from './inflate.js';

const BLOCK = 512;
const USUAL_RECORD = 20 * BLOCK;
/** What `tar --blocking-factor` is set to. */
const RECORD_SIZES = [20, 32, 63, 64, 126, 128, 256, 512, 1024, 2048, 4096, 8192].map((blocks) => blocks * BLOCK);
const MAX_EXTENDED_HEADER_BYTES = 1 << 20;

export interface TarMember {
  offset: number;
  size: number;
}

export const isTar = (bytes: Bytes): boolean =>
  bytes.size >= BLOCK && bufferOf(bytes.read(257, 5)).toString('latin1') === 'ustar';

export const isCompressed = (bytes: Bytes): boolean =>
  ['\x1f\x8b', 'BZh', '\xfd7zXZ', '\x28\xb5\x2f\xfd'].some((magic) => startsWith(bytes, magic));

/** Whether so many zeros are what a writer puts at the end of a tar of this size: two blocks, and the rest of a record. */
const isPadding = (zeros: number, size: number) =>
  RECORD_SIZES.some((record) => zeros < 2 * BLOCK + record && (record === USUAL_RECORD || size % record === 0));

/** A block of zeros ends a tar. It is also what a download leaves for a missing piece, so what follows must be padding. */
function checkEnd(end: number, rest: Iterable<Uint8Array>): void {
  let size = end + BLOCK;
  for (const chunk of rest) {
    if (chunk.some(Boolean))
      throw new DataError(
        `is damaged: it has zeros in place of the header at byte ${grouped(end)}, and more follows. If it is several tars joined, give them apart`,
      );
    size += chunk.length;
  }
  if (!isPadding(size - end, size))
    throw new DataError(`is damaged: its last ${grouped(size - end)} bytes are zeros, more than a tar ends with`);
}

/**
 * Each entry but folders, in order. Links and devices have no `member`. It reads forwards only.
 * `restFrom` gives everything from an offset on, for bytes whose size is not known.
 */
export function* tarEntries(
  bytes: Bytes,
  restFrom = (offset: number): Iterable<Uint8Array> => chunksOf(slice(bytes, offset, bytes.size - offset)),
): Generator<{ name: string; member?: TarMember }> {
  const require = createRequire(import.meta.url);
  const { Header } = require('tar/header') as typeof import('tar/header');
  const { Pax } = require('tar/pax') as typeof import('tar/pax');
  const members = new Map<string, TarMember>();
  let extended: Pax | undefined;
  for (let at = 0; at < bytes.size; ) {
    if (at + BLOCK > bytes.size) throw new DataError(`is truncated, in the header at byte ${grouped(at)}`);
    const header = within(
      `the header at byte ${grouped(at)}`,
      () => new Header(bufferOf(bytes.read(at, BLOCK)), 0, { path: extended?.path }),
    );
    if (header.nullBlock) return checkEnd(at, restFrom(at + BLOCK));
    if (!header.cksumValid) throw new DataError(`is not a tar, or is damaged at byte ${grouped(at)}`);
    const meta = /Extended|NextFile/.test(header.type);
    const offset = at + BLOCK;
    const size = (meta ? undefined : extended?.size) ?? header.size ?? 0;
    const path = extended?.path ?? header.path ?? '';
    if (!(size >= 0 && offset + size <= bytes.size)) throw new DataError(`is truncated, in ${path}`);
    at = offset + Math.ceil(size / BLOCK) * BLOCK;

    if (meta) {
      if (size > MAX_EXTENDED_HEADER_BYTES)
        throw new DataError(
          `has a header of ${grouped(size)} bytes; the limit is ${grouped(MAX_EXTENDED_HEADER_BYTES)}`,
        );
      const text = bufferOf(bytes.read(offset, size)).toString();
      if (header.type === 'ExtendedHeader') extended = Pax.parse(text, extended);
      if (header.type.startsWith('NextFile'))
        extended = new Pax({
          ...extended,
          [header.type.endsWith('Linkpath') ? 'linkpath' : 'path']: text.split('\0')[0],
        });
      continue;
    }
    const linked =
      header.type === 'Link' ? members.get(safeName(extended?.linkpath ?? header.linkpath ?? '')) : undefined;
    if (linked || /^(Old|Contiguous)?File$/.test(header.type)) {
      const name = safeName(path);
      const member = linked ?? { offset, size };
      members.set(name, member);
      yield { name, member };
    } else if (header.type !== 'Directory') yield { name: path };
    extended = undefined;
  }
  throw new DataError('is truncated: it lacks the blocks that end a tar');
}

/** Files by name. Of two with one name the later counts, as on extraction. */
export const indexTar = (bytes: Bytes): Map<string, TarMember> =>
  new Map([...tarEntries(bytes)].flatMap(({ name, member }) => (member ? [[name, member] as const] : [])));
