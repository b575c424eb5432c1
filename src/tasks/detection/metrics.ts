import { columns } from '../figures.js';
import { type Metric, shareMetric, type Task } from '../task.js';
import type { CocoEvaluation } from './coco.js';

/** A size with no objects gives -1. */
const cocoMetric = (name: string, title: string): Metric => ({
  ...shareMetric(name, title),
  tells: (value) => value >= 0,
});
const bySize = (name: string, title: string) =>
  ['Small', 'Medium', 'Large'].map((size) => cocoMetric(name + size, `${title} of ${size.toLowerCase()} objects`));

export const detectionMetrics: Task['metrics'] = [
  cocoMetric('map', 'mAP'),
  cocoMetric('map50', 'mAP at IoU 0.5'),
  cocoMetric('map75', 'mAP at IoU 0.75'),
  ...bySize('map', 'mAP'),
  ...[1, 10, 100].map((most) => cocoMetric(`ar${most}`, `recall with ${most} per picture`)),
  ...bySize('ar', 'recall'),
];

export function metricLines(
  metrics: ReturnType<CocoEvaluation<never>['finish']>['metrics'],
  overlap = 'IoU',
): string[] {
  const cells = (...values: number[]) => values.map((value) => (value < 0 ? '-' : value.toFixed(4)));
  const { map, map50, map75, mapSmall, mapMedium, mapLarge, ar100, arSmall, arMedium, arLarge } = metrics;
  return columns([
    ['', 'all', 'small', 'medium', 'large', `${overlap} 0.5`, `${overlap} 0.75`],
    ['mAP', ...cells(map, mapSmall, mapMedium, mapLarge, map50, map75)],
    ['recall', ...cells(ar100, arSmall, arMedium, arLarge)],
  ]);
}
