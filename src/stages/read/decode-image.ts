import * as z from 'zod';
import { DataError } from '../../errors.js';
import { bufferOf } from '../../formats/bytes.js';
import { extensionOf } from '../../formats/file-name.js';
import { pngOrientation, readJpegHeader } from '../../formats/picture-header.js';
import { openPicture } from '../../kernels/picture.js';
import { IMAGE_AXES } from '../../kernels/raster.js';
import { byteSize } from '../../wording.js';
import type { PictureReader } from '../stage.js';

const MAX_FILE_BYTES = 1e9;
const extensions = new Set('.jpg .jpeg .jpe .jfif .png .bmp .webp .tif .tiff .gif .avif'.split(' '));

export const isPictureName = (name: string): boolean => extensions.has(extensionOf(name));

const options = z.strictObject({
  like: z.enum(['opencv', 'pillow']).describe("cv2.imread, or Pillow's open and convert('RGB')."),
  upright: z
    .boolean()
    .optional()
    .describe('Applies EXIF orientation. By default as the library: OpenCV does, Pillow does not.'),
});

export const decodeImage: PictureReader<z.output<typeof options>> = {
  name: 'decode-image',
  summary: 'Decodes a picture to 8-bit RGB, with the pixels that OpenCV or Pillow gives.',
  options,
  reads: 'picture',
  accepts: isPictureName,
  describe: () => ({ dtype: 'uint8', shape: [null, null, 3], axes: IMAGE_AXES, channels: ['R', 'G', 'B'] }),
  async open(source, { like, upright }, { files, decoder, warn }) {
    const bytes = files.bytes(source);
    if (bytes.size === 0) throw new DataError('is an empty file');
    if (bytes.size > MAX_FILE_BYTES) {
      throw new DataError(`holds ${byteSize(bytes.size)}; the limit for a picture is ${byteSize(MAX_FILE_BYTES)}`);
    }
    const file = bufferOf(bytes.read(0, bytes.size));
    const { raster: picture, difference } = await openPicture(file, {
      like,
      upright,
      fastLane: decoder === 'auto',
      jpeg: readJpegHeader(file),
      orientation: pngOrientation(file),
    });
    if (difference) warn(difference);
    const facts = { width: picture.width, height: picture.height };
    return { count: 1, numbered: false, perUnit: 1, read: () => [{ index: 0, value: picture, facts }] };
  },
};
