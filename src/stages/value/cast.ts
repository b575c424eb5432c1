import * as z from 'zod';
import { DataError } from '../../errors.js';
import { narrowed } from '../../kernels/floats.js';
import { isResident } from '../../kernels/memory.js';
import {
  bytesOf,
  type DType,
  dtypes,
  FLOAT16_MAX,
  fromNumbers,
  hasNonFinite,
  integerRange,
  isFloat,
  type NumberArray,
  toNumbers,
} from '../../tensor/dtype.js';
import type { Tensor } from '../../tensor/tensor.js';
import { grouped } from '../../wording.js';
import { defineBuiltIn } from '../stage.js';

/** The least magnitudes that round to infinity. */
const overflowAt: Partial<Record<DType, number>> = { float16: 65520, float32: 2 ** 128 - 2 ** 103 };

function checkFloats(values: NumberArray, dtype: DType): void {
  const limit = overflowAt[dtype] ?? Number.POSITIVE_INFINITY;
  const unfit = values.find((value) => Math.abs(value) >= limit && Number.isFinite(value));
  if (unfit === undefined) return;
  throw new DataError([
    `the value ${unfit} overflows ${dtype}${dtype === 'float16' ? `, which ends at ${grouped(FLOAT16_MAX)}` : ''}.`,
    'Standardize or normalize the values first (for a signal: --set standardize.method=deviation), or use a wider float type.',
  ]);
}

function checkIntegers(values: NumberArray, dtype: DType): void {
  const [min, max] = integerRange(dtype);
  const unfit = values.find((value) => !Number.isSafeInteger(value) || value < min || value > max);
  if (unfit !== undefined) {
    throw new DataError(`the value ${unfit} is not one that ${dtype} holds. To round and clip, quantize with a scale.`);
  }
}

export function castTo(input: Tensor, dtype: DType): Tensor {
  if (input.dtype === dtype) return input;
  const { shape, axes } = input;
  const values = toNumbers(input.data, input.dtype);
  const quick = dtype === 'float32' && values instanceof Float64Array && isResident(values) && narrowed(values);
  if (quick) return { dtype, shape, axes, data: quick };
  if (!isFloat(dtype)) checkIntegers(values, dtype);
  const data = fromNumbers(values, dtype);
  if (isFloat(dtype) && hasNonFinite(bytesOf(data), dtype)) checkFloats(values, dtype);
  return { dtype, shape, axes, data };
}

export const cast = defineBuiltIn({
  name: 'cast',
  summary: 'Changes the type. Floats round to nearest; overflow, or a fraction in an integer type, is an error.',
  role: 'cast',
  example: { options: { dtype: 'float32' } },
  options: z.strictObject({ dtype: z.enum(dtypes).describe("numpy's name for the type.") }),
  describe: (input, { dtype }) => ({ ...input, dtype }),
  provide: ({ dtype, aipp }) => (dtype && !aipp ? { dtype } : undefined),
  apply: (input, { dtype }) => castTo(input, dtype),
  pointwise: () => true,
});
