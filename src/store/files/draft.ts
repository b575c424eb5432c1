import { appendFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { FILE_MODE } from './paths.js';

const FLUSH_CHARACTERS = 1 << 16;

/** A file that is written under a temporary name, so that it appears whole or not at all. */
export class Draft {
  #pending = '';
  /** The count of bytes that have been flushed. */
  protected size = 0;

  constructor(
    readonly temporary: string,
    protected readonly path: string,
  ) {
    writeFileSync(temporary, '', { mode: FILE_MODE });
  }

  write(content: string | Uint8Array): this {
    if (typeof content === 'string') {
      this.#pending += content;
      if (this.#pending.length > FLUSH_CHARACTERS) this.flush();
    } else {
      this.flush();
      this.#append(content);
    }
    return this;
  }

  #append(bytes: Uint8Array): void {
    appendFileSync(this.temporary, bytes);
    this.size += bytes.length;
  }

  flush(): void {
    if (this.#pending) this.#append(Buffer.from(this.#pending));
    this.#pending = '';
  }

  commit(): void {
    this.flush();
    if (this.temporary !== this.path) renameSync(this.temporary, this.path);
  }

  /** Removes the temporary file. After `commit` it does nothing. */
  discard(): void {
    if (this.temporary !== this.path) rmSync(this.temporary, { force: true });
  }
}
