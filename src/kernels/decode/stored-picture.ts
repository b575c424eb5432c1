// What every picture decoder gives.
import { DataError, messageOf } from '../../errors.js';
import type { Orientations } from '../../formats/picture/orientation.js';
import { counted, grouped } from '../../wording.js';
import { MAX_PIXELS, type Raster, type Size } from '../raster.js';

export type PictureLibrary = 'opencv' | 'pillow';

export const libraryNames = { opencv: 'OpenCV', pillow: 'Pillow' } as const;

/** A picture the way up that its file holds it. Reading it gives 8-bit RGB, and is when the decoding happens. */
export interface StoredPicture extends Raster {
  orientations: Orientations;
  /** Pillow turns a TIFF upright as it opens it. */
  alwaysUpright?: boolean;
  /** How the 8-bit pixels may differ from the library's. */
  difference?: string;
  /** The values of a 16-bit picture, without alpha: one or three for each pixel. */
  sixteenBits?(): Promise<Uint16Array>;
}

export function checkPixelCount({ width, height }: Size): void {
  if (width * height > MAX_PIXELS) {
    throw new DataError(
      `is ${width}x${height}, or ${counted(width * height, 'pixel')}; the limit is ${grouped(MAX_PIXELS)}`,
    );
  }
}

export const corrupt = (cause: unknown): DataError =>
  new DataError(`is a corrupt or truncated picture (${messageOf(cause).split('\n', 1).join()})`, { cause });
