// Decodes any stretch of a FLAC file in flat memory. Frames are found by bisection, so no seek table is needed.
import { DataError } from '../errors.js';
import type { Bytes } from '../formats/bytes.js';
import { type FlacStream, type FrameHeader, readFrameHeader } from '../formats/flac.js';
import { grouped } from '../wording.js';
import { bytesAt, copyIn, kernel, reserve, temporarily } from './memory.js';

const READ_BYTES = 1 << 17;
/** The kernel may load a little from beyond the stream's end, which lies lowest in the reversed copy. */
const MARGIN = 64;

export interface FlacFrame extends FrameHeader {
  offset: number;
  end: number;
  /** `count` samples of each channel in turn, in kernel memory. They last until the next frame is decoded. */
  samples: Int32Array;
}

let crcTable: Uint16Array | undefined;

/** What each byte adds to FLAC's CRC-16 where 0 to 7 further bytes follow it. */
function makeCrcTable(): Uint16Array {
  const table = new Uint16Array(8 * 256);
  for (let byte = 0; byte < 256; byte++) {
    for (let crc = byte << 8, bit = 0; bit < 64; bit++) {
      crc = (crc << 1) ^ (crc & 0x8000 ? 0x18005 : 0);
      table[(bit >> 3) * 256 + byte] = crc;
    }
  }
  return table;
}

/** Gives a function that decodes the frame at an offset, or gives undefined where no intact frame starts there. */
function frameDecoder(bytes: Bytes, stream: FlacStream, readBytes: number): (offset: number) => FlacFrame | undefined {
  const { channels, blockSize, depth, frameBytes } = stream;
  const capacity = Math.min(readBytes + frameBytes, bytes.size);
  crcTable ??= makeCrcTable();
  const table = copyIn(crcTable);
  const plain = reserve(capacity);
  const reversed = reserve(capacity + MARGIN) + MARGIN;
  const target = reserve(channels * blockSize * 4);
  const samples = new Int32Array(bytesAt(target, 0).buffer, target, channels * blockSize);
  const decode = kernel('decodeFlacFrame');
  let base = 0;
  let held = bytesAt(plain, 0);
  return (offset) => {
    if (Math.min(offset + frameBytes, bytes.size) > base + held.length) {
      const length = Math.min(capacity, bytes.size - offset);
      base = offset;
      held = bytes.read(offset, length, bytesAt(plain, length));
      kernel('reverseBytes')(plain, length, reversed);
    }
    const header = readFrameHeader(held, offset - base, stream);
    if (!header) return undefined;
    if (depth === 32 && header.assignment >= 8)
      throw new DataError('is 32-bit FLAC in joint stereo, which is not read. Convert it to WAV.');
    const left = base + held.length - offset;
    const size = decode(reversed + left - 1, left, header.size, header.count, header.assignment, depth, table, target);
    return size < 0 ? undefined : { ...header, offset, end: offset + size, samples };
  };
}

/** The start of a frame that lies shortly before the sample, or holds it. */
function seek(bytes: Bytes, stream: FlacStream, sample: number): { offset: number; first: number } {
  let low = { offset: stream.start, first: 0 };
  for (let high = bytes.size; sample - low.first >= 2 * stream.blockSize && high - low.offset > stream.frameBytes; ) {
    const middle = Math.floor((low.offset + high) / 2);
    const frame = temporarily(() => {
      const decode = frameDecoder(bytes, stream, stream.frameBytes);
      const near = bytes.read(middle, Math.min(stream.frameBytes, high - middle));
      for (let at = near.indexOf(0xff); at >= 0; at = near.indexOf(0xff, at + 1)) {
        const found = decode(middle + at);
        if (found) return found;
      }
      return undefined;
    });
    if (frame && frame.first <= sample) low = frame;
    else high = middle;
  }
  return low;
}

/**
 * Calls `visit` with each frame that holds some of the samples from `from` up to `to`. Every frame's two checksums are
 * verified. Returns the number of the sample after the last frame; where `to` is infinite, that is the stream's length.
 */
export function decodeFlac(
  bytes: Bytes,
  stream: FlacStream,
  from: number,
  to: number,
  visit: (frame: FlacFrame) => void,
): number {
  let { offset, first } = seek(bytes, stream, from);
  return temporarily(() => {
    const decode = frameDecoder(bytes, stream, READ_BYTES);
    while (first < to && (offset < bytes.size || Number.isFinite(to))) {
      const frame = offset < bytes.size ? decode(offset) : undefined;
      if (frame?.first !== first) {
        const fault = bytes.size - offset < stream.frameBytes ? 'is truncated or damaged' : 'is damaged';
        const of = stream.length > 0 ? ` of ${grouped(stream.length)}` : '';
        throw new DataError(
          `${fault}: no intact FLAC frame at byte ${grouped(offset)}, for sample ${grouped(first)}${of}`,
        );
      }
      if (first + frame.count > from) visit(frame);
      offset = frame.end;
      first += frame.count;
    }
    return first;
  });
}
