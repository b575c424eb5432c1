import { DataError } from '../../errors.js';
import type { FileBytes } from '../../formats/bytes.js';

const BLOCK = 1 << 16;

/** Reads a journal's text. Entries are asked for in nearly their order, so one read serves many. */
export class BlockReader {
  #start = 0;
  #length = 0;
  #buffer = Buffer.allocUnsafe(2 * BLOCK);

  constructor(readonly file: FileBytes) {}

  /** Returns where `offset` lies in the buffer, once `length` bytes from there are in it. */
  #hold(offset: number, length: number): number {
    if (offset < this.#start || offset + length > this.#start + this.#length) {
      // Threads append in turns, so the next entry may lie a little before this one.
      this.#start = Math.max(offset - BLOCK / 2, 0);
      const wanted = Math.min(offset + Math.max(length, BLOCK), this.file.size) - this.#start;
      if (wanted > this.#buffer.length) this.#buffer = Buffer.allocUnsafe(2 * wanted);
      this.#length = this.file.read(this.#start, wanted, this.#buffer.subarray(0, wanted)).length;
    }
    return offset - this.#start;
  }

  text(offset: number, length: number): string {
    const at = this.#hold(offset, length);
    return this.#buffer.toString('utf8', at, at + length);
  }

  /** The count of bytes from `offset` to the next tab. */
  untilTab(offset: number): number {
    for (let length = 1; length < 2 * (this.file.size - offset); length *= 2) {
      const at = this.#hold(offset, length);
      const tab = this.#buffer.indexOf(9, at);
      if (tab >= 0 && tab < this.#length) return tab - at;
    }
    throw new DataError('a journal of the dataset changed while it was read. Repeat the command.');
  }
}
