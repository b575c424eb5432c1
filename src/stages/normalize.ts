import { z } from 'zod';
import { UsageError } from '../errors.js';
import { toNumbers } from '../tensor/dtype.js';
import { forChannel, mapByChannel } from '../tensor/tensor.js';
import { checkPerChannel, perChannel } from './options.js';
import { defineBuiltIn } from './stage.js';

const { fround } = Math;
const divisors = perChannel(z.number()).refine((values) => !values.includes(0), 'cannot be 0');

export const normalize = defineBuiltIn({
  name: 'normalize',
  summary: 'Computes (value / divisor - mean) / std * scale, rounding each step to float32 as numpy and torch do.',
  options: z.strictObject({
    divisor: divisors.prefault(1).describe('255 brings pixels to the range 0 to 1.'),
    mean: perChannel(z.number()).prefault(0).describe('In the units that the divisor leaves.'),
    std: divisors.prefault(1).describe('In the same units.'),
    scale: perChannel(z.number()).prefault(1).describe('For recipes that multiply, which rounds differently.'),
  }),
  describe(input, options) {
    if (input.quantization) throw new UsageError('must come before quantize.');
    checkPerChannel(input, options);
    return { ...input, dtype: 'float32' };
  },
  apply(input, options) {
    const values = toNumbers(input.data, input.dtype);
    const data = mapByChannel(input, values, new Float32Array(values.length), (channel) => {
      const of = (list: number[]) => fround(forChannel(list, channel));
      const [divisor, mean, std, scale] = [of(options.divisor), of(options.mean), of(options.std), of(options.scale)];
      return (value) => fround(fround(fround(fround(value) / divisor) - mean) / std) * scale;
    });
    return { ...input, dtype: 'float32', data };
  },
  pointwise: () => true,
});
