// The chunks of a PNG file.
import { crc32 } from 'node:zlib';

const SIGNATURE = Buffer.from('\x89PNG\r\n\x1a\n', 'latin1');

export interface Chunk {
  name: string;
  /** Where the chunk's data starts in the file. Its name lies before that, and its checksum after the data. */
  start: number;
  data: Buffer;
}

// Places in the file, within its first chunk.
export const BIT_DEPTH_AT = 24;
export const COLOUR_TYPE_AT = 25;

export const isPng = (file: Buffer): boolean =>
  file[0] === SIGNATURE[0] && SIGNATURE.equals(file.subarray(0, SIGNATURE.length));

/** The whole chunks, up to and with the one that ends the picture. */
export function pngChunks(file: Buffer): Chunk[] {
  const chunks: Chunk[] = [];
  for (let start = SIGNATURE.length + 8; start + 4 <= file.length && chunks.at(-1)?.name !== 'IEND'; ) {
    const end = start + file.readUInt32BE(start - 8);
    if (end + 4 > file.length) break;
    chunks.push({ name: file.toString('latin1', start - 4, start), start, data: file.subarray(start, end) });
    start = end + 12;
  }
  return chunks;
}

/** A chunk as it lies in a file, between its length and its checksum. */
export function pngChunk(name: string, content: Uint8Array): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(4), Buffer.from(name), content, Buffer.alloc(4)]);
  bytes.writeUInt32BE(content.length);
  bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
  return bytes;
}
