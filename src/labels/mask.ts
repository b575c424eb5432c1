// Reads the class of each pixel from a mask.
import { readFileSync } from 'node:fs';
import { DataError, located } from '../errors.js';
import { decodeLevels } from '../kernels/decode/levels.js';
import { decodeColours } from './mask-colours.js';
import type { TrueMask } from './truth.js';

export interface Mask {
  width: number;
  height: number;
  /** The palette index or grey level of each pixel, row by row. */
  data: Uint8Array | Uint16Array;
}

async function decode(file: Buffer): Promise<Mask> {
  const mask = await decodeLevels(file);
  if (mask) return mask;
  throw new DataError(
    'is a picture in colour, which does not say which class each colour is. Put a labelmap.txt or class_dict.csv beside the folder of masks, and give --labels again. If it is what the model should make, give --task restoration',
  );
}

export async function readMask({ path, file, colours, levels }: Omit<TrueMask, 'kind'>): Promise<Mask> {
  try {
    const bytes = file === undefined ? readFileSync(path) : Buffer.from(file, 'base64');
    const mask = (colours && (await decodeColours(bytes, colours))) ?? (await decode(bytes));
    return levels ? { ...mask, data: mask.data.map((level) => levels[level] ?? level) } : mask;
  } catch (error) {
    throw located(`the mask ${path}`, error);
  }
}
