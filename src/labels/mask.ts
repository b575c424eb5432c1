// Reads the class of each pixel from a mask.
import { readFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { DataError, located } from '../errors.js';
import type { TrueMask } from './truth.js';

export interface Mask {
  width: number;
  height: number;
  /** The palette index or grey level of each pixel, row by row. */
  data: Uint8Array | Uint16Array;
}

const [PNG_SIGNATURE, BIT_DEPTH_AT, COLOUR_TYPE_AT, FIRST_CHUNK_AT] = [0x89504e47, 24, 25, 8];
const [GREY, PALETTE] = [0, 3];

const isPng = (file: Buffer) => file.length > COLOUR_TYPE_AT && file.readUInt32BE(0) === PNG_SIGNATURE;

/** sharp returns a palette's colours. With entry i set to the grey i, those are its indices. */
function withGreyPalette(file: Buffer): Buffer {
  const entries = 2 ** file.readUInt8(BIT_DEPTH_AT);
  const chunk = Buffer.alloc(12 + 3 * entries);
  chunk.writeUInt32BE(3 * entries);
  chunk.write('PLTE', 4, 'latin1');
  for (let index = 0; index < entries; index++) chunk.fill(index, 8 + 3 * index, 11 + 3 * index);
  chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
  for (let at = FIRST_CHUNK_AT; at + 12 <= file.length; at += 12 + file.readUInt32BE(at)) {
    if (file.toString('latin1', at + 4, at + 8) === 'PLTE')
      return Buffer.concat([file.subarray(0, at), chunk, file.subarray(at + 12 + file.readUInt32BE(at))]);
  }
  throw new DataError('is a damaged PNG: it lacks its palette');
}

async function decode(file: Buffer): Promise<Mask> {
  const { default: sharp } = await import('sharp');
  const [bits, type] = isPng(file) ? file.subarray(BIT_DEPTH_AT) : [];
  const picture = sharp(type === PALETTE ? withGreyPalette(file) : file, { ignoreIcc: true });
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
        'is a picture in colour, which does not say which class each colour is. Use masks with a palette, or with a grey level per class',
      );
    data[pixel] = level / step;
  }
  return { width, height, data };
}

export async function readMask({ path, file }: Omit<TrueMask, 'kind'>): Promise<Mask> {
  try {
    return await decode(file === undefined ? readFileSync(path) : Buffer.from(file, 'base64'));
  } catch (error) {
    throw located(`the mask ${path}`, error);
  }
}
