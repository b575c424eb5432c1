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
export const composed = (first: PointMap, second: PointMap): PointMap => [
  first[0] * second[0],
  // Adding 0 turns -0 into 0.
  first[1] * second[0] + second[1] + 0,
  first[2] * second[2],
  first[3] * second[2] + second[3] + 0,
];

/** Carries edges from a stage's input to its output, and narrows them to `picture`. */
export function edgesAfter(edges: Edges, map: PointMap, picture?: Region): Edges {
  if (edges === NO_EDGES && !picture) return edges;
  const [scaleX, offsetX, scaleY, offsetY] = map;
  const x1 = (edges.left - offsetX) / scaleX;
  const x2 = (edges.right - offsetX) / scaleX;
  const y1 = (edges.top - offsetY) / scaleY;
  const y2 = (edges.bottom - offsetY) / scaleY;
  const moved = { left: Math.min(x1, x2), top: Math.min(y1, y2), right: Math.max(x1, x2), bottom: Math.max(y1, y2) };
  if (!picture) return moved;
  return {
    left: Math.max(moved.left, picture.left),
    top: Math.max(moved.top, picture.top),
    right: Math.min(moved.right, picture.left + picture.width),
    bottom: Math.min(moved.bottom, picture.top + picture.height),
  };
}
