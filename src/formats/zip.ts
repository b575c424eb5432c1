import { isUtf8 } from 'node:buffer';
import { createRequire } from 'node:module';
import type { Entry } from 'yauzl';
import type { Bytes } from './bytes.js';

const UTF8_FLAG = 0x800;

const load = createRequire(import.meta.url);
const yauzl = () => load('yauzl') as typeof import('yauzl');

/** A name is in a DOS code page unless its flag says UTF-8, but macOS and Linux write UTF-8 without the flag. */
export function entryName({ fileNameRaw, extraFields }: Entry): string {
  return yauzl().getFileNameLowLevel(isUtf8(fileNameRaw) ? UTF8_FLAG : 0, fileNameRaw, extraFields, false);
}

/** A zip file's directory. Names are left as bytes for `entryName`, since yauzl would refuse one such as /data/x. */
export async function openZip(bytes: Bytes, { validateEntrySizes = true } = {}) {
  // yauzl reads each entry in two steps, which are quicker without the thread pool.
  class Reader extends yauzl().RandomAccessReader {
    override read(into: Buffer, at: number, length: number, position: number, done: (error: Error | null) => void) {
      const fits = position + length <= bytes.size;
      if (fits) into.set(bytes.read(position, length), at);
      queueMicrotask(() => done(fits ? null : new Error('it ends too soon')));
    }
  }
  return yauzl().fromRandomAccessReaderPromise(new Reader(), bytes.size, { decodeStrings: false, validateEntrySizes });
}
