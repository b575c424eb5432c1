// Opens whatever --labels names.
import { DataError, suggest, UsageError } from '../errors.js';
import { filesBelow, isHidden } from '../formats/folder.js';
import { statGiven } from '../formats/text.js';
import { some } from '../wording.js';
import type { LabelOptions, LabelSet, Subject } from './format.js';
import { labelFormats } from './formats/index.js';
import { NameIndex } from './name-index.js';
import type { Truth } from './truth.js';

export const LABEL_KEYWORDS = ['folders', 'imagenet', 'none'];

/** The kind of truth that each task is scored against. */
const KIND_OF_TASK = new Map<string, Truth['kind']>([
  ['classification', 'class'],
  ['regression', 'values'],
  ['detection', 'boxes'],
  ['segmentation', 'mask'],
  ['picks', 'events'],
]);

export function checkTask(task: string | undefined): void {
  if (task !== undefined && !KIND_OF_TASK.has(task))
    throw new UsageError(`unknown --task "${task}". ${suggest(task, [...KIND_OF_TASK.keys()])}`);
}

/** `all` are the sources before any selection, which decide the classes and help to read the names. */
export function readLabels(
  path: string,
  { classes, labelColumn, task }: LabelOptions,
  all: readonly Subject[],
): LabelSet {
  checkTask(task);
  const isFolder = !LABEL_KEYWORDS.includes(path) && statGiven(path, 'the label source').isDirectory();
  const contents = isFolder ? [...filesBelow(path)].filter((name) => !isHidden(name)).sort() : undefined;
  const known = new NameIndex(all);
  const request = { path, contents, all, classes, labelColumn, task, isKnown: (name: string) => known.has(name) };
  for (const format of labelFormats) {
    const set = format.read(request);
    if (!set) continue;
    const [suited] = [...KIND_OF_TASK].find(([, kind]) => kind === set.kind) ?? [];
    // Windows that are cut at events have the events' names as classes.
    if (task && suited !== task && !(set.kind === 'events' && task === 'classification'))
      throw new DataError(`${path} is ${format.name}, for ${suited}, and --task is ${task}.`);
    return set;
  }
  throw new DataError([
    `the folder ${path} holds no labels in a known format: it has ${contents?.length ? some(contents) : 'no files'}.`,
    "A folder of labels holds masks, YOLO's text files or VOC's XML. For one folder per class, give --labels folders.",
  ]);
}
