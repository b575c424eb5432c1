import { anomaly } from './anomaly.js';
import { classification } from './classification/classification.js';
import { detection } from './detection/detection.js';
import { embedding } from './embedding/embedding.js';
import { instances } from './instances/instances.js';
import { keypoints } from './keypoints/keypoints.js';
import { multiLabel } from './multi-label/multi-label.js';
import { picks } from './picks/picks.js';
import { regression } from './regression.js';
import { restoration } from './restoration/restoration.js';
import { segmentation } from './segmentation/segmentation.js';
import type { Task } from './task.js';
import { text } from './text/text.js';

/** Unless a task is named, the first that suits the outputs and the labels is chosen. */
export const tasks: readonly Task[] = [
  anomaly,
  text,
  picks,
  segmentation,
  detection,
  instances,
  keypoints,
  classification,
  regression,
  multiLabel,
  embedding,
  restoration,
];

/** For the library's types: each task's name, with the metrics that it always gives where there are labels. */
interface MainMetrics {
  anomaly: 'auc';
  classification: 'top1' | 'macroF1';
  detection: 'map' | 'map50';
  embedding: 'recall1' | 'eer';
  instances: 'map' | 'map50' | 'box.map';
  keypoints: 'map' | 'map50';
  'multi-label': 'map' | 'macroF1';
  restoration: 'psnr';
  text: 'cer' | 'wer';
  picks: 'f1' | 'precision' | 'recall';
  regression: 'r2' | 'mae' | 'rmse';
  segmentation: 'miou' | 'pixelAccuracy';
}

export type TaskName = keyof MainMetrics;

/** A result whose `metrics` are known once its `task` has been tested. */
export type ByTask<Result> = Result &
  (
    | { [Name in TaskName]: { task: Name; metrics: Record<MainMetrics[Name], number> } }[TaskName]
    | { task?: null | undefined }
  );
