// What --task means for the labels. Tasks lie above labels, so the list is here, and their contract suite holds it true.
import { suggest, UsageError } from '../errors.js';
import type { Truth } from './truth.js';

/** The kind of truth that each task is scored against. */
const KIND_OF_TASK = new Map<string, Truth['kind']>([
  ['classification', 'class'],
  ['regression', 'values'],
  ['detection', 'boxes'],
  ['segmentation', 'mask'],
  ['picks', 'events'],
]);

/** Throws for a task that does not exist. */
export function kindWantedBy(task: string | undefined): Truth['kind'] | undefined {
  if (task === undefined) return undefined;
  if (KIND_OF_TASK.has(task)) return KIND_OF_TASK.get(task);
  throw new UsageError(`unknown --task "${task}". ${suggest(task, [...KIND_OF_TASK.keys()])}`);
}

export const taskWanting = (kind: Truth['kind'] | undefined): string | undefined =>
  [...KIND_OF_TASK].find(([, own]) => own === kind)?.[0];
