// What AIPP does on the device, in its order: swap, crop, colour matrix, mean and scale, padding.
import { f16round } from '@petamoriken/float16';
import { type Aipp, outputOf } from '../../../formats/aipp/settings.js';
import { IMAGE_AXES } from '../../../kernels/raster.js';
import { itemAt } from '../../../lists.js';
import { allocate, fromNumbers, type NumberArray } from '../../../tensor/dtype.js';
import { clamp } from '../../../tensor/rounding.js';
import type { Tensor, TensorSpec } from '../../../tensor/tensor.js';
import { shiftedTo } from '../../placement.js';
import type { StageContext } from '../../stage.js';

export const deviceTypes = ['float16', 'int8', 'uint8'] as const;
export type DeviceType = (typeof deviceTypes)[number];

export interface DeviceOptions {
  dtype: DeviceType;
  cscRounding?: 'nearest' | 'truncate';
}

export function deviceSpec(aipp: Aipp, dtype: DeviceType): TensorSpec {
  const { height, width, channels } = outputOf(aipp);
  return { dtype, shape: [height, width, channels], axes: IMAGE_AXES };
}

/** Where a pixel's three channels lie in a source file, after the swap. Chroma repeats over its block of 2 x 2. */
function locator({ format, source, swapRbUv, fillerFirst }: Aipp): (x: number, y: number, offsets: Int32Array) => void {
  const { width, height } = source;
  const swap = Number(swapRbUv);
  if (format === 'YUV400_U8') return (x, y, offsets) => void offsets.fill(y * width + x);
  if (format === 'YUV420SP_U8') {
    return (x, y, offsets) => {
      const chroma = (height + (y >> 1)) * width + (x & ~1);
      offsets[0] = y * width + x;
      offsets[1] = chroma + swap;
      offsets[2] = chroma + 1 - swap;
    };
  }
  return (x, y, offsets) => {
    const pixel = (y * width + x) * (format === 'RGB888_U8' ? 3 : 4) + Number(fillerFirst);
    offsets[0] = pixel + 2 * swap;
    offsets[1] = pixel + 1;
    offsets[2] = pixel + 2 - 2 * swap;
  };
}

export function deviceValue({ mean, min, varReci }: Aipp, channel: number, dtype: DeviceType, level: number): number {
  if (dtype === 'uint8') return level;
  const centred = level - itemAt(mean, channel);
  if (dtype === 'int8') return clamp(centred, -128, 127);
  // The config's numbers are float32 before they are float16, and each operation rounds.
  const half = (value: number) => f16round(Math.fround(value));
  return f16round(f16round(centred - half(itemAt(min, channel))) * half(itemAt(varReci, channel)));
}

export function runAipp(file: Uint8Array, aipp: Aipp, { dtype, cscRounding }: DeviceOptions): Tensor {
  const { width, height, channels } = outputOf(aipp);
  const { csc, padding, source, crop = { left: 0, top: 0, ...source } } = aipp;
  const data = allocate(dtype, width * height * channels) as NumberArray;
  data.fill(fromNumbers([padding.value], dtype)[0] as number);
  const locate = locator(aipp);
  const offsets = new Int32Array(3);
  const half = cscRounding === 'truncate' ? 0 : 128;
  const tables = Array.from({ length: channels }, (_, channel) =>
    fromNumbers(
      Array.from({ length: 256 }, (_, level) => deviceValue(aipp, channel, dtype, level)),
      dtype,
    ),
  ) as NumberArray[];

  // biome-ignore-start lint/style/noNonNullAssertion: a hot loop
  for (let y = 0; y < crop.height; y++) {
    let to = ((y + padding.top) * width + padding.left) * channels;
    for (let x = 0; x < crop.width; x++) {
      locate(x + crop.left, y + crop.top, offsets);
      for (let channel = 0; channel < channels; channel++) {
        let level = file[offsets[channel]!]!;
        if (csc) {
          let sum = half;
          for (let i = 0; i < 3; i++) sum += csc.matrix[channel * 3 + i]! * (file[offsets[i]!]! - csc.inputBias[i]!);
          level = clamp((sum >> 8) + csc.outputBias[channel]!, 0, 255);
        }
        data[to++] = tables[channel]![level]!;
      }
    }
  }
  // biome-ignore-end lint/style/noNonNullAssertion: a hot loop
  return { dtype, shape: [height, width, channels], axes: IMAGE_AXES, data };
}

/** Says where the model's input lies in the source file, after the device has cropped and padded it. */
export function noteMoves(
  { source, crop = { left: 0, top: 0, ...source }, padding }: Aipp,
  { moved }: StageContext,
): void {
  moved(shiftedTo(crop.left - padding.left, crop.top - padding.top), { ...crop, left: padding.left, top: padding.top });
}
