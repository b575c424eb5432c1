// Decodes a mask to the numbers that its file stores: palette indices or grey levels, as Pillow's `Image.open` gives them.
import { DataError } from '../../errors.js';
import { BIT_DEPTH_AT, COLOUR_TYPE_AT, isPng } from '../../formats/picture/png.js';
import { isTiff, TIFF_TAG, tiffFields } from '../../formats/picture/tiff.js';
import { bytesOf, viewAs } from '../../tensor/dtype.js';
import { grouped } from '../../wording.js';
import type { Size } from '../raster.js';
import { hasPalette, withIndicesAsColours } from './palette.js';
import { decodePngLevels } from './png.js';
import { loadSharp } from './sharp.js';
import { checkPixelCount } from './stored-picture.js';

const PNG_GREY = 0;
const TIFF = { blackIsZero: 1, palette: 3, unsigned: 1, signed: 2, jpeg: 7 };
const MAX_LEVEL = 65_535;

/** A file that sharp decodes without changing its numbers, except as is noted here. */
interface PlainFile {
  file: Buffer;
  /** Greys of under 8 bits are decoded stretched to 255. */
  bits?: number;
  /** sharp clips signed 16-bit samples at 0, so they are passed off as unsigned. */
  isInt16?: boolean;
}

const lossy = (kind: string) =>
  new DataError(`is ${kind}, whose compression changes the classes. Use the masks as PNG`);

function plainTiff(original: Buffer): PlainFile {
  const file = Buffer.from(original);
  const fields = tiffFields(file);
  if (fields.get(TIFF_TAG.compression)?.value === TIFF.jpeg) throw lossy('a TIFF that holds a JPEG');
  const photometric = fields.get(TIFF_TAG.photometric);
  if (photometric?.value === TIFF.palette) photometric.set(TIFF.blackIsZero);
  const bits = fields.get(TIFF_TAG.bitsPerSample)?.value;
  if (bits === 64) throw new DataError('has 64 bits for each pixel, which are not read. Save it as uint8 or uint16');
  const format = fields.get(TIFF_TAG.sampleFormat);
  const isInt16 = bits === 16 && format?.value === TIFF.signed;
  if (isInt16) format.set(TIFF.unsigned);
  // A bilevel picture need not state its bits.
  const isBilevel = bits === undefined && Number(photometric?.value) <= TIFF.blackIsZero;
  return { file, bits: isBilevel && !fields.has(TIFF_TAG.extraSamples) ? 1 : bits, isInt16 };
}

function plainFile(file: Buffer): PlainFile {
  if (isTiff(file)) return plainTiff(file);
  if (hasPalette(file)) return { file: withIndicesAsColours(file) };
  return { file, bits: isPng(file) && file[COLOUR_TYPE_AT] === PNG_GREY ? file[BIT_DEPTH_AT] : undefined };
}

/** Undefined for a picture in colour. */
export async function decodeLevels(original: Buffer): Promise<(Size & { data: Uint8Array | Uint16Array }) | undefined> {
  const plain = decodePngLevels(original);
  if (plain) return plain;
  const sharp = await loadSharp();
  const { file, bits = 8, isInt16 } = plainFile(original);
  const picture = sharp(file, { ignoreIcc: true, limitInputPixels: false });
  const metadata = await picture.metadata();
  const { depth, format, space } = metadata;
  checkPixelCount(metadata);
  if (format === 'jpeg') throw lossy('a JPEG');
  const isByte = depth === 'uchar';
  if (isByte && bits === 8 && (hasPalette(original) || space === 'b-w')) {
    const { data, info } = await picture
      .toColourspace(space)
      .extractChannel(0)
      .raw()
      .toBuffer({ resolveWithObject: true });
    return { width: info.width, height: info.height, data: bytesOf(data) };
  }
  const { data: bytes, info } = await picture
    .removeAlpha()
    .toColourspace(space)
    .raw({ depth: isByte ? 'uchar' : 'float' })
    .toBuffer({ resolveWithObject: true });
  const samples = isByte ? bytes : (viewAs('float32', bytes) as Float32Array);
  const { width, height, channels } = info;
  const data = isByte ? new Uint8Array(width * height) : new Uint16Array(width * height);
  const step = bits < 8 ? 255 / (2 ** bits - 1) : 1;
  for (let pixel = 0, at = 0; pixel < data.length; pixel++, at += channels) {
    const sample = Number(samples[at]);
    for (let channel = 1; channel < channels; channel++) if (samples[at + channel] !== sample) return undefined;
    const level = isInt16 ? (sample << 16) >> 16 : sample / step;
    data[pixel] = level;
    if (data[pixel] !== level)
      throw new DataError(
        `holds ${level}, and a class is a whole number from 0 to ${grouped(MAX_LEVEL)}. Give 255 to the pixels that do not count`,
      );
  }
  return { width, height, data };
}
