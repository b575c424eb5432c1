// Palette PNGs, which is how segmentation masks are usually stored.
import { crc32 } from '@node-rs/crc32';
import { isPng, pngChunks } from '../../formats/picture/png.js';
import { bytesAt } from '../memory.js';
import { type Raster, whole } from '../raster.js';

const [COLOUR_TYPE_AT, PALETTE_TYPE] = [25, 3];
/** A photograph that is saved with a palette uses at least this many colours. */
const PHOTOGRAPH_COLOURS = 64;
/** A larger picture is not decoded merely to count its colours. */
const MAX_COUNTED_PIXELS = 16e6;

export const hasPalette = (file: Buffer): boolean => isPng(file) && file[COLOUR_TYPE_AT] === PALETTE_TYPE;

/** A copy in which each colour of the palette is its own index, so that any decoder gives the indices. */
export function withIndicesAsColours(file: Buffer): Buffer {
  const copy = Buffer.from(file);
  for (const { name, start, data } of pngChunks(copy)) {
    if (name !== 'PLTE') continue;
    for (let i = 0; i < data.length; i++) data[i] = Math.floor(i / 3);
    copy.writeUInt32BE(crc32(copy.subarray(start - 4, start + data.length)), start + data.length);
  }
  return copy;
}

/** Decodes the picture, so it needs a turn. */
export async function mayBeMask(picture: Raster): Promise<boolean> {
  if (picture.width * picture.height > MAX_COUNTED_PIXELS) return true;
  const { address, stride, width, height } = await picture.read(whole(picture));
  const colours = new Set<number>();
  for (let y = 0; y < height && colours.size < PHOTOGRAPH_COLOURS; y++) {
    const row = bytesAt(address + y * stride, width * 4);
    let previous = -1;
    for (const pixel of new Int32Array(row.buffer, row.byteOffset, width)) {
      if (pixel !== previous) colours.add(pixel & 0xffffff);
      previous = pixel;
    }
  }
  return colours.size < PHOTOGRAPH_COLOURS;
}
