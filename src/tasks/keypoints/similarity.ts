// Object keypoint similarity, as pycocotools computes it.
import type { TrueBox } from '../../labels/truth.js';
import { areaOf, type Box, fromCorners } from '../detection/boxes.js';
import { valueAt } from '../outputs.js';

/** `mark` is a prediction's confidence. Of a truth it is 0 where the joint was not marked. */
export interface Joint {
  x: number;
  y: number;
  mark: number;
}

/** The nose, and then the left and right eye, ear, shoulder, elbow, wrist, hip, knee and ankle. */
export const COCO_SIGMAS = [
  0.26,
  ...[0.25, 0.35, 0.79, 0.72, 0.62, 1.07, 0.87, 0.89].flatMap((each) => [each, each]),
].map((sigma) => sigma / 10);

/** The share of its box that a body fills, which Ultralytics takes where the labels state no area. */
const FILLED = 0.53;

export const bodyArea = ({ area, box }: TrueBox): number => area ?? FILLED * areaOf(box);

export function jointBounds(joints: readonly Joint[]): Box {
  const xs = joints.map(({ x }) => x);
  const ys = joints.map(({ y }) => y);
  return fromCorners(Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys));
}

/** Where no joint is marked, a distance is that from the box, grown by its own size on every side. */
export function similarity(
  found: readonly Joint[],
  object: TrueBox & { part: Joint[] },
  sigmas: readonly number[],
): number {
  const [left, top, width, height] = object.box;
  const isMarked = object.part.some(({ mark }) => mark > 0);
  const area = bodyArea(object) + Number.EPSILON;
  const beyond = (at: number, start: number, length: number) =>
    Math.max(start - length - at, at - start - 2 * length, 0);
  let total = 0;
  let count = 0;
  for (const [i, { x, y }] of found.entries()) {
    const actual = object.part[i];
    if (isMarked && !(actual && actual.mark > 0)) continue;
    const across = isMarked && actual ? x - actual.x : beyond(x, left, width);
    const down = isMarked && actual ? y - actual.y : beyond(y, top, height);
    total += Math.exp(-(across ** 2 + down ** 2) / (2 * valueAt(sigmas, i)) ** 2 / area / 2);
    count++;
  }
  return total / count;
}
