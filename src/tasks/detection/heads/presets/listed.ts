// The families that give one table of finished detections.
import { isProbability, type Outputs } from '../../../outputs.js';
import type { Field, HeadDescription } from '../description.js';
import type { Preset, Proposal } from '../head.js';
import { Rows, tableIn } from '../rows.js';

export const listed = (outputs: Field[][], choices: Partial<HeadDescription> = {}): HeadDescription => ({
  outputs,
  box: 'corners',
  ...choices,
  suppressed: true,
});

/** A lone row has lost its first axis, which was taken for the batch. */
function rowsIn(outputs: Outputs, width: number): Rows | undefined {
  const [only] = outputs;
  const isLoneRow = only?.kind === 'real' && outputs.length === 1 && only.shape.join() === String(width);
  return isLoneRow ? Rows.of(only) : tableIn(outputs, (each) => each === width);
}

/** Whether the sure rows have two corners from column `box` on, and all have a score and a whole class. */
function isListed(rows: Rows, at: { box: number; score: number; class: number }): boolean {
  function hasCorners(row: number): boolean {
    const [x1, y1, x2, y2] = rows.four(row, at.box);
    return x2 >= x1 && y2 >= y1;
  }
  return (
    rows.every(at.score, at.score + 1, isProbability) &&
    rows.every(at.class, at.class + 1, Number.isInteger) &&
    rows.indices.every((row) => rows.at(row, at.score) < 0.05 || hasCorners(row))
  );
}

/** YOLOv5's rows for one class have a centre and a size instead. */
export const isEndToEnd = (rows: Rows): boolean => rows.width === 6 && isListed(rows, { box: 0, score: 4, class: 5 });

export const endToEnd: Preset = {
  name: 'end-to-end',
  form: '[N, 6]',
  rules: { score: 0.001, limit: 300, clip: true },
  fit: 'letterboxed in the centre',
  propose(outputs) {
    const rows = tableIn(outputs, (width) => width === 6);
    if (rows) return [{ description: listed([['box', 'score', 'class']]), isUsual: isEndToEnd(rows) }];
    // A segmentation or pose export has its extras after the class.
    const wide = tableIn(outputs, (width) => width > 7);
    if (!wide || !isListed(wide, { box: 0, score: 4, class: 5 })) return [];
    return [{ description: listed([['box', 'score', 'class', 'extras']], { extras: wide.width - 6 }), isUsual: false }];
  },
};

/** Ultralytics' export. Earlier versions give every class's score. */
export const rtDetr: Preset = {
  name: 'rt-detr',
  form: '[N, 6] or [N, 4 + classes], with a centre and a size as fractions',
  rules: { score: 0.001, limit: 300 },
  fit: 'stretched',
  propose(outputs, { classes }): Proposal[] {
    const rows = tableIn(outputs, (width) => width === 6 || width - 4 === classes);
    if (!rows?.every(0, 4, isProbability)) return [];
    const box = { box: 'centre', units: 'fractions' } as const;
    const description =
      rows.width === 6 && rows.every(5, 6, Number.isInteger)
        ? listed([['box', 'score', 'class']], box)
        : listed([['box', 'classes']], { ...box, classes: rows.width - 4 });
    return [{ description, isUsual: false }];
  },
};

export const paddle: Preset = {
  name: 'paddle',
  form: '[N, 6], with the class and the score first',
  rules: { score: 0 },
  fit: 'stretched',
  propose(outputs) {
    const rows = rowsIn(outputs, 6);
    if (!rows || !isListed(rows, { class: 0, score: 1, box: 2 })) return [];
    const isUsual = rows.count > 1 && !isEndToEnd(rows);
    return [{ description: listed([['class', 'score', 'box']]), isUsual }];
  },
};

function rowsBeforeEnd(rows: Rows): number[] {
  const end = rows.indices.findIndex((row) => rows.at(row, 0) < 0);
  return rows.indices.slice(0, end < 0 ? undefined : end);
}

export const isDetectionOutput = (rows: Rows): boolean =>
  rows.width === 7 &&
  rows.count > 0 &&
  rowsBeforeEnd(rows).every(
    (row) => Number.isInteger(rows.at(row, 0)) && Number.isInteger(rows.at(row, 1)) && isProbability(rows.at(row, 2)),
  );

export const detectionOutput: Preset = {
  name: 'detection-output',
  form: '[1, N, 7]',
  rules: { score: 0 },
  fit: 'stretched',
  input: { takesBgr: true },
  propose(outputs) {
    const rows = tableIn(outputs, (width) => width === 7);
    if (!rows) return [];
    // Most of these models keep class 0 for background, and then give category ids.
    const givesZero = rowsBeforeEnd(rows).some((row) => rows.at(row, 1) === 0 && rows.at(row, 2) > 0);
    const description = listed([['picture', 'class', 'score', 'box']], givesZero ? {} : { ids: 0 });
    return [{ description, isUsual: isDetectionOutput(rows) }];
  },
};

export const isYolov7 = (rows: Rows): boolean =>
  rows.width === 7 && rows.every(0, 1, (picture) => picture === 0) && isListed(rows, { box: 1, class: 5, score: 6 });

export const yolov7: Preset = {
  name: 'yolov7',
  form: '[N, 7]: the picture, corners, class and score',
  rules: { score: 0 },
  fit: 'letterboxed in the centre',
  propose(outputs) {
    const rows = rowsIn(outputs, 7);
    if (!rows) return [];
    const description = listed([['picture', 'box', 'class', 'score']], { units: 'pixels' });
    return [{ description, isUsual: isYolov7(rows) && !isDetectionOutput(rows) }];
  },
};

export const hailo: Preset = {
  name: 'hailo',
  form: '[classes, 5, N]',
  rules: { score: 0 },
  fit: 'letterboxed in the centre',
  propose(outputs) {
    const [output] = outputs;
    const [classes = 0, ...table] = output?.shape ?? [];
    if (!output || outputs.length > 1 || table.length !== 2 || !table.includes(5)) return [];
    const description = listed([['box', 'score']], { classes, byClass: true, yFirst: true, units: 'fractions' });
    return [{ description, isUsual: output.values.every((value: number) => Math.abs(value - 0.5) < 1) }];
  },
};
