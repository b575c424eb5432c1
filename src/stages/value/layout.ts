import * as z from 'zod';
import { UsageError } from '../../errors.js';
import { transposed } from '../../kernels/floats.js';
import { isResident } from '../../kernels/memory.js';
import { IMAGE_AXES } from '../../kernels/raster.js';
import { lengthOf, pickChannels, type Tensor, type TensorSpec, UNIT_AXIS, ZERO_CHANNEL } from '../../tensor/tensor.js';
import { transpose } from '../../tensor/transpose.js';
import { defineBuiltIn } from '../stage.js';

const axisByLetter: Record<string, string> = { c: 'channel', h: 'height', w: 'width', t: 'time', 1: UNIT_AXIS };

/** The names of a spectrogram's other axis. A tensor has at most one of them, and a layout calls it f or h. */
export const FEATURE_AXES = ['frequency', 'band', 'coefficient'];

/** Reads `chw`, `t1c` or a list of names. For a signal, `w` and `l` also mean time, as in NCW and NCL. */
export function axesNamed(layout: string | readonly string[], present: readonly string[]): string[] {
  const words = typeof layout === 'string' ? layout.toLowerCase().split(layout.includes(',') ? ',' : '') : layout;
  const feature = present.find((axis) => FEATURE_AXES.includes(axis));
  return words.map((word) => {
    if (present.includes('time') && ['w', 'l'].includes(word)) return 'time';
    if (feature && ['f', 'h'].includes(word)) return feature;
    return present.includes(word) ? word : (axisByLetter[word] ?? word);
  });
}

const letterOf = (axis: string) =>
  FEATURE_AXES.includes(axis) ? 'f' : Object.keys(axisByLetter).find((letter) => axisByLetter[letter] === axis);

/** The shortest way to write these axes in a pipeline file. */
export function layoutName(axes: readonly string[]): string | string[] {
  const letters = axes.map(letterOf);
  return letters.includes(undefined) || letters.length === 0 ? [...axes] : letters.join('');
}

export function reordered(input: TensorSpec, axes: readonly string[]): TensorSpec {
  const named = axes.filter((axis) => axis !== UNIT_AXIS);
  const unknown = named.some((axis) => !input.axes.includes(axis) && !Object.values(axisByLetter).includes(axis));
  const lost = input.axes.some((axis, i) => !axes.includes(axis) && input.shape[i] !== 1);
  if (unknown || lost || new Set(named).size < named.length) {
    throw new UsageError([
      `cannot arrange the axes ${input.axes.join(', ')} as ${axes.join(', ')}.`,
      'Name each axis once: c for channel, h for height, w for width, t for time, f for frequency or band, 1 for a filler.',
    ]);
  }
  return { ...input, axes, shape: axes.map((axis) => lengthOf(input, axis)) };
}

/** If the new order is a plain transpose of the only two axes longer than 1, returns its number of rows. */
export function rowsToSwap(
  { shape, axes }: Pick<Tensor, 'shape' | 'axes'>,
  wanted: readonly string[],
): number | undefined {
  const [outer, inner, third] = axes.filter((_, i) => shape[i] !== 1);
  if (!outer || !inner || third || wanted.indexOf(outer) < wanted.indexOf(inner)) return undefined;
  return lengthOf({ shape, axes }, outer);
}

function arranged(input: Tensor, axes: readonly string[]): Tensor {
  const { data } = input;
  const rows = data instanceof Float32Array && isResident(data) && rowsToSwap(input, axes);
  if (!rows) return transpose(input, axes);
  return { dtype: 'float32', shape: axes.map((axis) => lengthOf(input, axis)), axes, data: transposed(data, rows) };
}

export const layout = defineBuiltIn({
  name: 'layout',
  summary: 'Puts the axes in order, transposing the data.',
  role: 'layout',
  example: { options: { axes: 'chw' } },
  options: z.strictObject({
    axes: z
      .union([z.string(), z.array(z.string())], { error: 'expected letters such as chw, or a list of axis names' })
      .describe(
        "chw, hwc, or any order of c, h, w, t, f (frequency or band) and 1 (a filler). chw4 is TensorRT's: hwc padded to 4 channels.",
      ),
  }),
  describe(input, { axes }) {
    if (axes !== 'chw4') return reordered(input, axesNamed(axes, input.axes));
    const { shape, channels } = reordered(input, IMAGE_AXES);
    if (!channels || channels.length > 4) throw new UsageError('chw4 takes a picture of up to 4 channels.');
    const padded = [0, 1, 2, 3].map((channel) => channels[channel] ?? ZERO_CHANNEL);
    return { ...input, axes: IMAGE_AXES, shape: shape.with(2, 4), channels: padded };
  },
  provide: ({ axes }) => axes && { axes: layoutName(axes) },
  apply(input, { axes }) {
    if (axes !== 'chw4') return arranged(input, axesNamed(axes, input.axes));
    const picked = [0, 1, 2, 3].map((channel) => (channel < lengthOf(input, 'channel') ? channel : -1));
    return pickChannels(transpose(input, IMAGE_AXES), picked);
  },
  pointwise: () => true,
});
