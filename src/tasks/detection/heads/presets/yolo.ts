// The YOLO exports that give one table, with a score for every class of every candidate.
import { isProbability, type Outputs } from '../../../outputs.js';
import type { Field, HeadDescription } from '../description.js';
import { type HeadHints, type Preset, type Proposal, ULTRALYTICS_RULES } from '../head.js';
import { isTable, type Rows, tableIn } from '../rows.js';
import { gridsWithRows } from '../sheets.js';
import { isDetectionOutput, isEndToEnd, isYolov7 } from './listed.js';

/** YOLOX's undecoded centres are offsets of a few cells, where decoded ones are pixels. */
const MOST_OFFSET = 16;
const MASK_WEIGHTS = 32;

/** The numbers of classes that the scores from column `first` on could have, the likeliest first. The rest is extras. */
function classCounts(rows: Rows, first: number, outputs: Outputs, { classes, isStated }: HeadHints): number[] {
  const room = rows.width - first;
  const hasPrototypes = outputs.some(({ shape }) => shape.length === 3 && [shape[0], shape[2]].includes(MASK_WEIGHTS));
  // One further value is the angle of a turned box, which must not be scored as an upright one.
  const known = classes !== undefined && room > classes + 1 ? [classes] : [];
  if (isStated && known.length > 0) return known;
  return hasPrototypes && room > MASK_WEIGHTS ? [room - MASK_WEIGHTS] : [room, ...known];
}

function decoded(rows: Rows, before: Field[], outputs: Outputs, hints: HeadHints, isUsual: () => boolean): Proposal[] {
  const first = before.length + 3;
  return classCounts(rows, first, outputs, hints).map((classes, rank) => {
    const extras = rows.width - first - classes;
    const description: HeadDescription =
      extras > 0
        ? { outputs: [[...before, 'classes', 'extras']], classes, extras, box: 'centre' }
        : { outputs: [[...before, 'classes']], classes, box: 'centre' };
    // Any table of probabilities has this form, so something more must point to boxes.
    const hasBoxes = () =>
      classes === hints.classes ||
      !rows.every(0, 4, isProbability) ||
      (outputs.filter(isTable).length === 1 && gridsWithRows(rows.count, hints.input).length > 0);
    return {
      description,
      isUsual: rank === 0 && rows.every(4, first + classes, isProbability) && hasBoxes() && isUsual(),
    };
  });
}

const isFinished = (rows: Rows) => isEndToEnd(rows) || isDetectionOutput(rows) || isYolov7(rows);
const hasOffsets = (rows: Rows) => rows.every(0, 4, (value) => !(value >= MOST_OFFSET));

/** The strides of YOLOX's grids, where they have a cell for each row. */
const stridesOf = (rows: Rows, { input }: HeadHints) =>
  gridsWithRows(rows.count, input).find(({ strides, perCell }) => !perCell && strides[0] === 8 && strides.length > 2)
    ?.strides;

export const yolov5: Preset = {
  name: 'yolov5',
  form: '[N, 5 + classes]',
  rules: { ...ULTRALYTICS_RULES, iou: 0.6 },
  fit: 'letterboxed in the centre',
  propose(outputs, hints) {
    const rows = tableIn(outputs, (width) => width > 5);
    if (!rows) return [];
    const isRowPerCell = gridsWithRows(rows.count, hints.input).some(
      ({ strides, perCell }) => !perCell && strides.length > 1,
    );
    // Several other heads can have this shape, and each of them has a surer sign.
    const isOther = () => rows.width - 4 === hints.classes || (hasOffsets(rows) && isRowPerCell) || isFinished(rows);
    const proposals = decoded(rows, ['box', 'objectness'], outputs, hints, () => !isOther());
    // YOLOv5-face has its landmarks before its one class.
    const face: HeadDescription = {
      outputs: [['box', 'objectness', 'extras', 'classes']],
      classes: 1,
      extras: 10,
      box: 'centre',
    };
    return rows.width === 16 ? [...proposals, { description: face, isUsual: false }] : proposals;
  },
};

export const yolov8: Preset = {
  name: 'yolov8',
  form: '[4 + classes, N]',
  rules: { ...ULTRALYTICS_RULES, iou: 0.7 },
  fit: 'letterboxed in the centre',
  propose(outputs, hints) {
    const stored = tableIn(outputs, () => true);
    if (!stored) return [];
    // Some converters transpose it. Only the number of classes tells that from YOLOv5's layout.
    const isTurned = stored.width - 4 === hints.classes && stored.count - 4 !== hints.classes;
    function along(channels: 'first' | 'last', rows: Rows, isUsual: boolean): Proposal[] {
      if (rows.width <= 4) return [];
      const proposals = decoded(rows, ['box'], outputs, hints, () => isUsual && !(isTurned && isFinished(rows)));
      return proposals.map((each) => ({ ...each, description: { ...each.description, channels } }));
    }
    if (isTurned) return along('last', stored, true);
    return [...along('first', stored.transposed, true), ...along('last', stored, false)];
  },
};

export const yolox: Preset = {
  name: 'yolox',
  form: '[N, 5 + classes], a row for each cell of its grids',
  rules: { score: 0.01, iou: 0.65 },
  fit: 'letterboxed at the top left',
  propose(outputs, hints) {
    const rows = tableIn(outputs, (width) => width > 5);
    if (!rows) return [];
    const strides = stridesOf(rows, hints);
    const isUndecoded = hasOffsets(rows);
    if (isUndecoded && !strides) return [];
    // A model exported with --decode_in_inference gives pixels already.
    const box: Partial<HeadDescription> = isUndecoded ? { box: 'cell', strides } : { units: 'pixels' };
    return decoded(rows, ['box', 'objectness'], outputs, hints, () => isUndecoded).map((each) => ({
      ...each,
      description: { ...each.description, ...box },
    }));
  },
};
