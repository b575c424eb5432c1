// MP3 through mpg123, as libsndfile reads it. mpg123 skips over damage in silence, so the frames are walked here first.
import { DataError } from '../errors.js';
import { grouped } from '../wording.js';
import { type Bytes, bufferOf, slice, startsWith } from './bytes.js';
import type { CodedSound } from './coded-sound.js';
import { chunksOf } from './inflate.js';

const KILOBITS = {
  first: [0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320],
  later: [0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160],
};
const RATES = [44100, 48000, 32000];
/** By the header's two bits of version: MPEG 2.5, none, 2 and 1. */
const RATE_DIVISORS = [4, 0, 2, 1];
const TAGS = ['TAG', 'APETAGEX', 'LYRICSBEGIN', 'ID3'];
/** Some taggers leave zeros after the tag. */
const MAX_PADDING = 1 << 16;

interface Frame {
  length: number;
  sampleRate: number;
  channels: number;
  /** Where an encoder's summary would lie in it. */
  summaryAt: number;
}

/** A frame of layer III with a stated bit rate. */
function frameAt(bytes: Bytes, offset: number): Frame | undefined {
  if (offset + 4 > bytes.size) return undefined;
  const word = bufferOf(bytes.read(offset, 4)).readUInt32BE();
  const bits = (shift: number, count: number) => (word >>> shift) & ((1 << count) - 1);
  const divisor = RATE_DIVISORS[bits(19, 2)];
  const isFirst = divisor === 1;
  const kilobits = KILOBITS[isFirst ? 'first' : 'later'][bits(12, 4)];
  const rate = RATES[bits(10, 2)];
  if (bits(21, 11) !== 0x7ff || bits(17, 2) !== 1 || !divisor || !kilobits || !rate) return undefined;
  const sampleRate = rate / divisor;
  const channels = bits(6, 2) === 3 ? 1 : 2;
  const sideBytes = (isFirst ? [17, 32] : [9, 17])[channels - 1] ?? 0;
  const length = Math.floor(((isFirst ? 144_000 : 72_000) * kilobits) / sampleRate) + bits(9, 1);
  return { length, sampleRate, channels, summaryAt: 4 + sideBytes };
}

function startOfFrames(bytes: Bytes): number {
  let start = 0;
  while (start + 10 <= bytes.size && startsWith(slice(bytes, start, 10), 'ID3')) {
    const header = bufferOf(bytes.read(start, 10));
    const hasFooter = header.readUInt8(5) & 0x10;
    start += header.subarray(6).reduce((size, byte) => size * 128 + byte, 0) + (hasFooter ? 20 : 10);
  }
  if (start === 0 || start >= bytes.size) return start;
  return start + Math.max(bytes.read(start, Math.min(MAX_PADDING, bytes.size - start)).findIndex(Boolean), 0);
}

/** One header is only four bytes, so three in a row are asked for. */
export function isMp3(bytes: Bytes): boolean {
  let offset = startOfFrames(bytes);
  for (let count = 0; count < 3; count++) {
    const frame = frameAt(bytes, offset);
    if (!frame) return false;
    offset += frame.length;
  }
  return true;
}

/** How many frames follow the first, where that one is a Xing or Info summary. */
function statedFrames(bytes: Bytes, start: number, { summaryAt }: Frame): number | undefined {
  const summary = bufferOf(bytes.read(start + summaryAt, 12));
  const hasCount = /^(Xing|Info)$/.test(summary.toString('latin1', 0, 4)) && summary.readUInt32BE(4) & 1;
  return hasCount ? summary.readUInt32BE(8) : undefined;
}

/** The frames without the tags around them. */
function checkedFrames(bytes: Bytes): { frames: Bytes; first: Frame } {
  const start = startOfFrames(bytes);
  const first = frameAt(bytes, start);
  if (!first) throw new DataError('is truncated or damaged: it has no MP3 frame');
  let end = start;
  let count = 0;
  for (let frame: Frame | undefined = first; frame; frame = frameAt(bytes, end)) {
    if (frame.sampleRate !== first.sampleRate || frame.channels !== first.channels)
      throw new DataError(`changes its rate or its channels at byte ${grouped(end)}`);
    end += frame.length;
    count++;
  }
  if (end > bytes.size) throw new DataError('is truncated: its last MP3 frame is not whole');
  const rest = slice(bytes, end, bytes.size - end);
  const isPadding = rest.size <= MAX_PADDING && !rest.read(0, rest.size).some(Boolean);
  if (!isPadding && !TAGS.some((tag) => startsWith(rest, tag)))
    throw new DataError(`is truncated or damaged: there is no MP3 frame at byte ${grouped(end)}`);
  const stated = statedFrames(bytes, start, first) ?? 0;
  if (count - 1 < stated)
    throw new DataError(`is truncated: it states ${grouped(stated)} MP3 frames, and has ${grouped(count - 1)}`);
  return { frames: slice(bytes, start, end - start), first };
}

export function openMp3(bytes: Bytes): CodedSound {
  const { frames, first } = checkedFrames(bytes);
  const { sampleRate, channels } = first;
  async function* decode() {
    const { MPEGDecoder } = await import('mpg123-decoder');
    const decoder = new MPEGDecoder();
    await decoder.ready;
    try {
      // It gives two channels for a mono file too.
      for (const chunk of chunksOf(frames, 1 << 16)) {
        const { channelData, errors } = decoder.decode(chunk);
        yield { channelData: channelData.slice(0, channels), errors };
      }
    } finally {
      decoder.free();
    }
  }
  return { codec: 'MP3', sampleRate, channels, decode };
}
