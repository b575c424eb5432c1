import * as z from 'zod';
import { suggest, UsageError } from '../../errors.js';
import { sum } from '../../lists.js';
import { elementCount, type TensorSpec } from '../../tensor/tensor.js';
import { defineBuiltIn } from '../stage.js';
import { castTo } from './cast.js';

function partOf({ parts = [] }: TensorSpec, name: string) {
  const index = parts.findIndex((each) => each.name === name);
  const found = parts[index];
  if (!found) {
    const names = parts.map((each) => each.name);
    throw new UsageError(`must follow a read-array whose parts include "${name}". ${suggest(name, names)}`);
  }
  const { dtype, shape } = found;
  const offset = sum(parts.slice(0, index).map((each) => elementCount(each.shape)));
  return { offset, dtype, shape, axes: shape.map((_, axis) => `axis${axis}`) };
}

export const part = defineBuiltIn({
  name: 'part',
  summary: "Takes one of the arrays or columns that read-array's `parts` has read, for one of a model's inputs.",
  options: z.strictObject({ name: z.coerce.string().describe("The array's key, or the column's name.") }),
  example: { options: { name: '1' }, after: [{ 'read-array': { parts: ['0', '1'] } }] },
  describe(input, { name }) {
    const { offset: _, ...spec } = partOf(input, name);
    return spec;
  },
  needs: () => ({}),
  apply(input, { name }, context) {
    const { offset, dtype, shape, axes } = partOf(context.input, name);
    return castTo(
      { dtype: input.dtype, shape, axes, data: input.data.subarray(offset, offset + elementCount(shape)) },
      dtype,
    );
  },
});
