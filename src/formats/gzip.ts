// A gzip file's content, read from its start onwards in little memory.
import { createRequire } from 'node:module';
import type { Gunzip } from 'minizlib';
import { DataError } from '../errors.js';
import { byteSize } from '../wording.js';
import { type Bytes, memoryBytes, startsWith } from './bytes.js';

/** This much expands to 66 MB at the very most. */
const STEP_BYTES = 1 << 16;

export const isGzip = (bytes: Bytes): boolean => startsWith(bytes, '\x1f\x8b');

/** Node's own zlib streams are asynchronous, and readers are not. */
export class GzipCursor {
  /** How much of the content has been passed. */
  position = 0;
  /** How much of the file has been read. */
  consumed = 0;
  readonly #gunzip: Gunzip;
  readonly #ready: Buffer[] = [];
  #fault?: Error;

  constructor() {
    const { Gunzip } = createRequire(import.meta.url)('minizlib') as typeof import('minizlib');
    const options = { flush: 0, chunkSize: 2 * STEP_BYTES };
    this.#gunzip = new Gunzip(options);
    this.#gunzip.on('data', (chunk) => this.#ready.push(chunk));
    this.#gunzip.on('error', (error) => {
      this.#fault = error instanceof Error ? error : new Error(String(error));
    });
  }

  /** Up to `most` further bytes, which last until the next call. Undefined at the end, once the checksum has held. */
  next(file: Bytes, most: number): Buffer | undefined {
    while (this.#ready.length === 0 && !this.#fault && !this.#gunzip.ended) {
      const length = Math.min(STEP_BYTES, file.size - this.consumed);
      if (length === 0) this.#gunzip.end();
      else this.#gunzip.write(Buffer.from(file.read(this.consumed, length)));
      this.consumed += length;
    }
    if (this.#fault) throw new DataError(`is truncated or damaged (${this.#fault.message})`, { cause: this.#fault });
    const chunk = this.#ready.shift();
    if (chunk && chunk.length > most) this.#ready.unshift(chunk.subarray(most));
    this.position += Math.min(chunk?.length ?? 0, most);
    return chunk?.subarray(0, most);
  }

  /** `offset` must not lie before `position`. */
  read(file: Bytes, offset: number, length: number): Buffer {
    if (offset < this.position) throw new DataError('cannot be read backwards');
    const bytes = Buffer.allocUnsafe(length);
    while (this.position < offset + length) {
      const at = this.position - offset;
      const chunk = this.next(file, at < 0 ? -at : length - at);
      if (!chunk) throw new DataError('is truncated');
      if (at >= 0) bytes.set(chunk, at);
    }
    return bytes;
  }

  close(): void {
    this.#gunzip.close();
  }
}

/** The content goes to a temporary file before it is read. */
const MAX_CONTENT_BYTES = 2 ** 32;
/** Labels are held in memory. */
const MAX_HELD_BYTES = 256e6;

/** All of the content, in pieces. The last comes only if the checksum holds. */
export function* gunzipped(file: Bytes, limit = MAX_CONTENT_BYTES): Generator<Uint8Array> {
  const cursor = new GzipCursor();
  try {
    for (let chunk = cursor.next(file, Infinity); chunk; chunk = cursor.next(file, Infinity)) {
      if (cursor.position > limit)
        throw new DataError(`expands to over ${byteSize(limit)}, which is the limit for a gzip file. Unpack it.`);
      yield Buffer.from(chunk);
    }
  } finally {
    cursor.close();
  }
}

/** For a small file, such as one of labels, that may be compressed. */
export const contentOf = (file: Bytes): Bytes =>
  isGzip(file) ? memoryBytes(Buffer.concat([...gunzipped(file, MAX_HELD_BYTES)])) : file;
