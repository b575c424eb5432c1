import * as z from 'zod';
import { UsageError } from '../../errors.js';
import { interleaved } from '../../kernels/floats.js';
import { isResident } from '../../kernels/memory.js';
import { IMAGE_AXES } from '../../kernels/raster.js';
import { lengthOf, pickChannels, type Tensor, type TensorSpec, UNIT_AXIS, ZERO_CHANNEL } from '../../tensor/tensor.js';
import { transpose } from '../../tensor/transpose.js';
import { defineBuiltIn } from '../stage.js';

const axisByLetter: Record<string, string> = { c: 'channel', h: 'height', w: 'width', t: 'time', 1: UNIT_AXIS };

/** Reads `chw`, `t1c` or a list of names. For a signal, `w` and `l` also mean time, as in NCW and NCL. */
export function axesNamed(layout: string | readonly string[], present: readonly string[]): string[] {
  const words = typeof layout === 'string' ? layout.toLowerCase().split(layout.includes(',') ? ',' : '') : layout;
  return words.map((word) => {
    if (present.includes('time') && ['w', 'l'].includes(word)) return 'time';
    return present.includes(word) ? word : (axisByLetter[word] ?? word);
  });
}

/** The shortest way to write these axes in a pipeline file. */
export function layoutName(axes: readonly string[]): string | string[] {
  const letters = axes.map((axis) => Object.keys(axisByLetter).find((letter) => axisByLetter[letter] === axis));
  return letters.includes(undefined) || letters.length === 0 ? [...axes] : letters.join('');
}

export function reordered(input: TensorSpec, axes: readonly string[]): TensorSpec {
  const named = axes.filter((axis) => axis !== UNIT_AXIS);
  const unknown = named.some((axis) => !input.axes.includes(axis) && !Object.values(axisByLetter).includes(axis));
  const lost = input.axes.some((axis, i) => !axes.includes(axis) && input.shape[i] !== 1);
  if (unknown || lost || new Set(named).size < named.length) {
    throw new UsageError([
      `cannot arrange the axes ${input.axes.join(', ')} as ${axes.join(', ')}.`,
      'Name each axis once: c for channel, h for height, w for width, t for time, 1 for a filler.',
    ]);
  }
  return { ...input, axes, shape: axes.map((axis) => lengthOf(input, axis)) };
}

/** A signal's channels have a kernel for becoming interleaved. */
function arranged(input: Tensor, axes: readonly string[]): Tensor {
  const { data, shape } = input;
  const swapped = shape.length === 2 && axes.indexOf(input.axes[0]!) > axes.indexOf(input.axes[1]!);
  if (!swapped || !(data instanceof Float32Array) || !isResident(data)) return transpose(input, axes);
  return {
    dtype: 'float32',
    shape: axes.map((axis) => lengthOf(input, axis)),
    axes,
    data: interleaved(data, shape[0]!),
  };
}

export const layout = defineBuiltIn({
  name: 'layout',
  summary: 'Puts the axes in order, transposing the data.',
  options: z.strictObject({
    axes: z
      .union([z.string(), z.array(z.string())], { error: 'expected letters such as chw, or a list of axis names' })
      .describe("chw, hwc, or any order of c, h, w, t and 1 (a filler). chw4 is TensorRT's: hwc padded to 4 channels."),
  }),
  describe(input, { axes }) {
    if (axes !== 'chw4') return reordered(input, axesNamed(axes, input.axes));
    const { shape, channels } = reordered(input, IMAGE_AXES);
    if (!channels || channels.length > 4) throw new UsageError('chw4 takes a picture of up to 4 channels.');
    const padded = [0, 1, 2, 3].map((channel) => channels[channel] ?? ZERO_CHANNEL);
    return { ...input, axes: IMAGE_AXES, shape: shape.with(2, 4), channels: padded };
  },
  apply(input, { axes }) {
    if (axes !== 'chw4') return arranged(input, axesNamed(axes, input.axes));
    const picked = [0, 1, 2, 3].map((channel) => (channel < lengthOf(input, 'channel') ? channel : -1));
    return pickChannels(transpose(input, IMAGE_AXES), picked);
  },
  pointwise: () => true,
});
