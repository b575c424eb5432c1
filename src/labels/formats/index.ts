import type { LabelFormat } from '../format.js';
import { array } from './array.js';
import { arrivals } from './arrivals.js';
import { coco } from './coco.js';
import { devkit } from './devkit.js';
import { folders } from './folders.js';
import { imagenetValidation } from './imagenet-validation.js';
import { jsonLines } from './json-lines.js';
import { masks } from './masks.js';
import { table } from './table.js';
import { targets } from './targets.js';
import { transcripts } from './transcripts.js';
import { voc } from './voc.js';
import { wfdb } from './wfdb.js';
import { yolo } from './yolo.js';

/** The first format that knows a path reads it. Any text is a table, and any picture could be a mask, so those come last. */
export const labelFormats: readonly LabelFormat[] = [
  folders,
  imagenetValidation,
  array,
  devkit,
  wfdb,
  jsonLines,
  targets,
  coco,
  transcripts,
  voc,
  yolo,
  arrivals,
  table,
  masks,
];
