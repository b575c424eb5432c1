import { DataError } from '../errors.js';
import { kernel, reserve, temporarily } from './memory.js';

/** Both are views of kernel memory, and `into` is as long as the record has samples. */
export function decodeSteim(frames: Uint8Array, level: 1 | 2, littleEndian: boolean, into: Float64Array): void {
  const fault = temporarily(() =>
    kernel('decodeSteim')(
      frames.byteOffset,
      frames.length >> 6,
      level,
      Number(littleEndian),
      into.length,
      reserve((into.length + 8) * 4),
      into.byteOffset,
    ),
  );
  if (fault)
    throw new DataError(
      `has damaged Steim-${level} data: ${fault === 1 ? 'its frames do not hold its samples' : 'its last sample is not the one that it states'}`,
    );
}
