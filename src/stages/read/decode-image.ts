import * as z from 'zod';
import { DataError } from '../../errors.js';
import { type Bytes, bufferOf } from '../../formats/bytes.js';
import { extensionOf } from '../../formats/file-name.js';
import { hasPalette, mayBeMask, withIndicesAsColours } from '../../kernels/decode/palette.js';
import { tensorFromRaster } from '../../kernels/look-up.js';
import { openPicture, type Picture } from '../../kernels/picture.js';
import { IMAGE_AXES } from '../../kernels/raster.js';
import { inTurn } from '../../kernels/turns.js';
import type { Tensor } from '../../tensor/tensor.js';
import { byteSize } from '../../wording.js';
import type { Reporter } from '../stage.js';
import type { PictureReader, ReadContext } from './reader.js';

const MAX_FILE_BYTES = 1e9;
const extensions = new Set(
  '.jpg .jpeg .jpe .jfif .png .bmp .webp .tif .tiff .gif .avif .ppm .pgm .pbm .pnm'.split(' '),
);

export const isPictureName = (name: string): boolean => extensions.has(extensionOf(name));

const options = z.strictObject({
  like: z.enum(['opencv', 'pillow']).describe("cv2.imread, or Pillow's open and convert('RGB')."),
  upright: z
    .boolean()
    .optional()
    .describe('Applies the orientation in EXIF or XMP. By default as the library: OpenCV does, Pillow does not.'),
  depth: z
    .literal([8, 16])
    .optional()
    .describe("16 keeps a 16-bit picture's values, as uint16. By default they are cut to 8 bits, with a warning."),
  palette: z
    .enum(['colors', 'indices'])
    .optional()
    .describe("What a palette PNG gives: its colours (the default), or the indices, which are a mask's class ids."),
});

function readWhole(bytes: Bytes, lendBuffer: ReadContext['lendBuffer']): Buffer {
  if (bytes.size === 0) throw new DataError('is an empty file');
  if (bytes.size > MAX_FILE_BYTES) {
    throw new DataError(`holds ${byteSize(bytes.size)}; the limit for a picture is ${byteSize(MAX_FILE_BYTES)}`);
  }
  return bufferOf(bytes.read(0, bytes.size, lendBuffer?.(bytes.size)));
}

/** An 8-bit picture keeps its values too, as it does in both libraries. */
async function inSixteenBits({ raster, difference, sixteenBits }: Picture, warn: Reporter['warn']): Promise<Tensor> {
  if (sixteenBits) return sixteenBits();
  warn(difference ?? 'has only 8 bits, so its values lie from 0 to 255 although decode-image.depth is 16');
  return inTurn(async () => {
    const pixels = await tensorFromRaster(raster, 3);
    return { ...pixels, dtype: 'uint16', data: new Uint16Array(pixels.data as Uint8Array) };
  });
}

export const decodeImage: PictureReader<z.output<typeof options>> = {
  name: 'decode-image',
  summary: 'Decodes a picture to RGB, with the pixels that OpenCV or Pillow gives.',
  options,
  reads: 'picture',
  accepts: isPictureName,
  describe: ({ depth }) => ({
    dtype: depth === 16 ? 'uint16' : 'uint8',
    shape: [null, null, 3],
    axes: IMAGE_AXES,
    channels: ['R', 'G', 'B'],
  }),
  async open(source, { like, upright, depth, palette }, { files, lendBuffer, decoder, warn }) {
    const file = readWhole(files.bytes(source), lendBuffer);
    const shown = palette === 'indices' && hasPalette(file) ? withIndicesAsColours(file) : file;
    const picture = await openPicture(shown, { like, upright, fastLane: decoder === 'auto', warn });
    const { raster, difference } = picture;
    if (difference && depth !== 16) warn(difference);
    if (picture.sixteenBits && !depth)
      warn('has 16 bits, which are cut to 8. Add --set decode-image.depth=16 to keep them');
    if (!palette && hasPalette(file) && (await inTurn(() => mayBeMask(raster))))
      warn("has a palette, whose colours are taken. Add --set decode-image.palette=indices for a mask's class ids");
    const value = depth === 16 ? await inSixteenBits(picture, warn) : raster;
    const facts = { width: raster.width, height: raster.height, ...picture.turn };
    return {
      count: 1,
      numbered: false,
      perUnit: 1,
      workingBytes: raster.width * raster.height * 4,
      read: () => [{ index: 0, value, facts }],
    };
  },
};
