import { join, posix } from 'node:path';
import { type Bytes, FileBytes, slice } from './bytes.js';

/** Where the bytes of one picture, array or recording lie. Plain data, so that it can be sent to a worker. */
export interface Source {
  /** The path below the input, with `/` between folders. */
  name: string;
  /** The folder that the name is relative to, or the archive that holds it. */
  root: string;
  member?: { offset: number; size: number };
  /** Further files of the same recording, such as a station's other components. */
  companions?: Source[];
  label?: number;
}

/** The file on disk that holds the source. */
export const pathOf = ({ root, name, member }: Source): string => (member ? root : join(root, name));

export const extensionOf = (name: string): string => posix.extname(name).toLowerCase();

export const stemOf = (name: string): string => name.slice(0, name.length - posix.extname(name).length);

/** Opens files on demand and closes them together. */
export class OpenFiles {
  readonly #files = new Map<string, FileBytes>();

  bytes(source: Source): Bytes {
    const path = pathOf(source);
    const file = this.#files.get(path) ?? new FileBytes(path);
    this.#files.set(path, file);
    return source.member ? slice(file, source.member.offset, source.member.size) : file;
  }

  close(): void {
    for (const file of this.#files.values()) file.close();
    this.#files.clear();
  }
}

export async function withOpenFiles<T>(use: (files: OpenFiles) => T | Promise<T>): Promise<T> {
  const files = new OpenFiles();
  try {
    return await use(files);
  } finally {
    files.close();
  }
}
