// Where a picture's points lie after it is cropped, resized or padded. A coordinate is 0 at the left or top edge, so the
// middle of the first pixel is at 0.5.
import type { Region, Size } from '../kernels/raster.js';

/** From one picture to another: `otherX = x * scaleX + offsetX`. A negative scale mirrors. */
export type PointMap = readonly [scaleX: number, offsetX: number, scaleY: number, offsetY: number];

export type Edges = Readonly<Record<'left' | 'top' | 'right' | 'bottom', number>>;

export const UNMOVED: PointMap = [1, 0, 1, 0];
export const NO_EDGES: Edges = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };

/** For an output whose top left corner lies at this point of the input. */
export const shiftedTo = (left: number, top: number): PointMap => [1, left, 1, top];

/** For an output that is the whole input at another size. */
export const scaledFrom = (input: Size, output: Size): PointMap => [
  input.width / output.width,
  0,
  input.height / output.height,
  0,
];

/** The map that applies `first` and then `second`. */
export const composed = ([ax, bx, ay, by]: PointMap, [cx, dx, cy, dy]: PointMap): PointMap => [
  ax * cx,
  // Adding 0 turns -0 into 0.
  bx * cx + dx + 0,
  ay * cy,
  by * cy + dy + 0,
];

/** Carries edges from a stage's input to its output, and narrows them to `picture`. */
export function edgesAfter(edges: Edges, [scaleX, offsetX, scaleY, offsetY]: PointMap, picture?: Region): Edges {
  if (edges === NO_EDGES && !picture) return edges;
  const [x1, x2] = [(edges.left - offsetX) / scaleX, (edges.right - offsetX) / scaleX];
  const [y1, y2] = [(edges.top - offsetY) / scaleY, (edges.bottom - offsetY) / scaleY];
  const moved = { left: Math.min(x1, x2), top: Math.min(y1, y2), right: Math.max(x1, x2), bottom: Math.max(y1, y2) };
  if (!picture) return moved;
  return {
    left: Math.max(moved.left, picture.left),
    top: Math.max(moved.top, picture.top),
    right: Math.min(moved.right, picture.left + picture.width),
    bottom: Math.min(moved.bottom, picture.top + picture.height),
  };
}
