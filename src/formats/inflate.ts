import { pipeline, type Transform } from 'node:stream';
import type { Bytes } from './bytes.js';

export const INFLATE_CHUNK = 1 << 16;

export function* chunksOf(bytes: Bytes, size = 1 << 20): Generator<Uint8Array> {
  for (let at = 0; at < bytes.size; at += size) yield bytes.read(at, Math.min(size, bytes.size - at));
}

/** A fault reaches whoever iterates over the result, so the pipeline's callback has nothing to do. */
export const inflated = (bytes: Bytes, inflater: Transform): AsyncIterable<Uint8Array> =>
  pipeline(chunksOf(bytes, INFLATE_CHUNK), inflater, () => {});
