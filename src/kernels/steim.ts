import { kernel } from './memory.js';

export const DECODED = 0;
export const TOO_FEW_FRAMES = 1;

/**
 * Gives a function that decodes one record's frames to 64-bit floats, and returns one of the outcomes above, or 2
 * where the last sample is not the one that the record states. It takes addresses in kernel memory, since making a
 * view for each record would cost as much as decoding a short one. `scratch` has room for `count + 8` words.
 */
export const steimDecoder = (): ((
  frames: number,
  frameCount: number,
  level: number,
  littleEndian: number,
  count: number,
  scratch: number,
  target: number,
) => number) => kernel('decodeSteim');
