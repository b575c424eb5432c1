import { classification } from './classification/classification.js';
import { regression } from './regression.js';
import type { Task } from './task.js';

/** Unless a task is named, the first that suits the outputs and the labels is chosen. */
export const tasks: readonly Task[] = [classification, regression];
