import { allocate } from './dtype.js';
import { elementCount, lengthOf, type Tensor, UNIT_AXIS } from './tensor.js';

/** Puts the axes in another order. Axes of length 1 may be added or left out. */
export function transpose(tensor: Tensor, axes: readonly string[]): Tensor {
  if (axes.length === tensor.axes.length && axes.every((axis, i) => axis === tensor.axes[i])) return tensor;
  const shape = axes.map((axis) => (axis === UNIT_AXIS ? 1 : lengthOf(tensor, axis)));
  const moves = axes
    .filter((_, i) => shape[i] !== 1)
    .map((axis) => ({
      length: lengthOf(tensor, axis),
      stride: elementCount(tensor.shape.slice(tensor.axes.indexOf(axis) + 1)),
    }));
  const inOrder = moves.every(({ stride }, i) => moves.slice(0, i).every((earlier) => earlier.stride > stride));
  const [inner, ...outer] = moves.toReversed();
  if (inOrder || !inner) return { dtype: tensor.dtype, shape, axes, data: tensor.data };

  const source = tensor.data;
  const data = allocate(tensor.dtype, source.length);
  let to = 0;
  const copy = (depth: number, from: number): void => {
    const move = outer[depth];
    if (move) for (let i = 0; i < move.length; i++) copy(depth - 1, from + i * move.stride);
    // biome-ignore lint/style/noNonNullAssertion: this loop runs for every value
    else for (let i = 0; i < inner.length; i++) data[to++] = source[from + i * inner.stride]!;
  };
  copy(outer.length - 1, 0);
  return { dtype: tensor.dtype, shape, axes, data };
}
