import { DataError } from '../../errors.js';
import { BIT_DEPTH_AT, COLOUR_TYPE_AT, isPng, pngChunk, pngChunks } from '../../formats/picture/png.js';
import { bytesAt } from '../memory.js';
import { type Raster, whole } from '../raster.js';

const PALETTE_TYPE = 3;
/** A photograph that is saved with a palette uses at least this many colours. */
const PHOTOGRAPH_COLOURS = 64;
/** A larger picture is not decoded merely to count its colours. */
const MAX_COUNTED_PIXELS = 16e6;

export const hasPalette = (file: Buffer): boolean => isPng(file) && file[COLOUR_TYPE_AT] === PALETTE_TYPE;

/**
 * A copy in which each colour of the palette is its own index, so that any decoder gives the indices. The new palette is
 * full, because a mask may use an index, such as 255, that lies past the end of its own.
 */
export function withIndicesAsColours(file: Buffer): Buffer {
  const entries = 2 ** Math.min(file.readUInt8(BIT_DEPTH_AT), 8);
  const chunk = pngChunk(
    'PLTE',
    Uint8Array.from({ length: 3 * entries }, (_, i) => Math.floor(i / 3)),
  );
  for (const { name, start, data } of pngChunks(file)) {
    if (name === 'PLTE')
      return Buffer.concat([file.subarray(0, start - 8), chunk, file.subarray(start + data.length + 4)]);
  }
  throw new DataError('is a damaged PNG: it lacks its palette');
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
