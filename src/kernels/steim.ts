import { DataError } from '../errors.js';
import { copyIn, kernels, reserve, temporarily } from './memory.js';

/** `into` is a view of kernel memory, as long as the record has samples. */
export function decodeSteim(frames: Uint8Array, level: 1 | 2, littleEndian: boolean, into: Float64Array): void {
  const fault = temporarily(() =>
    kernels().decodeSteim(
      copyIn(frames),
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
