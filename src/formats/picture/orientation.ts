// Where picture files say which way up they are. OpenCV and Pillow look in different places, so each has its own rule.
import { inflateSync } from 'node:zlib';
import { viewOf } from '../bytes.js';
import { type JpegHeader, Marker } from './jpeg.js';
import { type Chunk, pngChunks } from './png.js';

/** EXIF's 1 to 8, as each library finds it: `cv2.imread`, and Pillow's `exif_transpose`. */
export interface Orientations {
  opencv?: number;
  pillow?: number;
}

const ORIENTATION_TAG = 0x0112;
const LONG = 4;
const EXIF_PREFIX = 'Exif\0\0';
const XMP_PREFIX = 'http://ns.adobe.com/xap/1.0/\0';
/** Pillow's own limit for a compressed text. */
const MAX_TEXT_BYTES = 1 << 20;

const after = (prefix: string, bytes: Buffer): Buffer | undefined =>
  bytes.toString('latin1', 0, prefix.length) === prefix ? bytes.subarray(prefix.length) : undefined;

/** From the first directory of a TIFF structure. OpenCV reads 16 bits, whatever type the entry states. */
function taggedOrientation(bytes: Buffer, library: keyof Orientations): number | undefined {
  if (bytes.length < 8 || !['II', 'MM'].includes(bytes.toString('latin1', 0, 2))) return undefined;
  const tiff = viewOf(bytes);
  const little = bytes[0] === 0x49;
  const directory = tiff.getUint32(4, little);
  const entries = directory + 2 <= bytes.length ? tiff.getUint16(directory, little) : 0;
  for (let at = directory + 2, i = 0; i < entries && at + 10 <= bytes.length; i++, at += 12) {
    if (tiff.getUint16(at, little) !== ORIENTATION_TAG) continue;
    const long = library === 'pillow' && tiff.getUint16(at + 2, little) === LONG && at + 12 <= bytes.length;
    return long ? tiff.getUint32(at + 8, little) : tiff.getUint16(at + 8, little);
  }
  return undefined;
}

function xmpOrientation(xmp: Buffer | undefined): number | undefined {
  const found = xmp && /tiff:Orientation(?:="|>)(\d)/.exec(xmp.toString('latin1'));
  return found ? Number(found[1]) : undefined;
}

/** XMP counts only where EXIF has no orientation. */
const forPillow = (exif: Buffer | undefined, xmp: Buffer | undefined) =>
  (exif && taggedOrientation(after(EXIF_PREFIX, exif) ?? exif, 'pillow')) ?? xmpOrientation(xmp);

export function jpegOrientations(file: Buffer, { segments }: JpegHeader): Orientations {
  const contents = segments.filter(({ marker }) => marker === Marker.app1).map((at) => file.subarray(at.start, at.end));
  if (contents.length === 0) return {};
  const exifs = contents.flatMap((content) => after(EXIF_PREFIX, content) ?? []);
  const xmp = contents.flatMap((content) => after(XMP_PREFIX, content) ?? []).at(-1);
  return {
    opencv: exifs.map((exif) => taggedOrientation(exif, 'opencv')).find((found) => found !== undefined),
    pillow: forPillow(exifs.length > 1 ? Buffer.concat(exifs) : exifs[0], xmp),
  };
}

/** The text of a chunk with this keyword. A text that is damaged or too long counts as absent. */
function textOf({ name, data }: Chunk, keyword: string): Buffer | undefined {
  const rest = ['tEXt', 'zTXt', 'iTXt'].includes(name) ? after(`${keyword}\0`, data) : undefined;
  if (!rest || name === 'tEXt') return rest;
  // An international text has a flag for compression, a method, a language and a translated keyword.
  const text = rest.subarray(name === 'zTXt' ? 1 : rest.indexOf(0, rest.indexOf(0, 2) + 1) + 1);
  try {
    return name === 'iTXt' && rest[0] === 0 ? text : inflateSync(text, { maxOutputLength: MAX_TEXT_BYTES });
  } catch {
    return undefined;
  }
}

/** The chunks may follow the pixels. */
export function pngOrientations(file: Buffer): Orientations {
  const chunks = pngChunks(file);
  const text = (keyword: string) => chunks.flatMap((chunk) => textOf(chunk, keyword) ?? []).at(-1);
  const exifs = chunks.filter(({ name }) => name === 'eXIf').map(({ data }) => data);
  // ImageMagick writes EXIF as three lines of heading and then hexadecimal digits.
  const digits = text('Raw profile type exif')?.toString('latin1').split('\n').slice(3).join('').replace(/\s/g, '');
  const profile = digits === undefined ? undefined : Buffer.from(digits, 'hex');
  return {
    opencv: exifs[0] && taggedOrientation(exifs[0], 'opencv'),
    pillow: forPillow(exifs.at(-1) ?? text('exif') ?? profile, text('XML:com.adobe.xmp')),
  };
}

export function webpOrientations(file: Buffer): Orientations {
  const chunks = new Map<string, Buffer>();
  for (let at = 12; at + 8 <= file.length; ) {
    const name = file.toString('latin1', at, at + 4);
    const length = file.readUInt32LE(at + 4);
    if (!chunks.has(name)) chunks.set(name, file.subarray(at + 8, at + 8 + length));
    at += 8 + length + (length % 2);
  }
  const exif = chunks.get('EXIF');
  return { opencv: exif && taggedOrientation(exif, 'opencv'), pillow: forPillow(exif, chunks.get('XMP ')) };
}

/** `decoded` is the orientation that the decoder found, which is 1 also where the file has none. */
export function tiffOrientations(file: Buffer, decoded: number, xmp: Buffer | undefined): Orientations {
  return { opencv: decoded, pillow: decoded === 1 ? forPillow(file, xmp) : decoded };
}

/** The decoder has already applied an AVIF's own rotation or mirroring, which takes the place of any other. */
export function avifOrientations(file: Buffer, xmp: Buffer | undefined): Orientations {
  const boxes = file.subarray(0, Math.max(file.indexOf('mdat'), 0));
  return boxes.includes('irot') || boxes.includes('imir') ? {} : { pillow: xmpOrientation(xmp) };
}
