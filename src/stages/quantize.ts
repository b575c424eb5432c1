import { z } from 'zod';
import { DataError, UsageError } from '../errors.js';
import { integerRange, toNumbers } from '../tensor/dtype.js';
import { clamp, roundHalfAway, roundHalfEven } from '../tensor/rounding.js';
import { forChannel, mapByChannel } from '../tensor/tensor.js';
import { checkPerChannel, perChannel } from './options.js';
import { defineBuiltIn } from './stage.js';

const roundings = {
  'half-even': roundHalfEven,
  'half-away': roundHalfAway,
  'toward-zero': Math.trunc,
  floor: Math.floor,
};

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
    if (input.quantization) throw new UsageError('gets values that are quantised already.');
    checkPerChannel(input, { scale, zeroPoint });
    const [min, max] = integerRange(dtype);
    if (zeroPoint.some((value) => value < min || value > max)) {
      throw new UsageError(`zeroPoint ${zeroPoint} is outside ${dtype}, which holds ${min} to ${max}.`);
    }
    return { ...input, dtype, quantization: { scale, zeroPoint } };
  },
  apply(input, { dtype, rounding, ...options }) {
    const values = toNumbers(input.data, input.dtype);
    const [min, max] = integerRange(dtype);
    const round = roundings[rounding];
    const output = dtype === 'int8' ? new Int8Array(values.length) : new Uint8Array(values.length);
    const data = mapByChannel(input, values, output, (channel) => {
      const scale = Math.fround(forChannel(options.scale, channel));
      const zeroPoint = forChannel(options.zeroPoint, channel);
      return (value) => {
        if (Number.isNaN(value)) throw new DataError('holds NaN, which cannot be quantised.');
        return clamp(round(Math.fround(Math.fround(value) / scale)) + zeroPoint, min, max);
      };
    });
    return { ...input, dtype, data };
  },
  pointwise: () => true,
});
