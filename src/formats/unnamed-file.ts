import { randomUUID } from 'node:crypto';
import { closeSync, fstatSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DataError } from '../errors.js';
import { type Bytes, readAt } from './bytes.js';

/** A temporary file that has no name, so that it goes when the process ends, however that happens. */
export class UnnamedFile implements Bytes {
  readonly descriptor: number;
  size = 0;

  constructor() {
    const path = join(tmpdir(), `tensorprep-${randomUUID()}`);
    this.descriptor = openSync(path, 'wx+', 0o600);
    rmSync(path);
  }

  append(chunk: Uint8Array): void {
    try {
      writeFileSync(this.descriptor, chunk);
      this.size += chunk.length;
    } catch (cause) {
      this.size = fstatSync(this.descriptor).size;
      if ((cause as NodeJS.ErrnoException).code !== 'ENOSPC') throw cause;
      throw new DataError(
        `needs a temporary copy, and ${tmpdir()} is full. Set TMPDIR to a larger disk, or unpack it.`,
        { cause },
      );
    }
  }

  read(offset: number, length: number, into?: Uint8Array): Uint8Array {
    return readAt(this.descriptor, offset, length, into);
  }

  close(): void {
    closeSync(this.descriptor);
  }
}
