import { bytesAt, copyIn, kernel, reserve } from './memory.js';
import type { Frame } from './raster.js';

/** The weights of R, G and B, and a bias. */
export type Mix = readonly [number, number, number, number];

/**
 * A plane of `luma`, then, where `chroma` is given, its two mixes interleaved for each block of 2 x 2, as in NV12.
 * Chroma is that of the block's mean. The result is a view of kernel memory.
 */
export function encodeYuv({ address, stride, width, height }: Frame, luma: Mix, chroma?: readonly Mix[]): Uint8Array {
  const size = width * height * (chroma ? 1.5 : 1);
  const target = reserve(size);
  kernel('mixPlane')(address, stride, width, height, copyIn(Float32Array.from(luma)), target);
  if (chroma) {
    const weights = Float32Array.from(
      chroma.flatMap(([red, green, blue, bias]) => [red / 4, green / 4, blue / 4, bias]),
    );
    kernel('mixBlocks')(address, stride, width, height, copyIn(weights), target + width * height);
  }
  return bytesAt(target, size);
}
