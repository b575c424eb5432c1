// How metrics are written for people. JSON and --min use their keys.
import { figure, percent } from '../wording.js';

const TITLES: Record<string, string> = {
  top1: 'top-1',
  top5: 'top-5',
  macroF1: 'macro F1',
  f1: 'F1',
  auc: 'AUC',
  map: 'mAP',
  map50: 'mAP at IoU 0.5',
  map75: 'mAP at IoU 0.75',
  mapSmall: 'mAP of small objects',
  miou: 'mIoU',
  pixelAccuracy: 'pixel accuracy',
  mae: 'MAE',
  rmse: 'RMSE',
  r2: 'R²',
};

export const metricTitle = (metric: string): string => TITLES[metric] ?? metric;

/** A share is written as a percentage with this many decimals. */
export const metricFigure = (metric: string, value: number, decimals = 2): string =>
  /(mae|rmse|r2)$/.test(metric) ? figure(Number(value.toPrecision(4))) : percent(value, decimals);
