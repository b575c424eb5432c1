// Opens whatever --labels names.

import { DataError } from '../errors.js';
import { filesBelow, isHidden } from '../formats/folder.js';
import { statGiven } from '../formats/text.js';
import { some } from '../wording.js';
import type { LabelOptions, LabelSet, Subject } from './format.js';
import { labelFormats } from './formats/index.js';
import { NameIndex } from './name-index.js';
import type { ListedLabels } from './spec.js';
import { kindWantedBy, taskWanting } from './wanted.js';

/** `all` are the sources before any selection, which decide the classes and help to read the names. */
export function readLabels(
  { kind, path }: ListedLabels,
  { classes, labelColumn, task }: Omit<LabelOptions, 'labels'>,
  all: readonly Subject[],
): LabelSet {
  const wanted = kindWantedBy(task);
  const isFolder = kind === 'file' && statGiven(path, 'the label source').isDirectory();
  const contents = isFolder ? [...filesBelow(path)].filter((name) => !isHidden(name)).sort() : undefined;
  const known = new NameIndex(all);
  const request = { path, contents, all, classes, labelColumn, wanted, isKnown: (name: string) => known.has(name) };
  for (const format of labelFormats) {
    const set = format.read(request);
    if (!set) continue;
    // Windows that are cut at events have the events' names as classes.
    if (wanted && set.kind !== wanted && !(set.kind === 'events' && wanted === 'class'))
      throw new DataError(`${path} is ${format.name}, for ${taskWanting(set.kind)}, and --task is ${task}.`);
    return set;
  }
  throw new DataError([
    `the folder ${path} holds no labels in a known format: it has ${contents?.length ? some(contents) : 'no files'}.`,
    "A folder of labels holds masks, YOLO's text files or VOC's XML. For one folder per class, give --labels folders. For target pictures, give --task restoration.",
  ]);
}
