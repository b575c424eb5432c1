import { bufferOf, viewOf } from './bytes.js';

export interface JpegHeader {
  width: number;
  height: number;
  components: number;
  /** EXIF's 1 to 8. */
  orientation: number;
}

const [START_OF_SCAN, APP1, ORIENTATION_TAG] = [0xda, 0xe1, 0x0112];
const isFrameStart = (marker: number) => marker >> 4 === 0xc && ![0xc4, 0xc8, 0xcc].includes(marker);

function exifOrientation(tiff: DataView): number | undefined {
  if (tiff.byteLength < 8) return undefined;
  const little = tiff.getUint8(0) === 0x49;
  const directory = tiff.getUint32(4, little);
  const entries = directory + 2 <= tiff.byteLength ? tiff.getUint16(directory, little) : 0;
  for (let at = directory + 2, i = 0; i < entries && at + 10 <= tiff.byteLength; i++, at += 12) {
    if (tiff.getUint16(at, little) === ORIENTATION_TAG) return tiff.getUint16(at + 8, little);
  }
  return undefined;
}

/** Size and orientation without starting a decoder; undefined where the bytes are no JPEG that makes sense. */
export function readJpegHeader(file: Uint8Array): JpegHeader | undefined {
  if (file[0] !== 0xff || file[1] !== 0xd8) return undefined;
  const bytes = bufferOf(file);
  let frame: Omit<JpegHeader, 'orientation'> | undefined;
  let orientation: number | undefined;
  for (let at = 2; at + 10 <= bytes.length; ) {
    const marker = bytes[at + 1]!;
    // Like libjpeg, pass over fill bytes and stray ones.
    if (bytes[at] !== 0xff || marker === 0xff || marker === 0) {
      at++;
      continue;
    }
    if (marker === START_OF_SCAN) return frame && { ...frame, orientation: orientation ?? 1 };
    const end = at + 2 + bytes.readUInt16BE(at + 2);
    if (isFrameStart(marker)) {
      frame ??= { height: bytes.readUInt16BE(at + 5), width: bytes.readUInt16BE(at + 7), components: bytes[at + 9]! };
    } else if (marker === APP1 && bytes.toString('latin1', at + 4, at + 10) === 'Exif\0\0') {
      orientation ??= exifOrientation(viewOf(bytes.subarray(at + 10, end)));
    }
    at = end;
  }
  return undefined;
}

/** From a PNG's eXIf chunk, which may follow the pixels, where sharp does not look. */
export function pngOrientation(file: Buffer): number | undefined {
  if (file.toString('latin1', 1, 4) !== 'PNG') return undefined;
  for (let at = 8; at + 12 <= file.length; at += 12 + file.readUInt32BE(at)) {
    if (file.toString('latin1', at + 4, at + 8) === 'eXIf')
      return exifOrientation(viewOf(file.subarray(at + 8, at + 8 + file.readUInt32BE(at))));
  }
  return undefined;
}
