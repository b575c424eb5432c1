// Until a packed output is joined, its samples wait in parts. Each thread appends to a part of its own, except where
// a sample's final place is known: it then goes straight to that place in a shared part, which becomes the pack.
import { closeSync, constants, openSync, rmSync, writeSync, writevSync } from 'node:fs';
import { join } from 'node:path';
import { FILE_MODE, makeFolder } from '../files/paths.js';
import type { JournalEntry } from './journal.js';
import { namesIn, type Workspace } from './workspace.js';

const BUFFER_BYTES = 1 << 18;
/** For a longer write, Linux may clear pages of 2 MB, which takes up to three times as long. */
const MAX_WRITE_BYTES = 1 << 20;

/** A stretch of a file. */
export interface Extent {
  path: string;
  at: number;
  bytes: number;
}

export const extentOf = (folder: string, { part, at = 0, bytes = 0 }: JournalEntry): Extent => ({
  path: `${folder}/${part}`,
  at,
  bytes,
});

/** `run` is any text that no other run has. */
export const partName = (subset: string, run: string, writer: number | 'shared'): string =>
  `${subset}.${run}.${writer}`;

export function removeParts(workspace: Workspace, output: string, subset: string): void {
  const folder = workspace.partsOf(output);
  for (const name of namesIn(folder)) if (name.startsWith(`${subset}.`)) rmSync(join(folder, name));
}

/** Writes at `position` or, if that is null, where the file stands. Returns the count of bytes. */
export function writeAll(descriptor: number, pieces: readonly Uint8Array[], position: number | null): number {
  const isShort = pieces.reduce((total, { length }) => total + length, 0) <= MAX_WRITE_BYTES;
  let written = isShort ? writevSync(descriptor, pieces, position ?? undefined) : 0;
  let total = 0;
  for (const piece of pieces) {
    total += piece.length;
    // A filling disk first takes a part, and only the next call fails.
    while (written < total) {
      const left = total - written;
      const length = Math.min(left, MAX_WRITE_BYTES - (written % MAX_WRITE_BYTES));
      written += writeSync(
        descriptor,
        piece,
        piece.length - left,
        length,
        position === null ? null : position + written,
      );
    }
  }
  return total;
}

/** A part that takes many small samples in few writes. Several threads may write to different stretches of it. */
export class PartWriter {
  readonly #descriptor: number;
  readonly #buffer = Buffer.allocUnsafe(BUFFER_BYTES);
  #filled = 0;
  #flushed = 0;

  constructor(
    folder: string,
    readonly name: string,
  ) {
    makeFolder(folder);
    this.#descriptor = openSync(join(folder, name), constants.O_WRONLY | constants.O_CREAT, FILE_MODE);
  }

  get position(): number {
    return this.#flushed + this.#filled;
  }

  /** Drops whatever has not been flushed. */
  moveTo(position: number): void {
    this.#flushed = position;
    this.#filled = 0;
  }

  add(piece: Uint8Array): void {
    if (this.#filled + piece.length > BUFFER_BYTES || piece.length > BUFFER_BYTES / 8) {
      this.flush(piece);
      return;
    }
    this.#buffer.set(piece, this.#filled);
    this.#filled += piece.length;
  }

  flush(...more: Uint8Array[]): void {
    const pieces = [this.#buffer.subarray(0, this.#filled), ...more];
    this.moveTo(this.#flushed + writeAll(this.#descriptor, pieces, this.#flushed));
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}
