// Vorbis and Opus in Ogg, as libsndfile reads them. The decoders skip a missing or damaged page, so each is checked here.
import { DataError } from '../errors.js';
import { grouped } from '../wording.js';
import { type Bytes, bufferOf, startsWith } from './bytes.js';
import type { CodedSound, DecodedStretch } from './coded-sound.js';

const HEADER_BYTES = 27;
const CHECKSUM_AT = 22;
const LAST_PAGE = 4;
/** A call that reaches no sound makes the Vorbis decoder loop over a number of channels that it has not yet set. */
const PAGES_PER_CALL = 8;
const OPUS_RATES = [8000, 12000, 16000, 24000, 48000] as const;
/** Opus counts its positions at this rate, whatever it is decoded at. */
const OPUS_CLOCK = 48000;

export const isOgg = (bytes: Bytes): boolean => startsWith(bytes, 'OggS\0');

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let value = byte << 24;
  for (let bit = 0; bit < 8; bit++) value = (value << 1) ^ (value < 0 ? 0x04c11db7 : 0);
  return value;
});

/** Ogg's CRC is not zlib's: its bits run the other way, and its own place counts as zeros. */
function checksumOf(page: Buffer): number {
  let sum = 0;
  for (let at = 0; at < page.length; at++) {
    const byte = at >= CHECKSUM_AT && at < CHECKSUM_AT + 4 ? 0 : Number(page[at]);
    sum = (sum << 8) ^ Number(CRC_TABLE[(sum >>> 24) ^ byte]);
  }
  return sum;
}

interface Page {
  whole: Buffer;
  /** The lengths of its segments. One under 255 ends a packet. */
  lacing: Uint8Array;
  body: Buffer;
  /** How many samples there are up to its end. */
  position: number;
  isLast: boolean;
}

function* pagesOf(bytes: Bytes): Generator<Page> {
  let offset = 0;
  let serial: number | undefined;
  for (let number = 0, isLast = false; !isLast; number++) {
    if (offset === bytes.size) throw new DataError('is truncated: its last Ogg page is missing');
    const header = bufferOf(bytes.read(offset, HEADER_BYTES));
    const lacing = bytes.read(offset + HEADER_BYTES, header.readUInt8(26));
    const bodyAt = HEADER_BYTES + lacing.length;
    const whole = bufferOf(bytes.read(offset, bodyAt + lacing.reduce((total, length) => total + length, 0)));
    if (checksumOf(whole) !== header.readInt32LE(CHECKSUM_AT))
      throw new DataError(`is damaged: the Ogg page at byte ${grouped(offset)} has a wrong checksum`);
    serial ??= header.readUInt32LE(14);
    if (header.readUInt32LE(14) !== serial) throw new DataError('holds several Ogg streams; only one is read');
    if (header.readUInt32LE(18) !== number)
      throw new DataError(`is damaged: an Ogg page is missing before byte ${grouped(offset)}`);
    isLast = Boolean(header.readUInt8(5) & LAST_PAGE);
    offset += whole.length;
    yield { whole, lacing, body: whole.subarray(bodyAt), position: Number(header.readBigInt64LE(6)), isLast };
  }
  if (offset + 4 <= bytes.size && bufferOf(bytes.read(offset, 4)).toString('latin1') === 'OggS')
    throw new DataError('holds several Ogg streams, one after another; only one is read');
}

/** Each page with the packets that end on it. */
function* packetsOf(bytes: Bytes): Generator<Page & { packets: Buffer[] }> {
  let begun: Buffer[] = [];
  for (const page of pagesOf(bytes)) {
    const packets: Buffer[] = [];
    let at = 0;
    for (const length of page.lacing) {
      begun.push(page.body.subarray(at, at + length));
      at += length;
      if (length === 255) continue;
      packets.push(Buffer.concat(begun));
      begun = [];
    }
    yield { ...page, packets };
  }
}

function vorbis(bytes: Bytes, head: Buffer): CodedSound {
  async function* decode() {
    const { OggVorbisDecoder } = await import('@wasm-audio-decoders/ogg-vorbis');
    const decoder = new OggVorbisDecoder();
    await decoder.ready;
    try {
      const batch: Buffer[] = [];
      let sounding = 0;
      for (const { whole, position, isLast } of pagesOf(bytes)) {
        batch.push(whole);
        if (position > 0) sounding++;
        if (isLast) yield await decoder.decodeFile(Buffer.concat(batch));
        else if (position > 0 && sounding % PAGES_PER_CALL === 0)
          yield await decoder.decode(Buffer.concat(batch.splice(0)));
      }
    } finally {
      decoder.free();
    }
  }
  return { codec: 'Ogg Vorbis', channels: head.readUInt8(11), sampleRate: head.readUInt32LE(12), decode };
}

function opus(bytes: Bytes, head: Buffer): CodedSound {
  const channels = head.readUInt8(9);
  // libsndfile decodes at the least rate that holds what was encoded.
  const sampleRate = OPUS_RATES.find((rate) => rate >= head.readUInt32LE(12)) ?? OPUS_CLOCK;
  const samplesIn = (ticks: number) => Math.floor((ticks * sampleRate) / OPUS_CLOCK);
  const preSkip = head.readUInt16LE(10);
  const gain = 10 ** (head.readInt16LE(16) / 256 / 20);
  const mapping = head.readUInt8(18) > 0 && {
    streamCount: head.readUInt8(19),
    coupledStreamCount: head.readUInt8(20),
    channelMappingTable: [...head.subarray(21, 21 + channels)],
  };
  async function* decode(): AsyncGenerator<DecodedStretch> {
    const { OpusDecoder } = await import('opus-decoder');
    const decoder = new OpusDecoder({ sampleRate, channels, ...mapping });
    await decoder.ready;
    const first = samplesIn(preSkip);
    let headers = 2;
    let done = 0;
    try {
      for (const { packets, position, isLast } of packetsOf(bytes)) {
        headers -= packets.splice(0, headers).length;
        if (packets.length === 0) continue;
        const { channelData, samplesDecoded, errors } = decoder.decodeFrames(packets);
        const from = Math.max(first - done, 0);
        const to = isLast ? Math.max(first + samplesIn(position - preSkip) - done, 0) : samplesDecoded;
        done += samplesDecoded;
        yield { channelData: channelData.map((row) => row.subarray(from, to).map((value) => value * gain)), errors };
      }
    } finally {
      decoder.free();
    }
  }
  return { codec: 'Ogg Opus', channels, sampleRate, decode };
}

export function openOgg(bytes: Bytes): CodedSound {
  const [page] = pagesOf(bytes);
  const head = page?.body ?? Buffer.alloc(0);
  if (head.toString('latin1', 0, 7) === '\x01vorbis') return vorbis(bytes, head);
  if (head.toString('latin1', 0, 8) === 'OpusHead') return opus(bytes, head);
  throw new DataError('is Ogg with another codec than Vorbis or Opus. Convert it to FLAC or WAV.');
}
