import * as z from 'zod';
import { UsageError } from '../../errors.js';
import { tensorFromRaster } from '../../kernels/look-up.js';
import { kernel } from '../../kernels/memory.js';
import { newFrame, type Raster, rasterFromTensor } from '../../kernels/raster.js';
import { isFloat } from '../../tensor/dtype.js';
import { type Tensor, withLengths } from '../../tensor/tensor.js';
import { defineBuiltIn } from '../stage.js';
import { withImageSize } from './geometry.js';

/** BT.601 in 65536ths, as each library rounds it. */
export const GREY_WEIGHTS = { opencv: [19596, 38470, 7470], pillow: [19595, 38470, 7471] } as const;

const greyed = (input: Raster, like: keyof typeof GREY_WEIGHTS): Raster => ({
  width: input.width,
  height: input.height,
  async read(region) {
    const { address, stride, width, height } = await input.read(region);
    const frame = newFrame(region);
    kernel('grey')(address, stride, width, height, ...GREY_WEIGHTS[like], frame.address);
    return frame;
  },
});

function greyedDeep(input: Tensor, rgb: Uint16Array, like: keyof typeof GREY_WEIGHTS, channels: number): Tensor {
  const [red, green, blue] = GREY_WEIGHTS[like];
  const data = new Uint16Array((rgb.length / 3) * channels);
  for (let from = 0, to = 0; from < rgb.length; from += 3) {
    // biome-ignore lint/style/noNonNullAssertion: a hot loop
    const grey = (red * rgb[from]! + green * rgb[from + 1]! + blue * rgb[from + 2]! + 0x8000) >>> 16;
    for (let i = 0; i < channels; i++) data[to++] = grey;
  }
  return { ...input, shape: input.shape.with(2, channels), data };
}

export const grayscale = defineBuiltIn({
  name: 'grayscale',
  summary: "Turns RGB to grey, as cv2.cvtColor or Pillow's convert('L') does.",
  role: 'color',
  options: z.strictObject({
    like: z.enum(['opencv', 'pillow']).default('pillow').describe('The library to match.'),
    channels: z.literal([1, 3]).default(1).describe('3 repeats the grey.'),
  }),
  describe(input, { channels }) {
    if (input.channels?.join('') !== 'RGB') throw new UsageError('takes RGB, so it must come before color.');
    if (isFloat(input.dtype)) throw new UsageError('takes pixels, so it must come before normalize.');
    const output = withLengths(withImageSize(input, input.shape), { channel: channels });
    return channels === 1 ? { ...output, channels: ['L'] } : output;
  },
  provide: ({ grey }) => grey && { like: grey.like === 'opencv' ? ('opencv' as const) : ('pillow' as const) },
  raster: (input, { like }) => greyed(input, like),
  apply: (input, { like, channels }) =>
    input.data instanceof Uint16Array
      ? greyedDeep(input, input.data, like, channels)
      : tensorFromRaster(greyed(rasterFromTensor(input), like), channels),
});
