import { closeSync, constants, fstatSync, openSync, readSync, type Stats } from 'node:fs';
import { DataError } from '../errors.js';
import { grouped } from '../wording.js';

/** Bytes that can be read in any order, so that a parser need not hold a whole file. */
export interface Bytes {
  readonly size: number;
  /** Exactly `length` bytes, or an error. They are put in `into`, where that is given. */
  read(offset: number, length: number, into?: Uint8Array): Uint8Array;
}

function checkRange(size: number, offset: number, length: number): void {
  if (!(offset >= 0 && length >= 0 && offset + length <= size)) {
    throw new DataError(`is truncated or damaged: it needs ${grouped(offset + length)} bytes and has ${grouped(size)}`);
  }
}

export const memoryBytes = (bytes: Uint8Array): Bytes => ({
  size: bytes.length,
  read(offset, length, into) {
    checkRange(bytes.length, offset, length);
    const part = bytes.subarray(offset, offset + length);
    into?.set(part);
    return into ?? part;
  },
});

export function slice(bytes: Bytes, start: number, size: number): Bytes {
  checkRange(bytes.size, start, size);
  return {
    size,
    read(offset, length, into) {
      checkRange(size, offset, length);
      return bytes.read(start + offset, length, into);
    },
  };
}

export const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);

export const bufferOf = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);

/** Reverses the bytes of each element, in place. */
export function swapBytes(bytes: Uint8Array, size: number): void {
  if (size === 2) bufferOf(bytes).swap16();
  if (size === 4) bufferOf(bytes).swap32();
  if (size === 8) bufferOf(bytes).swap64();
}

export const startsWith = (bytes: Bytes, magic: string): boolean =>
  bytes.size >= magic.length && bufferOf(bytes.read(0, magic.length)).toString('latin1') === magic;

/** Bytes that are made only when they are first read, such as a compressed entry's. */
export function lazyBytes(size: number, make: () => Uint8Array): Bytes {
  let made: Bytes | undefined;
  return {
    size,
    read(offset, length, into) {
      made ??= memoryBytes(make());
      return made.read(offset, length, into);
    },
  };
}

/** Reads from a file that is open already. */
export function readAt(descriptor: number, offset: number, length: number, into?: Uint8Array): Uint8Array {
  const bytes = into ?? Buffer.allocUnsafe(length);
  for (let done = 0; done < length; ) {
    const count = readSync(descriptor, bytes, done, length - done, offset + done);
    if (count === 0) checkRange(offset + done, offset, length);
    done += count;
  }
  return bytes;
}

/** The shell's own pipes, as in `--select <(ls)`, have a writer. Any other pipe may never be written to. */
export const isShellPipe = (path: string): boolean => /^\/(dev|proc\/self)\/(stdin|fd\/\d+)$/.test(path);

/** Telling a file's format and parsing its header take many short reads, which one system call can serve. */
const HEAD_BYTES = 256;

export class FileBytes implements Bytes {
  readonly size: number;
  readonly #descriptor: number;
  readonly #stats: Stats;
  #head?: Uint8Array;

  constructor(path: string) {
    // Without O_NONBLOCK, opening a named pipe waits for a writer.
    this.#descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const stats = fstatSync(this.#descriptor);
    this.#stats = stats;
    this.size = stats.size;
    if (!stats.isFIFO() || isShellPipe(path)) return;
    this.close();
    throw new DataError('is a named pipe, not a file');
  }

  read(offset: number, length: number, into?: Uint8Array): Uint8Array {
    checkRange(this.size, offset, length);
    if (into || offset + length > HEAD_BYTES) return readAt(this.#descriptor, offset, length, into);
    this.#head ??= readAt(this.#descriptor, 0, Math.min(this.size, HEAD_BYTES));
    return Buffer.from(this.#head.subarray(offset, offset + length));
  }

  /** Text that is another for another file, and for this one once it has changed. */
  get identity(): string {
    const { dev, ino, size, ctimeMs } = this.#stats;
    return `${dev} ${ino} ${size} ${ctimeMs}`;
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}

export function withFile<T>(path: string, use: (bytes: FileBytes) => T): T {
  const file = new FileBytes(path);
  try {
    return use(file);
  } finally {
    file.close();
  }
}

/** Each line that is not empty, with where it starts. A line's bytes last only until the next is asked for. */
export function* linesOf(bytes: Bytes): Generator<{ line: Buffer; offset: number }> {
  let buffer = Buffer.allocUnsafe(Math.min(1 << 20, bytes.size));
  for (let base = 0; base < bytes.size; ) {
    const block = buffer.subarray(0, bytes.size - base);
    bytes.read(base, block.length, block);
    const isLast = base + block.length === bytes.size;
    const whole = isLast ? block.length : block.lastIndexOf(10) + 1;
    if (whole === 0) buffer = Buffer.allocUnsafe(2 * buffer.length);
    for (let start = 0; start < whole; ) {
      const found = block.indexOf(10, start);
      const end = found < 0 ? whole : found;
      if (end > start) yield { line: block.subarray(start, end), offset: base + start };
      start = end + 1;
    }
    base += whole;
  }
}
