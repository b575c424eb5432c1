import { appendFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { FILE_MODE } from './paths.js';

const FLUSH_CHARACTERS = 1 << 16;

/** A file that is written under a temporary name, so that it appears whole or not at all. */
export class Draft {
  #pending = '';

  constructor(
    readonly temporary: string,
    private readonly path: string,
  ) {
    writeFileSync(temporary, '', { mode: FILE_MODE });
  }

  write(content: string | Uint8Array): this {
    if (typeof content === 'string') {
      this.#pending += content;
      if (this.#pending.length > FLUSH_CHARACTERS) this.flush();
    } else {
      this.flush();
      appendFileSync(this.temporary, content);
    }
    return this;
  }

  flush(): void {
    if (this.#pending) appendFileSync(this.temporary, this.#pending);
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
