import type { Tensor } from '../tensor/tensor.js';
import { bytesAt, copyIn, kernel, reserve, temporarily } from './memory.js';

export interface Size {
  width: number;
  height: number;
}

export interface Region extends Size {
  left: number;
  top: number;
}

/** 8-bit pixels in kernel memory, four bytes each whatever the number of channels. */
export interface Frame extends Size {
  address: number;
  stride: number;
}

/** A picture that works out only the pixels asked of it. Chained rasters are how resize and crop fuse with decoding. */
export interface Raster extends Size {
  /** It may put the pixels in `into`, and then spoil up to three more after each row. */
  read(region: Region, into?: Frame): Frame | Promise<Frame>;
}

/** Above Pillow's own refusal at 179 million, and above any phone's 200. */
export const MAX_PIXELS = 250e6;

/** Rows pass into kernel memory in pieces that fit the processor's cache. */
const COPIED_BYTES = 1 << 18;

export const IMAGE_AXES = ['height', 'width', 'channel'] as const;

export const whole = ({ width, height }: Size): Region => ({ left: 0, top: 0, width, height });

export const newFrame = ({ width, height }: Size, stride = width * 4): Frame => ({
  address: reserve(stride * height),
  stride,
  width,
  height,
});

export const subframe = (frame: Frame, { left, top, width, height }: Region): Frame => ({
  address: frame.address + top * frame.stride + left * 4,
  stride: frame.stride,
  width,
  height,
});

export const rasterOf = (frame: Frame): Raster => ({
  width: frame.width,
  height: frame.height,
  read: (region) => subframe(frame, region),
});

export const cropped = (raster: Raster, { left, top, width, height }: Region): Raster => ({
  width,
  height,
  read: (region) =>
    raster.read({ left: region.left + left, top: region.top + top, width: region.width, height: region.height }),
});

/** Packed rows of interleaved channels, of which only a region is brought into kernel memory. */
export function packedRaster(pixels: Uint8Array, size: Size, channels: number): Raster {
  const rowBytes = size.width * channels;
  const rowsAtOnce = Math.ceil(COPIED_BYTES / rowBytes);
  return {
    width: size.width,
    height: size.height,
    read(region) {
      const frame = newFrame(region);
      for (let y = 0; y < region.height; y += rowsAtOnce) {
        const start = (region.top + y) * rowBytes;
        const rows = Math.min(rowsAtOnce, region.height - y);
        temporarily(() => {
          const source = copyIn(pixels.subarray(start, start + rows * rowBytes)) + region.left * channels;
          kernel('spread')(source, rowBytes, channels, frame.address + y * frame.stride, region.width, rows);
        });
      }
      return frame;
    },
  };
}

export function rasterFromTensor({ shape, data }: Tensor): Raster {
  const [height, width, channels] = shape as [number, number, number];
  return packedRaster(data as Uint8Array, { width, height }, channels);
}

/** Fills a frame with pixels that lie `stepX` and `stepY` bytes apart. */
function copyPixels(source: number, stepX: number, stepY: number, { address, stride, width, height }: Frame): void {
  kernel('copyStepping')(source, stepX, stepY, address, stride, width, height);
}

/** What an EXIF orientation asks for. The flips are along the stored picture's axes. */
export const turnOf = (orientation: number): Record<'transposed' | 'flipX' | 'flipY', boolean> => ({
  transposed: [5, 6, 7, 8].includes(orientation),
  flipX: [2, 3, 7, 8].includes(orientation),
  flipY: [3, 4, 6, 7].includes(orientation),
});

/** Turns a stored picture upright, given its EXIF orientation. */
export function oriented(stored: Raster, orientation: number): Raster {
  if (orientation < 2 || orientation > 8) return stored;
  const { transposed, flipX, flipY } = turnOf(orientation);
  return {
    width: transposed ? stored.height : stored.width,
    height: transposed ? stored.width : stored.height,
    async read(region) {
      const { left, top, width, height } = transposed
        ? { left: region.top, top: region.left, width: region.height, height: region.width }
        : region;
      const source = await stored.read({
        left: flipX ? stored.width - left - width : left,
        top: flipY ? stored.height - top - height : top,
        width,
        height,
      });
      const firstColumn = flipX ? width - 1 : 0;
      const firstRow = flipY ? height - 1 : 0;
      const corner = source.address + firstRow * source.stride + firstColumn * 4;
      const across = flipX ? -4 : 4;
      const down = flipY ? -source.stride : source.stride;
      const frame = newFrame(region);
      copyPixels(corner, transposed ? down : across, transposed ? across : down, frame);
      return frame;
    },
  };
}

export type Margins = Record<'left' | 'top' | 'right' | 'bottom', number>;

/** `fill` has one level for all channels, or one for each. */
export function padded(inner: Raster, { left, top, right, bottom }: Margins, fill: readonly number[]): Raster {
  const colour = Uint8Array.from([0, 1, 2, 3], (channel) => fill[channel] ?? fill[0]!);
  return {
    width: left + inner.width + right,
    height: top + inner.height + bottom,
    async read(region) {
      const frame = newFrame(region);
      const x = Math.max(region.left, left);
      const y = Math.max(region.top, top);
      const width = Math.min(region.left + region.width, left + inner.width) - x;
      const height = Math.min(region.top + region.height, top + inner.height) - y;
      const paint = (part: Region) => copyPixels(copyIn(colour), 0, 0, subframe(frame, part));
      if (width <= 0 || height <= 0) {
        paint(whole(frame));
        return frame;
      }
      const picture = { left: x - region.left, top: y - region.top, width, height };
      const after = picture.left + width;
      const below = picture.top + height;
      const place = subframe(frame, picture);
      const source = await inner.read({ left: x - left, top: y - top, width, height }, place);
      if (source !== place) copyPixels(source.address, 4, source.stride, place);
      paint({ ...whole(frame), height: picture.top });
      paint({ ...picture, left: 0, width: picture.left });
      paint({ ...picture, left: after, width: frame.width - after });
      paint({ ...whole(frame), top: below, height: frame.height - below });
      return frame;
    },
  };
}

/**
 * Gives a function that counts a frame's values outside each channel's `[low, high]`. Its `extremes` are a few pixels,
 * among which are the least and the greatest level of each channel.
 */
export function levelSurvey(kept: readonly (readonly [number, number])[]) {
  const packed = (end: 0 | 1) =>
    [0, 1, 2, 3].reduce((word, channel) => word | ((kept[channel]?.[end] ?? end * 255) << (8 * channel)), 0);
  const lows = packed(0);
  const highs = packed(1);
  return ({ address, stride, width, height }: Frame): { outside: number; extremes: Uint8Array } => {
    const results = reserve(32);
    const outside = kernel('countOutside')(address, stride, width, height, lows, highs, results);
    return { outside, extremes: bytesAt(results, 32) };
  };
}
