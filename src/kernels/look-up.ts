// From a frame's 8-bit levels to a tensor's values, through a table for each channel.
import { bytesOf, type DType, sizeOf, type TensorData, viewAs } from '../tensor/dtype.js';
import type { Tensor } from '../tensor/tensor.js';
import { bytesAt, copyIn, kernel, reserve, temporarily } from './memory.js';
import { type Frame, IMAGE_AXES, type Raster, whole } from './raster.js';

/** For one output channel: the channel that it reads, and its value at each of the 256 levels. */
export interface ChannelTable {
  source: number;
  values: TensorData;
}

/** The terms of (level * slope + level * rest + first) / divisor, in 32-bit floats. */
type Line = [slope: number, rest: number, first: number, divisor: number];

/** Writes some channels of a frame, from the address of the first one's first value. */
type Pass = (frame: Frame, target: number) => void;

export const LEVELS = Uint8Array.from({ length: 256 }, (_, level) => level);
const GREYS = Uint32Array.from(LEVELS, (level) => level * 0x01010101);

/** A slope's first 16 bits times a level is exact in a float, so the line is as precise as a division. */
function line(slope: number, first: number, divisor = 1): Line {
  const unit = 2 ** (Math.floor(Math.log2(Math.abs(slope))) - 15);
  const leading = Math.trunc(slope / unit) * unit;
  return [leading, slope - leading, first, divisor];
}

/** The float that is nearest to a number, and its neighbours. */
function floatsNear(value: number): number[] {
  const [bits = 0] = new Int32Array(Float32Array.of(value).buffer);
  return [...new Float32Array(Int32Array.of(bits, bits + 1, bits - 1, bits + 2, bits - 2).buffer)];
}

/** Plain lines, then (level / 255 - mean) / std and (level - mean) / std. Rounding hides the last bits of both terms. */
function* likelyLines(values: Float32Array): Generator<Line> {
  const [first, rise] = [values[0]!, values[255]! - values[0]!];
  yield* [line(1, first), line(rise / 255, first)];
  for (const slope of [1 / 255, 1]) {
    for (const divisor of floatsNear((255 * slope) / rise))
      for (const start of floatsNear(first * divisor)) yield line(slope, start, divisor);
  }
}

/** Takes one channel or three. A level stays at its place in the pixel, and the slope makes up for that. */
function alongLines(channels: readonly { source: number; line: Line }[]): Pass {
  const offset = Math.min(...channels.map(({ source }) => source));
  const terms = new Float32Array(20);
  for (let lane = 0; lane < 4; lane++) {
    const { source, line } = channels[lane % channels.length]!;
    const place = 256 ** (source - offset);
    new Int32Array(terms.buffer)[lane] = 255 * place;
    for (const [i, term] of line.entries()) terms[4 + i * 4 + lane] = i < 2 ? term / place : term;
  }
  return ({ address, stride, width, height }, target) =>
    kernel('alongLines')(address + offset, stride, width, height, target, copyIn(terms), channels.length);
}

/** Subtracting a mean and quantising with a scale of 1 shifts the levels. Truncation adds a step at zero. */
function shifting(source: number, values: Uint8Array): Pass {
  const low = Math.max(values.findIndex((value) => value !== values[0]) - 1, 0);
  const high = values.findLastIndex((value) => value !== values[255]) + 1;
  const shiftAt = (level: number) => (values[level]! - level) & 255;
  const step = LEVELS.findIndex((level) => level > low && shiftAt(level) !== shiftAt(low));
  const [shift, jump] = [shiftAt(low), shiftAt(high) - shiftAt(low)];
  return ({ address, stride, width, height }, target) =>
    kernel('shiftLevels')(address + source, stride, width, height, target, low, high, shift, step, jump);
}

const byTable =
  ({ source, values }: ChannelTable, channels: number): Pass =>
  ({ address, stride, width, height }, target) => {
    const size = values.BYTES_PER_ELEMENT;
    kernel('lookUp')(address + source, stride, width, height, target, copyIn(values), size, size * channels);
  };

/** A formula is only a guess until its kernel has given the tables' own bytes at every level. */
function verified(pass: Pass, tables: readonly ChannelTable[]): Pass | undefined {
  return temporarily(() => {
    const frame = { address: copyIn(GREYS), stride: 0, width: 256, height: 1 };
    const bytes = tables[0]!.values.byteLength * tables.length;
    const [found, expected] = [reserve(bytes), reserve(bytes)];
    pass(frame, found);
    for (const [i, table] of tables.entries())
      byTable(table, tables.length)(frame, expected + i * table.values.BYTES_PER_ELEMENT);
    return Buffer.compare(bytesAt(found, bytes), bytesAt(expected, bytes)) === 0 ? pass : undefined;
  });
}

/** A pass that computes the tables' values side by side, which is faster than looking them up. */
export function computing(tables: readonly ChannelTable[]): Pass | undefined {
  const [{ source, values }] = tables as [ChannelTable];
  if (tables.length === 1 && values.BYTES_PER_ELEMENT === 1) return verified(shifting(source, bytesOf(values)), tables);
  const lines = tables.flatMap((table) => {
    const { source, values } = table;
    for (const line of values instanceof Float32Array ? likelyLines(values) : [])
      if (verified(alongLines([{ source, line }]), [table])) return { source, line };
    return [];
  });
  const fits = lines.length === tables.length && (lines.length === 1 || lines.length === 3);
  return fits ? verified(alongLines(lines), tables) : undefined;
}

/** Gives a function that sends each channel through its table. Its result is a view of kernel memory. */
export function lookUpWith(
  tables: readonly ChannelTable[],
  dtype: DType,
  planar: boolean,
): (frame: Frame) => TensorData {
  const together = planar ? undefined : computing(tables);
  const passes = together
    ? [together]
    : tables.map((table) => (planar ? (computing([table]) ?? byTable(table, 1)) : byTable(table, tables.length)));
  const size = sizeOf(dtype);
  return (frame) => {
    const plane = frame.width * frame.height * size;
    const target = reserve(plane * tables.length);
    for (let i = 0; i < passes.length; i++) passes[i]!(frame, target + i * (planar ? plane : size));
    return viewAs(dtype, bytesAt(target, plane * tables.length));
  };
}

export async function tensorFromRaster(raster: Raster, channels: number): Promise<Tensor> {
  const tables = Array.from({ length: channels }, (_, source) => ({ source, values: LEVELS }));
  const data = lookUpWith(tables, 'uint8', false)(await raster.read(whole(raster)));
  return { dtype: 'uint8', shape: [raster.height, raster.width, channels], axes: IMAGE_AXES, data };
}
