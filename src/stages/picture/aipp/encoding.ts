// Works back from an AIPP config to the bytes that make the model see a picture in its true colours.
import { DataError } from '../../../errors.js';
import { type Aipp, describeSource, formatName } from '../../../formats/aipp/settings.js';
import { LEVELS, lookUpWith } from '../../../kernels/look-up.js';
import type { Frame } from '../../../kernels/raster.js';
import { encodeYuv, type Mix } from '../../../kernels/yuv.js';
import { itemAt } from '../../../lists.js';
import { pickChannels, type Tensor } from '../../../tensor/tensor.js';
import { runAipp } from './device.js';

export type ColourOrder = 'rgb' | 'bgr';

/** BT.601 in full range, as in JPEG. */
const JPEG_YUV: readonly Mix[] = [
  [0.299, 0.587, 0.114, 0],
  [-0.168736, -0.331264, 0.5, 128],
  [0.5, -0.418688, -0.081312, 128],
];
const OPAQUE = new Uint8Array(256).fill(255);

function inverse(matrix: readonly number[]): number[][] | undefined {
  const at = (row: number, column: number) => itemAt(matrix, (row % 3) * 3 + (column % 3)) / 256;
  const cofactor = (r: number, c: number) => at(r + 1, c + 1) * at(r + 2, c + 2) - at(r + 1, c + 2) * at(r + 2, c + 1);
  const determinant = [0, 1, 2].reduce((sum, column) => sum + at(0, column) * cofactor(0, column), 0);
  if (Math.abs(determinant) < 1e-3) return undefined;
  return [0, 1, 2].map((row) => [0, 1, 2].map((column) => cofactor(column, row) / determinant));
}

/**
 * The order of the colours where they are RGB on the device: after the matrix for YUV, before it otherwise.
 * A matrix tells, because red goes with V, and weighs more in luma than blue. Without one it is an assumption,
 * unless a comment of ours states it.
 */
function colourOrder({ format, csc, mean, min, modelOrder }: Aipp): { order: ColourOrder; assumption?: string } {
  if (csc) {
    const [red, blue] = format === 'YUV420SP_U8' ? [2, 8] : [0, 2];
    return { order: itemAt(csc.matrix, red) >= itemAt(csc.matrix, blue) ? 'rgb' : 'bgr' };
  }
  if (modelOrder) return { order: modelOrder };
  const centreOf = (channel: number) => itemAt(mean, channel) + itemAt(min, channel);
  // ImageNet's mean red is some 20 above its mean blue.
  const rising = centreOf(2) - centreOf(0) > 10;
  return rising ? { order: 'bgr', assumption: 'BGR, the order of its means' } : { order: 'rgb', assumption: 'RGB' };
}

/** The colours in the order of the bytes of an RGB888 or XRGB8888 file. */
function storedChannels(aipp: Aipp, order: ColourOrder): string[] {
  const colours = (order === 'rgb') !== aipp.swapRbUv ? ['R', 'G', 'B'] : ['B', 'G', 'R'];
  if (aipp.format === 'RGB888_U8') return colours;
  return aipp.fillerFirst ? ['X', ...colours] : [...colours, 'X'];
}

/** What the config left open and was assumed, with the option that says otherwise. */
export function assumptionOf(aipp: Aipp, stage: string, stated: ColourOrder | undefined): string | undefined {
  if (aipp.format === 'YUV400_U8') return undefined;
  if (aipp.format === 'YUV420SP_U8') {
    return aipp.csc && inverse(aipp.csc.matrix)
      ? undefined
      : `The AIPP config has no colour matrix to invert, so ${formatName(aipp)} is full-range BT.601, as in JPEG.`;
  }
  const { order, assumption } = colourOrder(aipp);
  if (stated || !assumption) return undefined;
  const other = order === 'rgb' ? 'bgr' : 'rgb';
  const files = storedChannels(aipp, order).join('');
  return `The AIPP config cannot tell the model's channel order. Assuming ${assumption}, AIPP is given ${files}; otherwise --set ${stage}.order=${other}.`;
}

function yuvMixes({ csc }: Aipp, order: ColourOrder): readonly Mix[] {
  const rows = csc && inverse(csc.matrix);
  if (!rows) return JPEG_YUV;
  return rows.map((row, i) => [...(order === 'rgb' ? row : row.toReversed()), csc.inputBias[i]] as unknown as Mix);
}

/** The shape of a source file. NV12 is the luma's rows followed by half as many of chroma. */
export function sourceLayout(aipp: Aipp): { shape: number[]; axes: string[] } {
  const { format, source } = aipp;
  if (format === 'YUV420SP_U8') return { shape: [source.height * 1.5, source.width], axes: ['row', 'width'] };
  const channels = { RGB888_U8: 3, XRGB8888_U8: 4, YUV400_U8: 1 }[format];
  return { shape: [source.height, source.width, channels], axes: ['height', 'width', 'channel'] };
}

/** A source file has the named channels for each pixel. Or it has a plane of luma, and perhaps two chromas for each block. */
export type SourceEncoding = { channels: string[] } | { luma: Mix; chroma?: readonly Mix[] };

export function sourceEncodingOf(aipp: Aipp, order = colourOrder(aipp).order): SourceEncoding {
  if (aipp.format === 'YUV400_U8') return { luma: itemAt(JPEG_YUV, 0) };
  if (aipp.format !== 'YUV420SP_U8') return { channels: storedChannels(aipp, order) };
  const mixes = yuvMixes(aipp, order);
  const chroma = mixes.slice(1);
  return { luma: itemAt(mixes, 0), chroma: aipp.swapRbUv ? chroma.reverse() : chroma };
}

/** `frame` is RGB at the source size. */
export function encodeSource(frame: Frame, aipp: Aipp, order?: ColourOrder): Uint8Array {
  if (frame.width !== aipp.source.width || frame.height !== aipp.source.height) {
    throw new DataError(
      `is ${frame.width}x${frame.height}, and AIPP takes ${describeSource(aipp)}. Put a fit stage first.`,
    );
  }
  const encoding = sourceEncodingOf(aipp, order);
  if ('luma' in encoding) return encodeYuv(frame, encoding.luma, encoding.chroma);
  const tables = encoding.channels.map((name) =>
    name === 'X' ? { source: 0, values: OPAQUE } : { source: 'RGB'.indexOf(name), values: LEVELS },
  );
  return lookUpWith(tables, 'uint8', false)(frame) as Uint8Array;
}

/** JPEG's, for YUV that no matrix of the config turns into colours. */
const FULL_RANGE = {
  matrix: [256, 0, 359, 256, -88, -183, 256, 454, 0],
  inputBias: [0, 128, 128],
  outputBias: [0, 0, 0],
};

/** The RGB picture that the device makes of a source file, for display. */
export function decodeSource(file: Uint8Array, aipp: Aipp, stated: ColourOrder | undefined): Tensor {
  const yuv = aipp.format === 'YUV420SP_U8';
  const shown = { ...aipp, csc: yuv ? (aipp.csc ?? FULL_RANGE) : undefined };
  const pixels = runAipp(file, shown, { dtype: 'uint8' });
  const order = stated ?? colourOrder(yuv ? shown : aipp).order;
  return order === 'bgr' && pixels.shape[2] === 3 ? pickChannels(pixels, [2, 1, 0]) : pixels;
}
