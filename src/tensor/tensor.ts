import { itemAt } from '../lists.js';
import {
  allocate,
  bytesOf,
  type DType,
  fromNumbers,
  isFloat,
  type NumberArray,
  sizeOf,
  type TensorData,
  toNumbers,
} from './dtype.js';

/** One sample's values, in C order. */
export interface Tensor {
  dtype: DType;
  shape: readonly number[];
  /** A name for each axis: `height`, `width`, `channel`, `time`, or `unit` for a filler of length 1. */
  axes: readonly string[];
  data: TensorData;
}

/** A real value is `(stored - zeroPoint) * scale`. Each list has one entry, or one for each channel. */
export interface Quantization {
  scale: readonly number[];
  zeroPoint: readonly number[];
}

/** A model's value is `(pixel - mean) / std`. Each list has an entry for each channel. */
export interface Normalizing {
  mean: readonly number[];
  std: readonly number[];
}

/** One of several arrays that lie end to end in a flat row. */
export interface SamplePart {
  name: string;
  dtype: DType;
  shape: number[];
}

/** What is known of a tensor before any sample is read. */
export interface TensorSpec {
  dtype: DType;
  /** null where the length differs from sample to sample. */
  shape: readonly (number | null)[];
  axes: readonly string[];
  /** The channels in order, such as R, G, B. `zero` is padding. */
  channels?: readonly string[];
  quantization?: Quantization;
  /** In Hz. */
  sampleRate?: number;
  /** The rate was worked out from a column of times. It was not stated, so it is no part of the fingerprint. */
  rateFromClock?: true;
  /** How a spectrogram was made. The stages after it follow the same conventions. */
  spectrum?: { like: string; nFft: number; hopLength: number; power: number };
  parts?: readonly SamplePart[];
  /** The values say where the picture is, so they are never normalised or quantised. */
  mask?: true;
  /** A whole recording, not yet cut into windows. */
  continuous?: boolean;
  /** The values are raw pixels, which the device normalises so. */
  normalizing?: Normalizing;
  /** The fields of the Ascend AIPP config that these bytes are the source for. */
  aipp?: Readonly<Record<string, number | boolean | string>>;
}

export const UNIT_AXIS = 'unit';
export const ZERO_CHANNEL = 'zero';

type Shaped<Length = number | null> = { shape: readonly Length[]; axes: readonly string[] };

export const elementCount = (shape: readonly number[]): number => shape.reduce((count, length) => count * length, 1);

export const isKnown = (shape: readonly (number | null)[]): shape is readonly number[] => !shape.includes(null);

export const byteCount = ({ shape, dtype }: Pick<TensorSpec, 'shape' | 'dtype'>): number | null =>
  isKnown(shape) ? elementCount(shape) * sizeOf(dtype) : null;

/** An axis that the tensor lacks has length 1. */
export function lengthOf<Length>({ shape, axes }: Shaped<Length>, axis: string): Length | 1 {
  const length = shape[axes.indexOf(axis)];
  return length === undefined ? 1 : length;
}

export function withLengths(spec: TensorSpec, lengths: Readonly<Record<string, number | null>>): TensorSpec {
  return { ...spec, shape: spec.axes.map((axis, i) => (axis in lengths ? lengths[axis] : spec.shape[i]) ?? null) };
}

export const formatShape = (shape: readonly (number | null)[]): string =>
  `[${shape.map((length) => length ?? '?').join(',')}]`;

export const formatSpec = (spec: Pick<TensorSpec, 'dtype' | 'shape'>): string =>
  `${spec.dtype} ${formatShape(spec.shape)}`;

/** Visits each channel's elements as `blocks` runs of `run` neighbours, `run * channels` apart. */
export function channelRuns(tensor: Shaped<number>): { channels: number; run: number; blocks: number } {
  const at = tensor.axes.indexOf('channel');
  const run = elementCount(tensor.shape.slice(at + 1));
  return { channels: lengthOf(tensor, 'channel'), run, blocks: elementCount(tensor.shape.slice(0, Math.max(at, 0))) };
}

/** Fills `output` with a function of each value, chosen for its channel. */
export function mapByChannel<Output extends { [index: number]: number }>(
  tensor: Shaped<number>,
  values: ArrayLike<number>,
  output: Output,
  mapperOf: (channel: number) => (value: number) => number,
): Output {
  const { channels, run } = channelRuns(tensor);
  for (let channel = 0; channel < channels; channel++) {
    const map = mapperOf(channel);
    for (let start = channel * run; start < values.length; start += channels * run) {
      // biome-ignore lint/style/noNonNullAssertion: a hot loop
      for (let i = start; i < start + run; i++) output[i] = map(values[i]!);
    }
  }
  return output;
}

/** The entry for a channel, in a list that has one for all channels or one for each. */
export const forChannel = (values: readonly number[], channel: number): number => values[channel] ?? itemAt(values, 0);

/** Builds a tensor from channels of another, by index; -1 gives zeros. */
export function pickChannels(tensor: Tensor, picked: readonly number[]): Tensor {
  const { channels, run, blocks } = channelRuns(tensor);
  const data = allocate(tensor.dtype, blocks * picked.length * run);
  picked.forEach((source, channel) => {
    for (let block = 0; source >= 0 && block < blocks; block++) {
      const from = (block * channels + source) * run;
      const to = (block * picked.length + channel) * run;
      // biome-ignore lint/style/noNonNullAssertion: a hot loop
      for (let i = 0; i < run; i++) data[to + i] = tensor.data[from + i]!;
    }
  });
  return { ...tensor, shape: tensor.shape.with(tensor.axes.indexOf('channel'), picked.length), data };
}

export function dequantized(tensor: Tensor, { scale, zeroPoint }: Quantization): Tensor {
  const values = toNumbers(tensor.data, tensor.dtype);
  const data = mapByChannel(tensor, values, new Float32Array(values.length), (channel) => {
    const step = Math.fround(forChannel(scale, channel));
    const zero = forChannel(zeroPoint, channel);
    return (value) => (value - zero) * step;
  });
  return { ...tensor, dtype: 'float32', data };
}

export function normalized(tensor: Tensor, { mean, std }: Normalizing): Tensor {
  const values = toNumbers(tensor.data, tensor.dtype);
  const data = mapByChannel(tensor, values, new Float32Array(values.length), (channel) => {
    const centre = forChannel(mean, channel);
    const spread = forChannel(std, channel);
    return (value) => (value - centre) / spread;
  });
  return { ...tensor, dtype: 'float32', data };
}

/** The values that a tensor stands for. `quantization` applies only to integers. */
export function realValues(tensor: Tensor, quantization: Quantization | undefined): NumberArray {
  const { data, dtype } = quantization && !isFloat(tensor.dtype) ? dequantized(tensor, quantization) : tensor;
  return toNumbers(data, dtype);
}

/** A tensor that shares no memory with the original. A Buffer's own `slice` would share it. */
export function copyOf({ dtype, shape, axes, data }: Tensor): Tensor {
  const copy = allocate(dtype, data.length);
  bytesOf(copy).set(bytesOf(data));
  return { dtype, shape: [...shape], axes: [...axes], data: copy };
}

/** The same values in another type, which must be able to hold them. */
export const converted = (tensor: Tensor, dtype: DType): Tensor =>
  tensor.dtype === dtype
    ? tensor
    : { ...tensor, dtype, data: fromNumbers(toNumbers(tensor.data, tensor.dtype), dtype) };

/** A shape without its axes of length 1. */
export const longAxes = <Length extends number | null>(shape: readonly Length[]): Length[] =>
  shape.filter((length) => length !== 1);
