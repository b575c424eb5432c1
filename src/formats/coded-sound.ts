// Sound in a lossy format, which can be decoded only from its start.
import { DataError } from '../errors.js';
import { bytesOf } from '../tensor/dtype.js';
import { byteSize } from '../wording.js';
import type { Spool } from './spool.js';
import { flatArray } from './stored-array.js';
import type { Sound } from './wav.js';

/** The samples go to a temporary file as float32. This is over three hours of stereo at 44.1 kHz. */
const MAX_DECODED_BYTES = 2 ** 32;

export interface DecodedStretch {
  channelData: Float32Array[];
  errors: readonly { message: string }[];
}

export interface CodedSound {
  codec: string;
  sampleRate: number;
  channels: number;
  decode(): AsyncIterable<DecodedStretch>;
}

function interleaved(rows: readonly Float32Array[]): Float32Array {
  const [first = new Float32Array()] = rows;
  if (rows.length <= 1) return first;
  const values = new Float32Array(first.length * rows.length);
  for (const [channel, row] of rows.entries())
    for (let i = 0; i < row.length; i++) values[i * rows.length + channel] = Number(row[i]);
  return values;
}

export async function decodeSound({ decode, sampleRate, channels }: CodedSound, spool: Spool): Promise<Sound> {
  const bytes = await spool(async function* () {
    let size = 0;
    for await (const { channelData, errors } of decode()) {
      if (errors[0]) throw new DataError(`is damaged (${errors[0].message})`);
      const values = bytesOf(interleaved(channelData));
      size += values.length;
      if (size > MAX_DECODED_BYTES)
        throw new DataError(`decodes to over ${byteSize(MAX_DECODED_BYTES)}, which is the limit. Convert it to FLAC.`);
      yield values;
    }
  });
  const array = flatArray(bytes, 0, 'float32', [bytes.size / 4 / channels, channels]);
  return { array, timeAxis: 0, scale: 1, sampleRate };
}
