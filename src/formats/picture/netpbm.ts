// PBM, PGM and PPM files, binary or plain text.
import { DataError } from '../../errors.js';
import { grouped } from '../../wording.js';

export interface NetpbmHeader {
  width: number;
  height: number;
  channels: 1 | 3;
  /** The value that stands for white. */
  maximum: number;
  /** One bit per pixel, where 1 is black. */
  bitmap: boolean;
  /** The values are decimal text. */
  plain: boolean;
  start: number;
}

const HASH = 0x23;
const ZERO = 0x30;
const isSpace = (byte: number) => byte === 0x20 || (byte >= 9 && byte <= 13);
const damaged = (reason: string) => new DataError(`is a corrupt or truncated picture (${reason})`);

export const isNetpbm = (file: Buffer): boolean => /^P[1-6][\s#]/.test(file.toString('latin1', 0, 3));

/** Reads decimal numbers, passing over white space and comments. */
class Numbers {
  constructor(
    private readonly file: Buffer,
    public position: number,
  ) {}

  next(maxDigits = 10): number {
    const { file } = this;
    for (let inComment = false; this.position < file.length; this.position++) {
      const byte = file.readUInt8(this.position);
      inComment = byte === HASH || (inComment && byte !== 10 && byte !== 13);
      if (!inComment && !isSpace(byte)) break;
    }
    const start = this.position;
    let value = 0;
    for (; this.position < Math.min(file.length, start + maxDigits); this.position++) {
      const digit = file.readUInt8(this.position) - ZERO;
      if (digit < 0 || digit > 9) break;
      value = value * 10 + digit;
    }
    if (this.position === start) throw damaged(`a number is missing at byte ${grouped(start)}`);
    return value;
  }
}

export function readNetpbmHeader(file: Buffer): NetpbmHeader {
  const kind = file.readUInt8(1) - ZERO;
  const numbers = new Numbers(file, 2);
  const width = numbers.next();
  const height = numbers.next();
  const bitmap = kind % 3 === 1;
  const maximum = bitmap ? 1 : numbers.next();
  if (width * height === 0 || maximum < 1 || maximum > 65535)
    throw damaged(`its header gives ${width}x${height}, with values up to ${maximum}`);
  const channels = kind % 3 === 0 ? 3 : 1;
  return { width, height, channels, maximum, bitmap, plain: kind <= 3, start: numbers.position + 1 };
}

/** The values as they are stored, row by row, with a pixel's channels together. */
export function readNetpbmValues(file: Buffer, header: NetpbmHeader): Uint8Array | Uint16Array {
  const { width, height, channels, maximum, bitmap, plain, start } = header;
  const count = width * height * channels;
  const valueBytes = maximum > 255 ? 2 : 1;
  const rowBytes = bitmap && !plain ? Math.ceil(width / 8) : width * channels * valueBytes;
  const end = start + rowBytes * height;
  if (end > file.length)
    throw damaged(`it needs ${plain ? 'at least ' : ''}${grouped(end)} bytes and has ${grouped(file.length)}`);
  if (plain) {
    const numbers = new Numbers(file, start);
    return new Uint16Array(count).map(() => {
      const value = numbers.next(bitmap ? 1 : 10);
      if (value > maximum) throw damaged(`it holds the value ${value}, and its header allows ${maximum}`);
      return value;
    });
  }
  if (bitmap) {
    return new Uint8Array(count).map((_, i) => {
      const x = i % width;
      const y = Math.floor(i / width);
      return (file.readUInt8(start + y * rowBytes + (x >> 3)) >> (7 - (x & 7))) & 1;
    });
  }
  if (maximum <= 255) return file.subarray(start, end);
  const values = new Uint16Array(count);
  const bytes = Buffer.from(values.buffer);
  file.copy(bytes, 0, start, end);
  bytes.swap16();
  return values;
}
