import * as z from 'zod';
import { DataError, UsageError } from '../errors.js';
import { integerRange, toNumbers } from '../tensor/dtype.js';
import { clamp, roundHalfAway, roundHalfEven } from '../tensor/rounding.js';
import { forChannel, mapByChannel, type Quantization, type Tensor, ZERO_CHANNEL } from '../tensor/tensor.js';
import { checkPerChannel, perChannel } from './options.js';
import { defineBuiltIn, type Noting } from './stage.js';

export const roundings = {
  'half-even': roundHalfEven,
  'half-away': roundHalfAway,
  'toward-zero': Math.trunc,
  floor: Math.floor,
};

export const QUANTIZE_COUNTS = {
  values: 'quantised',
  clipped: 'clipped',
  lowest: 'lowest level',
  highest: 'highest level',
};

export function countLevels({ count }: Noting, figures: Record<keyof typeof QUANTIZE_COUNTS, number>): void {
  for (const [key, name] of Object.entries(QUANTIZE_COUNTS)) count(name, figures[key as keyof typeof figures]);
}

export interface QuantizeOptions extends Quantization {
  dtype: 'int8' | 'uint8';
  rounding: keyof typeof roundings;
}

/** The levels before they are clipped to the type. */
export function unclipped(input: Tensor, options: QuantizeOptions): Int16Array {
  const values = toNumbers(input.data, input.dtype);
  const round = roundings[options.rounding];
  return mapByChannel(input, values, new Int16Array(values.length), (channel) => {
    const scale = Math.fround(forChannel(options.scale, channel));
    const zeroPoint = forChannel(options.zeroPoint, channel);
    return (value) => {
      if (Number.isNaN(value)) throw new DataError('holds NaN, which cannot be quantised.');
      return round(clamp(Math.fround(Math.fround(value) / scale), -1024, 1024)) + zeroPoint;
    };
  });
}

export const quantize = defineBuiltIn({
  name: 'quantize',
  summary: 'Computes round(value / scale) + zeroPoint, dividing in float32, and clips to the type.',
  options: z.strictObject({
    dtype: z.enum(['int8', 'uint8']).default('int8').describe('The type written.'),
    scale: perChannel(z.number().positive()).describe('The real value of one step.'),
    zeroPoint: perChannel(z.int()).prefault(0).describe('The integer that stands for 0.'),
    rounding: z
      .enum(['half-even', 'half-away', 'toward-zero', 'floor'])
      .default('half-even')
      .describe("ONNX's QuantizeLinear rounds half to even; NVIDIA's MLPerf script truncates toward zero."),
  }),
  describe(input, { dtype, scale, zeroPoint }) {
    if (input.channels?.includes(ZERO_CHANNEL))
      throw new UsageError('must come before the layout chw4, whose padding is to stay 0.');
    if (input.quantization) throw new UsageError('gets values that are quantised already.');
    checkPerChannel(input, { scale, zeroPoint });
    const [min, max] = integerRange(dtype);
    if (zeroPoint.some((value) => value < min || value > max)) {
      throw new UsageError(`zeroPoint ${zeroPoint} is outside ${dtype}, which holds ${min} to ${max}.`);
    }
    return { ...input, dtype, quantization: { scale, zeroPoint } };
  },
  apply(input, options, context) {
    const [min, max] = integerRange(options.dtype);
    const levels = unclipped(input, options);
    const data = options.dtype === 'int8' ? new Int8Array(levels.length) : new Uint8Array(levels.length);
    let [clipped, lowest, highest] = [0, max, min];
    for (let i = 0; i < levels.length; i++) {
      const level = clamp(levels[i]!, min, max);
      if (level !== levels[i]) clipped++;
      if (level < lowest) lowest = level;
      if (level > highest) highest = level;
      data[i] = level;
    }
    countLevels(context, { values: levels.length, clipped, lowest, highest });
    return { ...input, dtype: options.dtype, data };
  },
  pointwise: () => true,
});
