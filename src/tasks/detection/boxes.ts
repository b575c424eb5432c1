export type Box = readonly [x: number, y: number, width: number, height: number];

/** A box with its score, and the class index that the model gave it. */
export interface ScoredBox {
  box: Box;
  score: number;
  index: number;
  /** Its place among the head's candidates. */
  row: number;
}

/** What a candidate has beside its box and its score. */
export interface RowDetails {
  /** Such as mask weights or keypoints, as the model gives them. */
  extras: readonly number[];
  /** On a grid: the candidate's cell, and which of the head's anchors it has. */
  cell?: { column: number; line: number; stride: number; anchor: number };
}

/** A box in the source picture's pixels. `label` is absent where the labels lack its class. */
export interface Detection extends ScoredBox, RowDetails {
  label?: number;
}

export const fromCorners = (x1: number, y1: number, x2: number, y2: number): Box => [x1, y1, x2 - x1, y2 - y1];

export const fromCentre = (x: number, y: number, width: number, height: number): Box => [
  x - width / 2,
  y - height / 2,
  width,
  height,
];

export const areaOf = (box: Box): number => box[2] * box[3];

/** Intersection over union, as pycocotools computes it. Against a crowd it is over the area of `a` alone. */
export function overlap(a: Box, b: Box, crowd = false): number {
  const width = Math.min(a[0] + a[2], b[0] + b[2]) - Math.max(a[0], b[0]);
  const height = Math.min(a[1] + a[3], b[1] + b[3]) - Math.max(a[1], b[1]);
  if (!(width > 0 && height > 0)) return 0;
  const common = width * height;
  return common / (crowd ? areaOf(a) : areaOf(a) + areaOf(b) - common);
}

export function clipped([x, y, width, height]: Box, size: { width: number; height: number }): Box {
  const within = (value: number, end: number) => Math.min(Math.max(value, 0), end);
  return fromCorners(
    within(x, size.width),
    within(y, size.height),
    within(x + width, size.width),
    within(y + height, size.height),
  );
}

export const byScore = (a: { score: number }, b: { score: number }): number => b.score - a.score;

/** Ultralytics suppresses among this many, which also bounds the time that a wrong threshold can cost. */
export const MOST_CANDIDATES = 30_000;

/** Greedy non-maximum suppression. Without `iou` it only keeps the best `limit`. */
export function suppress(
  candidates: ScoredBox[],
  { iou, limit, acrossClasses }: { iou?: number; limit?: number; acrossClasses?: boolean },
): ScoredBox[] {
  const sorted = candidates.sort(byScore);
  if (iou === undefined) return sorted.slice(0, limit);
  const kept: ScoredBox[] = [];
  const byClass = new Map<number, Box[]>();
  for (const candidate of sorted.slice(0, MOST_CANDIDATES)) {
    const key = acrossClasses ? 0 : candidate.index;
    const rivals = byClass.get(key) ?? [];
    if (rivals.some((rival) => overlap(candidate.box, rival) > iou)) continue;
    rivals.push(candidate.box);
    byClass.set(key, rivals);
    if (kept.push(candidate) === limit) break;
  }
  return kept;
}

/** Pairs each of `first`, in order, with the free box of `second` that it overlaps most, by at least a half. */
export function pairUp<A extends { box: Box }, B extends { box: Box }>(
  first: readonly A[],
  second: readonly B[],
  mayPair: (a: A, b: B) => boolean = () => true,
): Map<A, B> {
  const pairs = new Map<A, B>();
  const free = new Set(second);
  for (const a of first) {
    let best: { b: B; iou: number } | undefined;
    for (const b of free) {
      const iou = mayPair(a, b) ? overlap(a.box, b.box) : 0;
      if (iou >= 0.5 && iou > (best?.iou ?? 0)) best = { b, iou };
    }
    if (best && free.delete(best.b)) pairs.set(a, best.b);
  }
  return pairs;
}
