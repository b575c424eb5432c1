import type { Bytes } from './bytes.js';

/**
 * A zip file's directory. Names are left as bytes: yauzl would refuse one such as /data/x, and would take UTF-8 for
 * CP437 where the file does not say, as macOS and Linux do not.
 */
export async function openZip(bytes: Bytes, { validateEntrySizes = true } = {}) {
  const yauzl = await import('yauzl');
  // yauzl reads each entry in two steps, which are quicker without the thread pool.
  class Reader extends yauzl.RandomAccessReader {
    override read(into: Buffer, at: number, length: number, position: number, done: (error: Error | null) => void) {
      const fits = position + length <= bytes.size;
      if (fits) into.set(bytes.read(position, length), at);
      queueMicrotask(() => done(fits ? null : new Error('it ends too soon')));
    }
  }
  return yauzl.fromRandomAccessReaderPromise(new Reader(), bytes.size, { decodeStrings: false, validateEntrySizes });
}
