// From a frame's 8-bit levels to a tensor's values, through a table for each channel.
import { bytesOf, type DType, sizeOf, type TensorData, viewAs } from '../tensor/dtype.js';
import type { Tensor } from '../tensor/tensor.js';
import { bytesAt, copyIn, kernel, reserve, temporarily } from './memory.js';
import { type Frame, IMAGE_AXES, type Raster, whole } from './raster.js';

/** A kernel that computes a plane, and its further arguments. */
type Formula = [name: string, ...terms: number[]];

/** For one output channel: the channel that it reads, and its value at each of the 256 levels. */
export interface ChannelTable {
  source: number;
  values: TensorData;
  /** Gives the same values faster. */
  formula?: Formula;
}

export const LEVELS = Uint8Array.from({ length: 256 }, (_, level) => level);

/** A slope's first 16 bits times a level is exact in a float, so the line is as precise as a division. */
function line(values: Float32Array, slope: number): Formula {
  const unit = 2 ** (Math.floor(Math.log2(Math.abs(slope))) - 15);
  const leading = Math.trunc(slope / unit) * unit;
  return ['alongLine', leading, slope - leading, values[0]!];
}

/** Subtracting a mean and quantising with a scale of 1 shifts the levels. Truncation adds a step at zero. */
function shift(values: Uint8Array): Formula {
  const low = Math.max(values.findIndex((value) => value !== values[0]) - 1, 0);
  const high = values.findLastIndex((value) => value !== values[255]) + 1;
  const shiftAt = (level: number) => (values[level]! - level) & 255;
  const step = LEVELS.findIndex((level) => level > low && shiftAt(level) !== shiftAt(low));
  return ['shiftLevels', low, high, shiftAt(low), step, shiftAt(high) - shiftAt(low)];
}

/** A formula is only a guess until its kernel has given the table's own bytes at every level. */
export function formulaFor(values: TensorData): Formula | undefined {
  const bytes = bytesOf(values);
  const guesses =
    values instanceof Float32Array ? [line(values, 1), line(values, (values[255]! - values[0]!) / 255)] : [];
  if (bytes.length === 256) guesses.push(shift(bytes));
  return guesses.find(([name, ...terms]) =>
    temporarily(() => {
      const target = reserve(bytes.length);
      kernel(name)(copyIn(Uint32Array.from(LEVELS)), 0, 256, 1, target, ...terms);
      return Buffer.compare(bytesAt(target, bytes.length), bytes) === 0;
    }),
  );
}

/** Sends each channel through its table, writing planes or interleaved pixels. The result is a view of kernel memory. */
export function lookUp(frame: Frame, tables: readonly ChannelTable[], dtype: DType, planar: boolean): TensorData {
  const { address, stride, width, height } = frame;
  const size = sizeOf(dtype);
  const plane = width * height * size;
  const target = reserve(plane * tables.length);
  const [channelStep, pixelStep] = planar ? [plane, size] : [size, size * tables.length];
  tables.forEach(({ source, values, formula }, channel) => {
    const [name, ...terms] = planar && formula ? formula : ['lookUp', copyIn(values), size, pixelStep];
    kernel(name)(address + source, stride, width, height, target + channel * channelStep, ...terms);
  });
  return viewAs(dtype, bytesAt(target, plane * tables.length));
}

export async function tensorFromRaster(raster: Raster, channels: number): Promise<Tensor> {
  const tables = Array.from({ length: channels }, (_, source) => ({ source, values: LEVELS }));
  const data = lookUp(await raster.read(whole(raster)), tables, 'uint8', false);
  return { dtype: 'uint8', shape: [raster.height, raster.width, channels], axes: IMAGE_AXES, data };
}
