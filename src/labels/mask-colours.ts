// Reads the class of each pixel from a mask in colour.
import { DataError } from '../errors.js';

/** VOC draws the outlines that do not count in this colour, and leaves it out of its table. */
const VOC_VOID = { '224,224,192': 255 };

const packed = (colour: string) => colour.split(',').reduce((value, level) => value * 256 + Number(level), 0);

/** `colours` gives the class of each. Undefined where the mask is in grey levels after all, or is a JPEG. */
export async function decodeColours(file: Buffer, colours: Record<string, number>) {
  const { default: sharp } = await import('sharp');
  const picture = sharp(file, { ignoreIcc: true });
  const { format, channels } = await picture.metadata();
  if (format === 'jpeg' || channels < 3) return undefined;
  const { data: rgb, info } = await picture
    .removeAlpha()
    .toColourspace('srgb')
    .raw()
    .toBuffer({ resolveWithObject: true });
  const classes = new Map(
    Object.entries({ ...VOC_VOID, ...colours }).map(([colour, label]) => [packed(colour), label]),
  );
  const data = new Uint8Array(info.width * info.height);
  for (let pixel = 0; pixel < data.length; pixel++) {
    const label = classes.get(rgb.readUIntBE(pixel * 3, 3));
    if (label !== undefined) data[pixel] = label;
    else if (rgb.every((level, at) => level === rgb[at - (at % 3)])) return undefined;
    else
      throw new DataError(
        `has the colour ${rgb.subarray(pixel * 3, pixel * 3 + 3).join()} in row ${Math.floor(pixel / info.width)}, which its table of colours does not list`,
      );
  }
  return { width: info.width, height: info.height, data };
}
