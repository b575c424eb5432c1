// COCO's twelve figures, as pycocotools' COCOeval computes them for boxes.

import type { TrueBox } from '../../labels/truth.js';
import { itemAt, mean } from '../../lists.js';
import { valueAt } from '../outputs.js';
import { areaOf, type Box, byScore, overlap } from './boxes.js';

/** numpy's linspace(0.5, 0.95, 10), whose ninth is not quite 0.9. */
const THRESHOLDS = [0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.8999999999999999, 0.95];
const EVERY_THRESHOLD = (1 << THRESHOLDS.length) - 1;
const RECALL_POINTS = 101;
/** All, small, medium and large. Both ends are included. */
const AREAS = [
  [0, 1e10],
  [0, 32 ** 2],
  [32 ** 2, 96 ** 2],
  [96 ** 2, 1e10],
] as const;

const isOutside = (size: number, range: (typeof AREAS)[number]) => size < range[0] || size > range[1];

/** A detection's result in one range of areas. The low bits say "right" for each threshold, and the high bits "ignored". */
type Verdict = number;
const isRight = (verdict: Verdict, threshold: number) => (verdict >> threshold) & 1;
const isIgnored = (verdict: Verdict, threshold: number) => (verdict >> (THRESHOLDS.length + threshold)) & 1;

/** A detection's picture, its place among that picture's, and its verdict in each range of areas. */
const FIELD = { picture: 0, rank: 1, verdicts: 2, count: 2 + AREAS.length };

/** All that is kept of a category. There may be millions of detections, so each takes only 32 bytes. */
class Category {
  length = 0;
  scores = new Float64Array(16);
  fields = new Int32Array(16 * FIELD.count);
  /** How many count in each range of areas. */
  readonly objects = AREAS.map(() => 0);

  /** Returns where the detection's fields start. */
  add(score: number, picture: number, rank: number): number {
    if (this.length === this.scores.length) {
      const { scores, fields } = this;
      this.scores = new Float64Array(2 * scores.length);
      this.fields = new Int32Array(2 * fields.length);
      this.scores.set(scores);
      this.fields.set(fields);
    }
    const at = this.length * FIELD.count;
    this.scores[this.length++] = score;
    this.fields[at + FIELD.picture] = picture;
    this.fields[at + FIELD.rank] = rank;
    return at;
  }

  /** One field of the detections in `order`. */
  column(field: number, order: Int32Array): Int32Array {
    const column = new Int32Array(order.length);
    for (let i = 0; i < order.length; i++)
      column[i] = this.fields[(order[i] as number) * FIELD.count + field] as number;
    return column;
  }
}

function byLabel<T extends { label?: number }>(items: readonly T[]): Map<number, T[]> {
  const groups = new Map<number, T[]>();
  for (const item of items) {
    if (item.label === undefined) continue;
    const group = groups.get(item.label) ?? [];
    group.push(item);
    groups.set(item.label, group);
  }
  return groups;
}

interface ObjectState {
  crowd: boolean;
  ignored: boolean;
  /** A bit for each threshold at which a detection has taken it. */
  taken: number;
}

/** `near` holds the objects that the detection overlaps by the lowest threshold or more, in the labels' order. */
function judge(
  near: readonly { object: number; iou: number }[],
  states: readonly ObjectState[],
  outside: boolean,
): Verdict {
  if (near.length === 0) return outside ? EVERY_THRESHOLD << THRESHOLDS.length : 0;
  let verdict = 0;
  for (let t = 0; t < THRESHOLDS.length; t++) {
    const threshold = THRESHOLDS[t] as number;
    let best: ObjectState | undefined;
    let bestIou = 0;
    for (const { object, iou } of near) {
      const state = states[object];
      if (!state || iou < threshold || (isRight(state.taken, t) && !state.crowd)) continue;
      // An ignored object is taken only where no other will do. Of equals, the later wins.
      const isBetter = !best || (best.ignored === state.ignored ? iou >= bestIou : best.ignored);
      if (!isBetter) continue;
      best = state;
      bestIou = iou;
    }
    if (best) best.taken |= 1 << t;
    if (best ? best.ignored : outside) verdict |= 1 << (THRESHOLDS.length + t);
    else if (best) verdict |= 1 << t;
  }
  return verdict;
}

/** The mean of the interpolated precision at the recall points. `verdicts` are in the order of falling score. */
function averagePrecision(verdicts: Int32Array, threshold: number, objects: number): number {
  // Precision peaks only at a right detection, so the others need no entry.
  const precisions: number[] = [];
  let counted = 0;
  for (let i = 0; i < verdicts.length; i++) {
    const verdict = verdicts[i] as Verdict;
    if (isIgnored(verdict, threshold)) continue;
    counted++;
    if (isRight(verdict, threshold)) precisions.push((precisions.length + 1) / (counted + Number.EPSILON));
  }
  for (let i = precisions.length - 2; i >= 0; i--)
    precisions[i] = Math.max(valueAt(precisions, i), valueAt(precisions, i + 1));
  let total = 0;
  let found = 1;
  for (let point = 0; point < RECALL_POINTS; point++) {
    while (found / objects < point * 0.01) found++;
    if (found <= precisions.length) total += valueAt(precisions, found - 1);
  }
  return total / RECALL_POINTS;
}

/** The mean over the thresholds, with at most so many detections in each picture. */
function recallOf(verdicts: Int32Array, ranks: Int32Array, most: number, objects: number): number {
  const right: Verdict[] = [];
  for (let i = 0; i < verdicts.length; i++)
    if ((verdicts[i] as Verdict) & EVERY_THRESHOLD && (ranks[i] as number) < most) right.push(verdicts[i] as Verdict);
  return mean(THRESHOLDS.map((_, t) => right.reduce((count, verdict) => count + isRight(verdict, t), 0) / objects));
}

/** How a detection is compared with an object. Masks and keypoints have their own. */
export interface CocoMeasure<Found, Actual> {
  /** From 0 to 1. */
  overlap(found: Found, actual: Actual): number;
  /** It decides whether a false detection counts in a range of areas. */
  areaOf(found: Found): number;
  /** How many detections of one class count in a picture. */
  most: number;
}

export const BY_BOXES: CocoMeasure<{ box: Box }, TrueBox> = {
  overlap: ({ box }, actual) => overlap(box, actual.box, actual.ignore === 'crowd'),
  areaOf: ({ box }) => areaOf(box),
  most: 100,
};

export class CocoEvaluation<Found extends { score: number; label?: number }, Actual extends TrueBox = TrueBox> {
  readonly #categories = new Map<number, Category>();
  readonly #ids: (number | string)[] = [];

  constructor(private readonly measure: CocoMeasure<Found, Actual>) {}

  /** Returns a function that gives this picture's own average precision, with all its classes ranked together. */
  add(id: number | string, detections: readonly Found[], truth: readonly Actual[]): () => number | undefined {
    const picture = this.#ids.push(id) - 1;
    const found = byLabel(detections);
    const actual = byLabel(truth);
    const own: { score: number; verdict: Verdict }[] = [];
    for (const label of new Set([...found.keys(), ...actual.keys()])) {
      const category = this.#categories.get(label) ?? new Category();
      this.#categories.set(label, category);
      const objects = actual.get(label) ?? [];
      const states = AREAS.map((range, area) =>
        objects.map(({ box, area: size = areaOf(box), ignore }): ObjectState => {
          const ignored = ignore !== undefined || isOutside(size, range);
          if (!ignored) category.objects[area] = valueAt(category.objects, area) + 1;
          return { crowd: ignore === 'crowd', ignored, taken: 0 };
        }),
      );
      const ranked = (found.get(label) ?? []).sort(byScore);
      for (let rank = 0; rank < ranked.length && rank < this.measure.most; rank++) {
        const detection = ranked[rank] as Found;
        const near = this.#near(detection, objects);
        const size = this.measure.areaOf(detection);
        const at = category.add(detection.score, picture, rank) + FIELD.verdicts;
        for (let area = 0; area < AREAS.length; area++)
          category.fields[at + area] = judge(near, itemAt(states, area), isOutside(size, itemAt(AREAS, area)));
        own.push({ score: detection.score, verdict: valueAt(category.fields, at) });
      }
    }
    return () => {
      const objects = truth.filter(({ ignore }) => !ignore).length;
      const verdicts = Int32Array.from(own.sort(byScore), ({ verdict }) => verdict);
      return objects > 0 ? mean(THRESHOLDS.map((_, t) => averagePrecision(verdicts, t, objects))) : undefined;
    };
  }

  #near(detection: Found, objects: readonly Actual[]): { object: number; iou: number }[] {
    const near = [];
    for (let object = 0; object < objects.length; object++) {
      const iou = this.measure.overlap(detection, objects[object] as Actual);
      if (iou >= 0.5) near.push({ object, iou });
    }
    return near;
  }

  /** For each range of areas, the figures of the categories that have an object in it. */
  #curves() {
    const compareIds = (a: number, b: number) => {
      const first = this.#ids[a] ?? 0;
      const second = this.#ids[b] ?? 0;
      return first < second ? -1 : Number(first > second);
    };
    return [...this.#categories].flatMap(([label, category]) => {
      const { scores, fields } = category;
      const pictureOf = (detection: number) => fields[detection * FIELD.count + FIELD.picture] as number;
      const order = new Int32Array(category.length)
        .map((_, i) => i)
        .sort((a, b) => (scores[b] as number) - (scores[a] as number) || compareIds(pictureOf(a), pictureOf(b)));
      const ranks = category.column(FIELD.rank, order);
      return category.objects.flatMap((objects, area) => {
        if (objects === 0) return [];
        const verdicts = category.column(FIELD.verdicts + area, order);
        const precisions = THRESHOLDS.map((_, t) => averagePrecision(verdicts, t, objects));
        const recall = (most: number) => recallOf(verdicts, ranks, most, objects);
        return [{ label, area, objects, precisions, ar1: recall(1), ar10: recall(10), ar: recall(this.measure.most) }];
      });
    });
  }

  finish() {
    const curves = this.#curves();
    type Curve = (typeof curves)[number];
    // As in pycocotools, a range of areas with no object gives -1.
    const over = (area: number, figure: (curve: Curve) => number) => {
      const values = curves.filter((curve) => curve.area === area).map(figure);
      return values.length > 0 ? mean(values) : -1;
    };
    const ap = ({ precisions }: Curve) => mean(precisions);
    const ar = (curve: Curve) => curve.ar;
    return {
      metrics: {
        map: over(0, ap),
        map50: over(0, ({ precisions }) => valueAt(precisions, 0)),
        map75: over(0, ({ precisions }) => valueAt(precisions, 5)),
        mapSmall: over(1, ap),
        mapMedium: over(2, ap),
        mapLarge: over(3, ap),
        ar1: over(0, ({ ar1 }) => ar1),
        ar10: over(0, ({ ar10 }) => ar10),
        ar100: over(0, ar),
        arSmall: over(1, ar),
        arMedium: over(2, ar),
        arLarge: over(3, ar),
      },
      perClass: curves
        .filter(({ area }) => area === 0)
        .sort((a, b) => a.label - b.label)
        .map((curve) => ({ label: curve.label, count: curve.objects, ap: ap(curve), recall: ar(curve) })),
    };
  }
}
