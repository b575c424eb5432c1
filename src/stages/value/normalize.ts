import * as z from 'zod';
import { UsageError } from '../../errors.js';
import { allocate, type NumberArray, toNumbers } from '../../tensor/dtype.js';
import { forChannel, mapByChannel } from '../../tensor/tensor.js';
import { checkPerChannel, perChannel } from '../options.js';
import { defineBuiltIn } from '../stage.js';

const { fround } = Math;
const divisors = perChannel(z.number()).refine((values) => !values.includes(0), 'cannot be 0');

type Terms = Record<'divisor' | 'mean' | 'std' | 'scale', number>;

export function normalizer(terms: Terms, precision: 'float32' | 'float64'): (value: number) => number {
  if (precision === 'float64') return (value) => ((value / terms.divisor - terms.mean) / terms.std) * terms.scale;
  const divisor = fround(terms.divisor);
  const mean = fround(terms.mean);
  const std = fround(terms.std);
  const scale = fround(terms.scale);
  return (value) => fround(fround(fround(fround(fround(value) / divisor) - mean) / std) * scale);
}

const withoutDivisor = ({ divisor, mean, std, scale }: Terms): Terms => ({
  divisor: 1,
  mean: fround(fround(mean) * fround(divisor)),
  std: fround(fround(std) * fround(divisor)),
  scale,
});

/** A channel's terms, as the stage applies them. */
export function termsOf(options: Record<keyof Terms, readonly number[]> & { fused?: boolean }, channel: number): Terms {
  const of = (name: keyof Terms) => forChannel(options[name], channel);
  const terms = { divisor: of('divisor'), mean: of('mean'), std: of('std'), scale: of('scale') };
  return options.fused ? withoutDivisor(terms) : terms;
}

export const normalize = defineBuiltIn({
  name: 'normalize',
  summary: 'Computes (value / divisor - mean) / std * scale, rounding each step to float32 as numpy and torch do.',
  role: 'normalize',
  example: { options: { divisor: 255, mean: 0.5 } },
  neutral: { fused: false },
  options: z.strictObject({
    divisor: divisors.prefault(1).describe('255 brings pixels to the range 0 to 1.'),
    mean: perChannel(z.number()).prefault(0).describe('In the units that the divisor leaves.'),
    std: divisors.prefault(1).describe('In the same units.'),
    scale: perChannel(z.number()).prefault(1).describe('For recipes that multiply, which rounds differently.'),
    precision: z
      .enum(['float32', 'float64'])
      .default('float32')
      .describe("Of each step. numpy takes float64 where a script's means are a plain list."),
    fused: z
      .boolean()
      .optional()
      .describe("Multiplies mean and std by the divisor first, as transformers' torchvision backend does."),
  }),
  describe(input, { precision, fused: _, ...terms }) {
    if (input.quantization) throw new UsageError('must come before quantize.');
    checkPerChannel(input, terms);
    return { ...input, dtype: precision };
  },
  apply(input, options) {
    const { precision } = options;
    const values = toNumbers(input.data, input.dtype);
    const data = mapByChannel(input, values, allocate(precision, values.length) as NumberArray, (channel) =>
      normalizer(termsOf(options, channel), precision),
    );
    return { ...input, dtype: precision, data };
  },
  provide: ({ white }) => (white ? { divisor: [white] } : undefined),
  assumption: ({ divisor }, { dtype, axes }) =>
    dtype === 'uint16' && axes.includes('height') && divisor.includes(255)
      ? 'normalize divides 16-bit pixels by 255. For values from 0 to 1, give --set normalize.divisor=65535.'
      : undefined,
  invert(output, { divisor, mean, std, scale }) {
    const values = toNumbers(output.data, output.dtype);
    const data = mapByChannel(output, values, new Float32Array(values.length), (channel) => {
      const of = (list: number[]) => forChannel(list, channel);
      return (value) => ((value / of(scale)) * of(std) + of(mean)) * of(divisor);
    });
    return { ...output, dtype: 'float32', data };
  },
  pointwise: () => true,
  linear(options, channel) {
    const { divisor, mean, std, scale } = termsOf({ ...options, fused: false }, channel);
    return { mean: mean * divisor, std: (std * divisor) / scale };
  },
});
