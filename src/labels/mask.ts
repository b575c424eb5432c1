// Reads the class of each pixel from a mask.
import { readFileSync } from 'node:fs';
import { DataError, located } from '../errors.js';
import { BIT_DEPTH_AT, isPng } from '../formats/picture/png.js';
import { hasPalette, withIndicesAsColours } from '../kernels/decode/palette.js';
import { decodeColours } from './mask-colours.js';
import type { TrueMask } from './truth.js';

export interface Mask {
  width: number;
  height: number;
  /** The palette index or grey level of each pixel, row by row. */
  data: Uint8Array | Uint16Array;
}

const GREY = 0;

async function decode(file: Buffer): Promise<Mask> {
  const { default: sharp } = await import('sharp');
  const [bits, type] = isPng(file) ? file.subarray(BIT_DEPTH_AT) : [];
  const picture = sharp(hasPalette(file) ? withIndicesAsColours(file) : file, { ignoreIcc: true });
  const { depth, format } = await picture.metadata();
  if (format === 'jpeg') throw new DataError('is a JPEG, whose compression changes the classes. Use the masks as PNG');
  const wide = depth === 'ushort';
  const { data: bytes, info } = await picture
    .removeAlpha()
    .toColourspace(wide ? 'rgb16' : 'srgb')
    .raw({ depth: wide ? 'ushort' : 'uchar' })
    .toBuffer({ resolveWithObject: true });
  const colours = wide ? new Uint16Array(new Uint8Array(bytes).buffer) : bytes;
  const { width, height, channels } = info;
  const data = wide ? new Uint16Array(width * height) : new Uint8Array(width * height);
  // Greys of under 8 bits are decoded stretched to 255.
  const step = type === GREY && bits !== undefined && bits < 8 ? 255 / (2 ** bits - 1) : 1;
  for (let pixel = 0, at = 0; pixel < data.length; pixel++, at += channels) {
    const level = colours[at];
    if (level === undefined || level !== colours[at + (channels >> 1)] || level !== colours[at + channels - 1])
      throw new DataError(
        'is a picture in colour, which does not say which class each colour is. Put a labelmap.txt or class_dict.csv beside the folder of masks, and give --labels again',
      );
    data[pixel] = level / step;
  }
  return { width, height, data };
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
