// BMP, which sharp cannot read.
import { DataError } from '../../errors.js';
import { MAX_PIXELS, packedRaster } from '../raster.js';
import { checkPixelCount, corrupt, libraryNames, type PictureLibrary, type StoredPicture } from './stored-picture.js';

const HEADER_BYTES = 34;

export const isBmp = (file: Buffer): boolean => file[0] === 0x42 && file[1] === 0x4d && file.length >= HEADER_BYTES;

export async function openBmp(file: Buffer, like: PictureLibrary): Promise<StoredPicture> {
  const size = { width: Math.abs(file.readInt32LE(18)), height: Math.abs(file.readInt32LE(22)) };
  const bits = file.readUInt16LE(28);
  const compression = file.readUInt32LE(30);
  if (file.readUInt32LE(14) < 40) throw new DataError('is an OS/2 BMP, which is not read. Save it as PNG.');
  checkPixelCount(size);
  const { decode } = await import('bmp-ts');
  const runLength = compression === 1 || compression === 2;

  function pixels(): Uint8Array {
    try {
      return decode(file, { toRGBA: true, maxResolutionInMP: MAX_PIXELS / 1e6 }).data;
    } catch (cause) {
      throw corrupt(cause);
    }
  }

  return {
    ...size,
    orientations: {},
    difference:
      bits === 16 || runLength
        ? `is a 16-bit or run-length BMP, whose pixels may differ from ${libraryNames[like]}'s`
        : undefined,
    read: (region) => packedRaster(pixels(), size, 4).read(region),
  };
}
