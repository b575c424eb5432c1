// COCO's twelve figures, as pycocotools' COCOeval computes them for boxes.

import type { TrueBox } from '../../labels/truth.js';
import { mean } from '../../lists.js';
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

/** A detection's result in one range of areas. The low bits say "right" for each threshold, and the high bits "ignored". */
type Verdict = number;
const isRight = (verdict: Verdict, threshold: number) => (verdict >> threshold) & 1;
const isIgnored = (verdict: Verdict, threshold: number) => (verdict >> (THRESHOLDS.length + threshold)) & 1;

/** All that is kept of a category's detections, as parallel lists. */
class Category {
  readonly scores: number[] = [];
  readonly pictures: number[] = [];
  /** Each detection's place among those of its picture. */
  readonly ranks: number[] = [];
  readonly areas = AREAS.map((range) => ({ range, objects: 0, verdicts: [] as Verdict[] }));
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
  for (const [t, threshold] of THRESHOLDS.entries()) {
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
function averagePrecision(verdicts: Iterable<Verdict>, threshold: number, objects: number): number {
  // Precision peaks only at a right detection, so the others need no entry.
  const precisions: number[] = [];
  let counted = 0;
  for (const verdict of verdicts) {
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
      const ranked = (found.get(label) ?? []).sort(byScore).slice(0, this.measure.most);
      const nears = ranked.map((detection, rank) => {
        const { score } = detection;
        category.scores.push(score);
        category.pictures.push(picture);
        category.ranks.push(rank);
        const overlaps = objects.map((other, object) => ({
          object,
          iou: this.measure.overlap(detection, other),
        }));
        return { score, size: this.measure.areaOf(detection), near: overlaps.filter(({ iou }) => iou >= 0.5) };
      });
      for (const area of category.areas) {
        const isOutside = (size: number) => size < area.range[0] || size > area.range[1];
        const states = objects.map(({ box, area: size = areaOf(box), ignore }) => {
          const ignored = ignore !== undefined || isOutside(size);
          if (!ignored) area.objects++;
          return { crowd: ignore === 'crowd', ignored, taken: 0 };
        });
        for (const { score, size, near } of nears) {
          const verdict = judge(near, states, isOutside(size));
          area.verdicts.push(verdict);
          if (area === category.areas[0]) own.push({ score, verdict });
        }
      }
    }
    return () => {
      const objects = truth.filter(({ ignore }) => !ignore).length;
      const verdicts = own.sort(byScore).map(({ verdict }) => verdict);
      return objects > 0 ? mean(THRESHOLDS.map((_, t) => averagePrecision(verdicts, t, objects))) : undefined;
    };
  }

  /** For each range of areas, the figures of the categories that have an object in it. */
  #curves() {
    const compareIds = (a: number, b: number) => {
      const first = this.#ids[a] ?? 0;
      const second = this.#ids[b] ?? 0;
      return first < second ? -1 : Number(first > second);
    };
    return [...this.#categories].flatMap(([label, { scores, pictures, ranks, areas }]) => {
      const order = [...scores.keys()].sort(
        (a, b) => valueAt(scores, b) - valueAt(scores, a) || compareIds(valueAt(pictures, a), valueAt(pictures, b)),
      );
      return areas.flatMap(({ objects, verdicts }, area) => {
        if (objects === 0) return [];
        const sorted = order.map((i) => valueAt(verdicts, i));
        const recall = (most: number) => {
          const right = verdicts.filter((verdict, i) => verdict & EVERY_THRESHOLD && valueAt(ranks, i) < most);
          return mean(THRESHOLDS.map((_, t) => right.filter((verdict) => isRight(verdict, t)).length / objects));
        };
        return [
          { label, area, objects, precisions: THRESHOLDS.map((_, t) => averagePrecision(sorted, t, objects)), recall },
        ];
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
    const ar = ({ recall }: Curve) => recall(this.measure.most);
    return {
      metrics: {
        map: over(0, ap),
        map50: over(0, ({ precisions }) => valueAt(precisions, 0)),
        map75: over(0, ({ precisions }) => valueAt(precisions, 5)),
        mapSmall: over(1, ap),
        mapMedium: over(2, ap),
        mapLarge: over(3, ap),
        ar1: over(0, ({ recall }) => recall(1)),
        ar10: over(0, ({ recall }) => recall(10)),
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
