// Class maps as pictures, in Pascal VOC's colours.

import { deflateSync } from 'node:zlib';
import { DataError } from '../../errors.js';
import { pngChunk } from '../../formats/picture/png.js';
import type { Shape } from '../drawing.js';
import { valueAt } from '../outputs.js';
import type { Size } from '../placement.js';
import { type ClassMap, UNSEEN } from './class-map.js';

const THUMBNAIL_SIDE = 256;

/** The bits of a class are dealt out to red, green and blue in turn, from each one's highest bit down. */
const PALETTE = Buffer.from(
  Array.from({ length: 256 * 3 }, (_, i) => {
    const index = Math.floor(i / 3);
    const channel = i % 3;
    return [0, 1, 2].reduce((level, round) => level | (((index >> (3 * round + channel)) & 1) << (7 - round)), 0);
  }),
);

/** Written here because sharp chooses a palette of its own, which would renumber the classes. */
export function palettePng({ width, height, data }: ClassMap): Buffer {
  if (data.some((index) => index > 255 && index !== UNSEEN))
    throw new DataError('a palette PNG holds 256 classes, and the model has more. Use --save-results.');
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 3, 0, 0, 0]);
  header.writeUInt32BE(width);
  header.writeUInt32BE(height, 4);
  // Each row starts with a zero, for "no filter".
  const rows = new Uint8Array((width + 1) * height);
  for (let y = 0; y < height; y++) rows.set(data.subarray(y * width, (y + 1) * width), y * (width + 1) + 1);
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    pngChunk('IHDR', header),
    pngChunk('PLTE', PALETTE),
    pngChunk('IDAT', deflateSync(rows)),
    pngChunk('IEND', Buffer.alloc(0)),
  ]);
}

export function thumbnail(map: Size & { data: ArrayLike<number> }, side: Shape['side']): Shape {
  const scale = Math.min(THUMBNAIL_SIDE / Math.max(map.width, map.height), 1);
  const width = Math.ceil(map.width * scale);
  const height = Math.ceil(map.height * scale);
  const pixels = new Uint8Array(width * height * 3);
  for (let i = 0; i < width * height; i++) {
    const x = Math.floor(((i % width) * map.width) / width);
    const y = Math.floor((Math.floor(i / width) * map.height) / height);
    const index = valueAt(map.data, y * map.width + x) & 255;
    PALETTE.copy(pixels, i * 3, index * 3, index * 3 + 3);
  }
  return { kind: 'pixels', side, width, height, data: pixels };
}
