import * as z from 'zod';
import { UsageError } from '../../errors.js';
import { elementCount, formatShape, isKnown } from '../../tensor/tensor.js';
import { transpose } from '../../tensor/transpose.js';
import { grouped } from '../../wording.js';
import { defineBuiltIn } from '../stage.js';
import { axesNamed, reordered } from './layout.js';

const axisNames = z.union([z.string(), z.array(z.string())], {
  error: 'expected letters such as chw, or a list of axis names',
});
const length = z.union([z.int().min(1), z.literal(-1)]);

const options = z.strictObject({
  shape: z
    .union([length, z.array(length).min(1)], { error: 'expected lengths such as 28,28' })
    .transform((lengths) => [lengths].flat())
    .refine((lengths) => lengths.filter((each) => each < 0).length <= 1, 'only one length may be -1')
    .describe('The new lengths. One may be -1, which takes what is left.'),
  axes: axisNames.optional().describe('Names for the new axes, such as hwc.'),
  order: axisNames.optional().describe("The order to put the input's axes in first, such as chw."),
});
type Options = z.output<typeof options>;

function shapeOf(input: readonly number[], { shape }: Options): number[] {
  const present = elementCount(input);
  const lengths = shape.map((each) => (each < 0 ? present / -elementCount(shape) : each));
  if (lengths.every(Number.isInteger) && elementCount(lengths) === present) return lengths;
  throw new UsageError(
    `cannot make ${formatShape(shape)} of ${formatShape(input)}, which has ${grouped(present)} values.`,
  );
}

function axesOf({ shape, axes }: Options): string[] {
  const names = axes ? axesNamed(axes, []) : shape.map((_, axis) => `axis${axis}`);
  if (names.length === shape.length) return names;
  throw new UsageError(`shape has ${shape.length} lengths, and axes names ${names.length}.`);
}

export const reshape = defineBuiltIn({
  name: 'reshape',
  summary: "Gives the same values another shape, as numpy's reshape does.",
  role: 'geometry',
  options,
  example: { options: { shape: [4, -1] }, after: ['read-signal', { window: { length: 40 } }] },
  describe(input, given) {
    const { dtype, quantization, shape } = given.order ? reordered(input, axesNamed(given.order, input.axes)) : input;
    if (!isKnown(shape)) throw new UsageError('takes samples of one size, so it must come after a crop or a window.');
    if (quantization && Math.max(quantization.scale.length, quantization.zeroPoint.length) > 1)
      throw new UsageError('loses the channels, so it cannot follow a quantize with a scale for each.');
    return { dtype, shape: shapeOf(shape, given), axes: axesOf(given), ...(quantization && { quantization }) };
  },
  needs: () => ({}),
  apply(input, given) {
    const { data } = given.order ? transpose(input, axesNamed(given.order, input.axes)) : input;
    return { dtype: input.dtype, shape: shapeOf(input.shape, given), axes: axesOf(given), data };
  },
});
