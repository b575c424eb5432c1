import { allocate } from './dtype.js';
import { elementCount, lengthOf, type Tensor, UNIT_AXIS } from './tensor.js';

/** Puts the axes in another order. Axes of length 1 may be added or left out. */
export function transpose(tensor: Tensor, axes: readonly string[]): Tensor {
  if (axes.length === tensor.axes.length && axes.every((axis, i) => axis === tensor.axes[i])) return tensor;
  const shape = axes.map((axis) => (axis === UNIT_AXIS ? 1 : lengthOf(tensor, axis)));
  const moves = axes
    .map((axis, i) => ({ length: shape[i]!, stride: elementCount(tensor.shape.slice(tensor.axes.indexOf(axis) + 1)) }))
    .filter(({ length }) => length !== 1);
  if (moves.every(({ stride }, i) => i === 0 || stride < moves[i - 1]!.stride))
    return { dtype: tensor.dtype, shape, axes, data: tensor.data };

  const source = tensor.data;
  const data = allocate(tensor.dtype, source.length);
  let to = 0;
  const copy = (depth: number, from: number): void => {
    const { length, stride } = moves[depth]!;
    if (depth === moves.length - 1) for (let i = 0; i < length; i++) data[to++] = source[from + i * stride]!;
    else for (let i = 0; i < length; i++) copy(depth + 1, from + i * stride);
  };
  copy(0, 0);
  return { dtype: tensor.dtype, shape, axes, data };
}
