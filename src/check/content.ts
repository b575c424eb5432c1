// What a tensor file's bytes say about themselves, where no header does.
// biome-ignore-all lint/style/noNonNullAssertion: these loops run for every file of a folder
import { type DType, toNumbers, viewAs } from '../tensor/dtype.js';

const PROBE_BYTES = 2048;
const LEAST_BYTES = 512;
const floatBySize: Record<number, [DType, least: number, most: number]> = {
  2: ['float16', 1e-4, 4e4],
  4: ['float32', 1e-12, 1e12],
  8: ['float64', 1e-30, 1e30],
};

/** Where to look for a file's type: past any border, and before the chroma of NV12. */
export function probeRange(size: number): [offset: number, length: number] {
  const length = Math.min(PROBE_BYTES, size - (size % 8));
  return [Math.floor((size - length) / 24) * 8, length];
}

const histograms = new Int32Array(8 * 16);

/** A float's exponent bytes vary less than its mantissa bytes, whereas the bytes of 8-bit pixels all vary alike. */
export function elementSize(probe: Uint8Array): number {
  histograms.fill(0);
  for (let i = 0; i < probe.length; i++) histograms[(i & 7) * 16 + (probe[i]! >> 4)]!++;
  for (let size = 8; size > 1; size /= 2) {
    for (let lane = 0; lane + size / 2 < 8; lane++) {
      let apart = 0;
      for (let bin = 0; bin < 16; bin++)
        apart += Math.abs(histograms[lane * 16 + bin]! - histograms[(lane + size / 2) * 16 + bin]!);
      if (lane % size < size / 2 && apart > probe.length / 8 / 1.25) return size;
    }
  }
  return 1;
}

/** A float or wide integer type, `uint8` for any 8-bit type, or undefined where the bytes do not tell. */
export function sniffType(probe: Uint8Array): DType | undefined {
  if (probe.length < LEAST_BYTES || isAllZero(probe)) return undefined;
  const size = elementSize(probe);
  if (size === 1) return 'uint8';
  // As floats, small integers would be denormal or NaN.
  const integer = ({ 4: 'int32', 8: 'int64' } as const)[size];
  if (integer && toNumbers(viewAs(integer, probe), integer).every((value) => Math.abs(value) < 2 ** 22)) return integer;
  const [dtype, least, most] = floatBySize[size]!;
  const values = toNumbers(viewAs(dtype, probe), dtype);
  let plausible = 0;
  for (let i = 0; i < values.length; i++) {
    const magnitude = Math.abs(values[i]!);
    if (magnitude === 0 || (magnitude >= least && magnitude <= most)) plausible++;
  }
  return plausible >= 0.97 * values.length ? dtype : undefined;
}

export function isAllZero(bytes: Uint8Array): boolean {
  return bytes[0] === 0 && Buffer.compare(bytes.subarray(1), bytes.subarray(0, -1)) === 0;
}

export interface Grid {
  channels: number;
  height: number;
  width: number;
  /** Channels first, rather than interleaved. */
  planar: boolean;
}

const NEIGHBOUR_PAIRS = 600;

/**
 * How rough the values are in the other layout, as a share of how rough in the grid's. Neighbours in a picture are
 * alike, so well below 1 means that the file has the other layout.
 */
export function otherLayoutRoughness(
  bytes: Uint8Array,
  dtype: DType,
  { channels, height, width, planar }: Grid,
): number {
  const data = viewAs(dtype, bytes);
  const roughness = (asPlanar: boolean) => {
    const [across, plane] = asPlanar ? [1, width * height] : [channels, 1];
    const picked = new (data.constructor as new (length: number) => typeof data)(NEIGHBOUR_PAIRS * 3);
    for (let i = 0; i < NEIGHBOUR_PAIRS; i++) {
      const x = (i * 7919) % (width - 1);
      const y = (i * 104729) % Math.max(height - 1, 1);
      const at = (y * width + x) * across + (i % channels) * plane;
      picked[i * 3] = data[at]!;
      picked[i * 3 + 1] = data[at + across]!;
      picked[i * 3 + 2] = data[at + (height > 1 ? width * across : 0)]!;
    }
    const values = toNumbers(picked, dtype);
    let sum = 0;
    for (let i = 0; i < values.length; i += 3)
      sum += Math.abs(values[i + 1]! - values[i]!) + Math.abs(values[i + 2]! - values[i]!);
    return sum;
  };
  return roughness(!planar) / roughness(planar);
}
