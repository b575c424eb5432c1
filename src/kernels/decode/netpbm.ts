// PBM, PGM and PPM. The libraries disagree where a file's maximum is not 255.
import { type NetpbmHeader, readNetpbmHeader, readNetpbmValues } from '../../formats/picture/netpbm.js';
import { roundHalfEven } from '../../tensor/rounding.js';
import { packedRaster } from '../raster.js';
import { checkPixelCount, type PictureLibrary, type StoredPicture } from './stored-picture.js';

type Scaling = (value: number) => number;

/** Pillow stretches the values so that the file's maximum becomes white. */
const stretchedTo =
  (white: number, maximum: number): Scaling =>
  (value) =>
    Math.min(roundHalfEven((value / maximum) * white), white);

function toEightBits({ maximum, bitmap, plain, channels }: NetpbmHeader, like: PictureLibrary): Scaling {
  if (bitmap) return (value) => (value ? 0 : 255);
  if (like === 'pillow') {
    if (maximum > 255 && channels === 1) return (value) => Math.min(stretchedTo(65535, maximum)(value), 255);
    return stretchedTo(255, maximum);
  }
  if (maximum > 255) return (value) => value >> 8;
  return plain ? (value) => Math.floor((value * 255) / maximum) : (value) => value;
}

export function openNetpbm(file: Buffer, like: PictureLibrary): StoredPicture {
  const header = readNetpbmHeader(file);
  const { width, height, channels, maximum, plain } = header;
  checkPixelCount(header);

  function scaled<Values extends Uint8Array | Uint16Array>(target: Values, scaling: Scaling): Values {
    const values = readNetpbmValues(file, header);
    const table = new Uint16Array(maximum > 255 ? 65536 : 256).map((_, value) => scaling(value));
    for (let i = 0; i < values.length; i++) target[i] = table[values[i]!]!;
    return target;
  }

  const count = width * height * channels;
  const toSixteenBits: Scaling = like === 'pillow' ? stretchedTo(65535, maximum) : (value) => value;
  return {
    width,
    height,
    orientations: {},
    sixteenBits: maximum > 255 ? async () => scaled(new Uint16Array(count), toSixteenBits) : undefined,
    read(region) {
      const pixels =
        maximum === 255 && !plain
          ? (readNetpbmValues(file, header) as Uint8Array)
          : scaled(new Uint8Array(count), toEightBits(header, like));
      return packedRaster(pixels, header, channels).read(region);
    },
  };
}
