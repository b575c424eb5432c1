import { classification } from './classification/classification.js';
import { detection } from './detection/detection.js';
import { picks } from './picks/picks.js';
import { regression } from './regression.js';
import { segmentation } from './segmentation/segmentation.js';
import type { Task } from './task.js';

/** Unless a task is named, the first that suits the outputs and the labels is chosen. */
export const tasks: readonly Task[] = [picks, segmentation, detection, classification, regression];
