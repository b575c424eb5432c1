// The headers of a FLAC stream and of its frames (RFC 9639). A kernel decodes the samples.
import { DataError } from '../errors.js';
import { type Bytes, bufferOf } from './bytes.js';

export interface FlacStream {
  sampleRate: number;
  channels: number;
  /** Bits in a sample. */
  depth: number;
  /** 0 where the encoder did not know it. */
  length: number;
  /** The most samples that a frame holds of each channel. */
  blockSize: number;
  /** Early encoders marked blocks of varying size only by unequal limits in the stream's header. */
  blocksVary: boolean;
  /** No frame is longer. */
  frameBytes: number;
  /** Of all samples, interleaved. Absent where the encoder could not go back to write it. */
  md5?: string;
  /** Where the first frame starts. */
  start: number;
}

export interface FrameHeader {
  /** The number of its first sample. */
  first: number;
  count: number;
  /** How the channels are coded: 0 to 7 apart, 8 to 10 as a pair with their difference. */
  assignment: number;
  size: number;
}

/** Some taggers put an ID3 tag before the stream. Its size has seven bits in each byte. */
function streamStart(bytes: Bytes): number {
  const head = bufferOf(bytes.read(0, Math.min(bytes.size, 10)));
  if (head.length < 10 || head.toString('latin1', 0, 3) !== 'ID3') return 0;
  return 10 + head.subarray(6).reduce((size, byte) => size * 128 + (byte & 127), 0);
}

export function isFlac(bytes: Bytes): boolean {
  const start = streamStart(bytes);
  return start + 5 <= bytes.size && /^fLaC[\0\x80]/.test(bufferOf(bytes.read(start, 5)).toString('latin1'));
}

export function readFlacStream(bytes: Bytes): FlacStream {
  let start = streamStart(bytes) + 4;
  const info = bufferOf(bytes.read(start + 4, 34));
  for (let isLast = false; !isLast; ) {
    const block = bufferOf(bytes.read(start, 4)).readUInt32BE();
    isLast = block >>> 31 === 1;
    start += 4 + (block & 0xffffff);
  }
  const blockSize = info.readUInt16BE(2);
  const packed = info.readUInt32BE(10);
  const sampleRate = packed >>> 12;
  const channels = ((packed >> 9) & 7) + 1;
  const depth = ((packed >> 4) & 31) + 1;
  if (sampleRate === 0 || blockSize === 0 || depth < 4 || start > bytes.size)
    throw new DataError('is a truncated or damaged FLAC file: its header is impossible');
  const md5 = info.subarray(18);
  return {
    sampleRate,
    channels,
    depth,
    length: (packed & 15) * 2 ** 32 + info.readUInt32BE(14),
    blockSize,
    blocksVary: info.readUInt16BE(0) !== blockSize,
    // An encoder falls back on plain samples where coding them would take more.
    frameBytes: Math.max(info.readUIntBE(7, 3), Math.ceil((channels * (blockSize + 64) * (depth + 1)) / 8)),
    md5: md5.some(Boolean) ? md5.toString('hex') : undefined,
    start,
  };
}

function crc8(bytes: Uint8Array): number {
  let crc = 0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc << 1) ^ (crc & 0x80 ? 0x107 : 0);
  }
  return crc;
}

const DEPTHS = [0, 8, 12, -1, 16, 20, 24, 32];
const MAX_HEADER_BYTES = 16;

/** Undefined where no frame of this stream starts at `at`. */
export function readFrameHeader(bytes: Uint8Array, at: number, stream: FlacStream): FrameHeader | undefined {
  if (bytes[at] !== 0xff || (bytes[at + 1] !== 0xf8 && bytes[at + 1] !== 0xf9)) return undefined;
  const header = Buffer.alloc(MAX_HEADER_BYTES + 1);
  header.set(bytes.subarray(at, at + MAX_HEADER_BYTES));
  const sizeCode = header.readUInt8(2) >> 4;
  const rateCode = header.readUInt8(2) & 15;
  const assignment = header.readUInt8(3) >> 4;
  const depth = DEPTHS[(header.readUInt8(3) >> 1) & 7];
  const channels = assignment < 8 ? assignment + 1 : 2;
  if (sizeCode === 0 || assignment > 10 || channels !== stream.channels || (depth || stream.depth) !== stream.depth)
    return undefined;

  // The number is coded as UTF-8 codes a character.
  const ones = Math.clz32(~(header.readUInt8(4) << 24));
  let number = header.readUInt8(4) & (0x7f >> ones);
  let size = 5;
  for (; size < 4 + ones; size++) number = number * 64 + (header.readUInt8(size) & 63);

  let count = sizeCode < 6 ? 144 << sizeCode : 1 << sizeCode;
  if (sizeCode === 1) count = 192;
  if (sizeCode === 6 || sizeCode === 7) {
    count = header.readUIntBE(size, sizeCode - 5) + 1;
    size += sizeCode - 5;
  }
  if (rateCode >= 12) size += rateCode === 12 ? 1 : 2;
  if (count > stream.blockSize || crc8(header.subarray(0, size + 1)) !== 0) return undefined;
  // Where all blocks have one size, frames are numbered in place of samples.
  const countsFrames = bytes[at + 1] === 0xf8 && !stream.blocksVary;
  return { first: countsFrames ? number * stream.blockSize : number, count, assignment, size: size + 1 };
}
