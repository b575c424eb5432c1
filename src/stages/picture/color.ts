import * as z from 'zod';
import { UsageError } from '../../errors.js';
import { lengthOf, pickChannels, type TensorSpec } from '../../tensor/tensor.js';
import { defineBuiltIn } from '../stage.js';

function channelsFor(input: TensorSpec, order: string): { names: string[]; picked: number[] } {
  const names = [...order.toUpperCase()];
  // An array's channels have no names, and are taken to be in the order in which pictures are decoded.
  const { channels = lengthOf(input, 'channel') === 3 ? [...'RGB'] : [] } = input;
  if (channels.toSorted().join('') !== 'BGR') {
    throw new UsageError(`takes the channels R, G and B, and gets ${input.channels?.join(', ') ?? 'unnamed ones'}.`);
  }
  return { names, picked: names.map((name) => channels.indexOf(name)) };
}

export const color = defineBuiltIn({
  name: 'color',
  summary: 'Puts the colour channels in order. Later per-channel values follow the new order.',
  role: 'color',
  example: { options: { order: 'bgr' } },
  options: z.strictObject({ order: z.enum(['rgb', 'bgr']).describe('Pictures are decoded as rgb.') }),
  describe(input, { order }) {
    if (input.quantization) throw new UsageError('must come before quantize.');
    return { ...input, channels: channelsFor(input, order).names };
  },
  apply: (input, { order }, context) => pickChannels(input, channelsFor(context.input, order).picked),
  pointwise: () => true,
});
