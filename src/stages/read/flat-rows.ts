// Gives a shape to samples that a file holds as flat rows.
import { DataError, UsageError } from '../../errors.js';
import type { StoredArray } from '../../formats/stored-array.js';
import { elementCount, formatShape, isKnown, longAxes } from '../../tensor/tensor.js';
import { grouped } from '../../wording.js';
import type { OpenedArray } from './formats/format.js';

/** How many values a sample has, if the array is one flat row or a stack of them. */
function rowLengthOf({ array: { shape }, rows }: OpenedArray): number | undefined {
  const long = longAxes(rows ? shape.slice(1) : shape);
  if (long.length === 1) return long[0];
  return shape.length === 2 ? shape[1] : undefined;
}

/** One way in which a model's sample could lie in a flat row. */
export interface RowOrder {
  shape: number[];
  /** Where the lengths alone would not tell the axes apart. */
  axes?: string[];
}

/** For a sample with two or three long axes. The model's own order comes first. */
export function rowOrders(sample: readonly number[]): RowOrder[] {
  const shape = longAxes(sample);
  const [first = 1, second = 1, third] = shape;
  if (third === undefined)
    return [{ shape }, first === second ? { shape, axes: ['width', 'height'] } : { shape: [second, first] }];
  // The channels are the shortest axis, and lie before the others or after them.
  return [{ shape }, { shape: first < third ? [second, third, first] : [third, first, second] }];
}

/** The rows have as many values as the model's sample, in an order that nothing states. The search can try each. */
export class OpenOrderError extends UsageError {
  constructor(readonly orders: readonly RowOrder[]) {
    const options = orders.map(({ shape }) => `--input-shape ${shape}`).join(' or ');
    super(`has flat rows, and does not say in which order their values lie. Give ${options}.`);
  }
}

/**
 * The shape of the model's sample, where the rows are such samples laid flat. A square picture is stored row by row, and
 * a file that `isForModel` as the model takes it. Other rows could be in either order.
 */
export function modelsOwnOrder(
  opened: OpenedArray,
  input: readonly (number | null)[] | undefined,
  isForModel: boolean,
): number[] | undefined {
  const sample = input?.slice(1);
  if (!sample || !isKnown(sample) || rowLengthOf(opened) !== elementCount(sample)) return undefined;
  const shape = longAxes(sample);
  if (shape.length < 2) return undefined;
  if (isForModel || (shape.length === 2 && shape[0] === shape[1])) return shape;
  throw new OpenOrderError(shape.length > 3 ? [{ shape }] : rowOrders(shape));
}

/** Each row as a sample of this shape, with the last axis running fastest. */
export function unflattened(opened: OpenedArray, sampleShape: readonly number[]): OpenedArray {
  const { dtype, shape, slab, flat } = opened.array;
  const isStack = Boolean(opened.rows) || elementCount(shape) !== elementCount(sampleShape);
  const sample = isStack ? shape.slice(1) : shape;
  const fits = longAxes(sample).length <= 1 || longAxes(sample).join() === longAxes(sampleShape).join();
  if (!fits || elementCount(sample) !== elementCount(sampleShape))
    throw new DataError(
      `is ${formatShape(shape)}, and --input-shape ${sampleShape} needs flat rows of ${grouped(elementCount(sampleShape))} values`,
    );
  const [count = 1] = shape;
  const shaped = isStack ? [count, ...sampleShape] : sampleShape;
  const array: StoredArray = {
    dtype,
    shape: shaped,
    slab(axis, from, to, allocator) {
      if (axis !== 0 || (!isStack && to - from !== shaped[0]))
        throw new DataError('is read with --input-shape, so only its first axis can be of samples');
      return isStack ? slab(0, from, to, allocator) : slab(0, 0, count, allocator);
    },
    flat: flat && isStack ? { ...flat, strides: flat.strides.slice(0, 1) } : undefined,
  };
  return { ...opened, array, rows: isStack, axes: undefined, about: undefined };
}
