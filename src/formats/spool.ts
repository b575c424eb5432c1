import { closeSync, existsSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { threadId } from 'node:worker_threads';
import { type Bytes, memoryBytes } from './bytes.js';
import type { UnnamedFile } from './unnamed-file.js';

const MEMORY_BYTES = 16e6;

export type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
/**
 * Makes what can only be read from its start, such as a CSV's values or a compressed array, readable anywhere.
 * Where the same bytes already lie `inPlace`, `produce` is run only for the checks that it makes, and they are not copied.
 */
export type Spool = (produce: () => Chunks, size?: number, inPlace?: Bytes) => Promise<Bytes>;

export const spoolInMemory: Spool = async (produce, _size, inPlace) => {
  const chunks: Uint8Array[] = [];
  for await (const chunk of produce()) if (!inPlace) chunks.push(chunk);
  return inPlace ?? memoryBytes(Buffer.concat(chunks));
};

/** Returns the bytes if they fit in memory. Otherwise it passes them all to `overflow`. */
async function gather(chunks: Chunks, overflow: (chunk: Uint8Array) => void): Promise<Bytes | undefined> {
  const held: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    held.push(chunk);
    size += chunk.length;
    if (size > MEMORY_BYTES) for (const part of held.splice(0)) overflow(part);
  }
  return size > MEMORY_BYTES ? undefined : memoryBytes(Buffer.concat(held));
}

/** What outgrows memory goes to the file at `path`, where other threads find it ready. */
export function spoolAt(path: string, files: { at(path: string): Bytes }): Spool {
  return async (produce, _size, inPlace) => {
    if (existsSync(path)) return inPlace ?? files.at(path);
    if (inPlace) {
      await spoolInMemory(produce, inPlace.size, inPlace);
      // An empty file tells the other threads that the checks have passed.
      if (inPlace.size > MEMORY_BYTES) writeFileSync(path, '');
      return inPlace;
    }
    const draft = `${path}.${threadId}`;
    let descriptor: number | undefined;
    try {
      const inMemory = await gather(produce(), (chunk) => {
        descriptor ??= openSync(draft, 'w');
        writeFileSync(descriptor, chunk);
      });
      if (inMemory) return inMemory;
      renameSync(draft, path);
      return files.at(path);
    } finally {
      if (descriptor !== undefined) {
        closeSync(descriptor);
        rmSync(draft, { force: true });
      }
    }
  };
}

/** For one thread alone. What outgrows memory goes to a file that lasts as long as `files` are open. */
export function spoolUnnamed(files: { unnamed(): UnnamedFile }): Spool {
  return async (produce, size, inPlace) => {
    if (inPlace) return spoolInMemory(produce, size, inPlace);
    let file: UnnamedFile | undefined;
    const opened = () => {
      file ??= files.unnamed();
      return file;
    };
    return (await gather(produce(), (chunk) => opened().append(chunk))) ?? opened();
  };
}

/** For a look at a source's shape: only its start can be read, though it has its full `size` where that is known. */
export const spoolHead: Spool = async (produce, size, inPlace) => {
  if (inPlace && inPlace.size > MEMORY_BYTES) return inPlace;
  const chunks: Uint8Array[] = [];
  let held = 0;
  for await (const chunk of produce()) {
    chunks.push(chunk);
    held += chunk.length;
    if (held > MEMORY_BYTES) break;
  }
  const head = memoryBytes(Buffer.concat(chunks));
  return inPlace ?? (size === undefined ? head : { size, read: head.read });
};
