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

/** Writes one channel of a frame, from the address of its first value. */
type Pass = (frame: Frame, target: number) => void;

export const LEVELS = Uint8Array.from({ length: 256 }, (_, level) => level);
const GREYS = Uint32Array.from(LEVELS, (level) => level * 0x01010101);

/** Subtracting a mean and quantising with a scale of 1 shifts the levels. Truncation adds a step at zero. */
function shifting(source: number, values: Uint8Array): Pass {
  const low = Math.max(values.findIndex((value) => value !== values[0]) - 1, 0);
  const high = values.findLastIndex((value) => value !== values[255]) + 1;
  const shiftAt = (level: number) => (values[level]! - level) & 255;
  const step = LEVELS.findIndex((level) => level > low && shiftAt(level) !== shiftAt(low));
  const shift = shiftAt(low);
  const jump = shiftAt(high) - shiftAt(low);
  return ({ address, stride, width, height }, target) =>
    kernel('shiftLevels')(address + source, stride, width, height, target, low, high, shift, step, jump);
}

const byTable =
  ({ source, values }: ChannelTable, channels: number): Pass =>
  ({ address, stride, width, height }, target) => {
    const size = values.BYTES_PER_ELEMENT;
    kernel('lookUp')(address + source, stride, width, height, target, copyIn(values), size, size * channels);
  };

/**
 * A pass that computes a plane of bytes, if that gives the table's own at every level. It saves 3.7% of the CPU time of
 * `mlperf-resnet50` over looking them up.
 */
export function computing({ source, values }: ChannelTable): Pass | undefined {
  if (values.BYTES_PER_ELEMENT !== 1) return undefined;
  const pass = shifting(source, bytesOf(values));
  return temporarily(() => {
    const found = reserve(LEVELS.length);
    pass({ address: copyIn(GREYS), stride: 0, width: LEVELS.length, height: 1 }, found);
    return Buffer.compare(bytesAt(found, LEVELS.length), bytesOf(values)) === 0 ? pass : undefined;
  });
}

/** Gives a function that sends each channel through its table. Its result is a view of kernel memory. */
export function lookUpWith(
  tables: readonly ChannelTable[],
  dtype: DType,
  planar: boolean,
): (frame: Frame) => TensorData {
  const step = planar ? 1 : tables.length;
  const passes = tables.map((table) => (step === 1 && computing(table)) || byTable(table, step));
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
