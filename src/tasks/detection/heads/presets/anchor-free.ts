// The families that need no anchors, cut before their decoding or with their boxes and scores apart.
import { range } from '../../../../lists.js';
import { isProbability, type Outputs } from '../../../outputs.js';
import { type HeadDescription, holds } from '../description.js';
import { type HeadHints, type Preset, type Proposal, ULTRALYTICS_RULES } from '../head.js';
import { blocksOf, everyValue, read } from '../layout.js';
import { arrangements, gridSheets, rowsOn, tableSheets, withActivations } from '../sheets.js';

type BoxChoices = Pick<HeadDescription, 'box' | 'bins' | 'offset' | 'units'>;

/** Every way to read the grids with one of these codings. */
function onGrids(
  outputs: Outputs,
  hints: HeadHints,
  codings: readonly BoxChoices[],
  objectness = [false],
): HeadDescription[] {
  const sheets = gridSheets(outputs, hints).filter(({ perCell }) => (perCell?.[0] ?? 1) <= 2);
  return codings.flatMap((coding) =>
    sheets
      .flatMap((sheet) => objectness.flatMap((has) => arrangements(sheet, 4 * (coding.bins ?? 1), has, hints.classes)))
      .flatMap((arrangement) => withActivations({ ...arrangement, ...coding }, outputs, hints)),
  );
}

const hasSeveralGrids = ({ strides = [], perCell }: HeadDescription) => strides.length > 2 && !perCell;
const startsWithBox = ({ outputs }: HeadDescription) => outputs.length > 1 || outputs[0]?.[0] === 'box';
const unusual = (description: HeadDescription): Proposal => ({ description, isUsual: false });

/** A distribution's logits spread widely, which tells them from scores and from decoded boxes. */
function hasBins(head: HeadDescription, outputs: Outputs, { input }: HeadHints): boolean {
  const blocks = blocksOf(head, outputs, input) ?? [];
  const isAll = (test: (value: number) => boolean) => everyValue(head, blocks, 'box', test);
  // YOLOX's rows start with four offsets that spread as widely, and go on with probabilities.
  const lastSide = range(3 * (head.bins ?? 1), 4 * (head.bins ?? 1) - 1);
  const endsInLogits = blocks.some(({ count, fields: { box } }) =>
    range(0, count - 1).some((row) => box && lastSide.some((bin) => !isProbability(read(box, row, bin)))),
  );
  return (
    endsInLogits && !isAll((value) => value > -0.5) && !isAll((value) => value < 1.5) && isAll((value) => value < 64)
  );
}

/** Every side has a likely bin, also where there is no object. The class logits of a YOLOv5 in its place are all low there. */
function hasPeaks(head: HeadDescription, outputs: Outputs, { input }: HeadHints): boolean {
  const [block] = blocksOf(head, outputs, input) ?? [];
  const view = block?.fields.box;
  if (!block || !view) return false;
  const { bins = 1 } = head;
  const rows = range(0, block.count - 1, Math.ceil(block.count / 50));
  const isPeaked = (row: number, side: number) =>
    range(0, bins - 1).some((bin) => read(view, row, side * bins + bin) > 0);
  return rows.filter((row) => range(0, 3).every((side) => isPeaked(row, side))).length > 0.8 * rows.length;
}

export const yolov8Cut: Preset = {
  name: 'yolov8-cut',
  form: '64 box values and the class scores for each cell of its grids',
  rules: { ...ULTRALYTICS_RULES, iou: 0.7 },
  fit: 'letterboxed in the centre',
  propose: (outputs, hints) =>
    onGrids(
      outputs,
      hints,
      [16, 17].map((bins) => ({ box: 'bins', bins, offset: 0.5 })),
    )
      .filter((head) => hasBins(head, outputs, hints))
      .map((head) => ({
        description: head,
        isUsual:
          head.bins === 16 &&
          hasSeveralGrids(head) &&
          startsWithBox(head) &&
          head.extras !== head.classes &&
          hasPeaks(head, outputs, hints),
      })),
};

/** PicoDet has this head too. NanoDet-Plus, which joins its outputs, measures from the cells' corners. */
export const nanodet: Preset = {
  name: 'nanodet',
  form: 'the class scores and 32 box values for each cell of its grids',
  rules: { score: 0.05, iou: 0.6, limit: 100, everyClass: true, clip: true },
  fit: 'letterboxed in the centre',
  input: { fill: 0 },
  propose: (outputs, hints) =>
    onGrids(
      outputs,
      hints,
      [8, 11].map((bins) => ({ box: 'bins', bins, offset: 0.5 })),
    )
      .filter((head) => hasBins(head, outputs, hints))
      .map((head) => ({
        description: startsWithBox(head) ? head : { ...head, offset: 0 },
        isUsual: head.bins === 8 && hasSeveralGrids(head) && !head.sigmoid && !head.extras,
      })),
};

export const yoloxCut: Preset = {
  name: 'yolox-cut',
  form: 'a box, objectness and the class scores for each cell of its grids',
  rules: { score: 0.01, iou: 0.65, limit: 1000 },
  fit: 'letterboxed at the top left',
  propose: (outputs, hints) =>
    onGrids(outputs, hints, [{ box: 'cell' }], [true])
      .filter(({ perCell }) => !perCell)
      .map((head) => ({
        description: head,
        isUsual: hasSeveralGrids(head) && outputs.length >= 9 && head.outputs.length > 2,
      })),
};

/** RTMDet and a cut YOLOv6 have this head too. */
export const fcos: Preset = {
  name: 'fcos',
  form: 'four distances and the class scores for each cell of its grids',
  rules: { score: 0.02, iou: 0.6, limit: 300, everyClass: true, clip: true },
  fit: 'letterboxed at the top left',
  propose(outputs, hints) {
    const codings: BoxChoices[] = [
      { box: 'distances', offset: 0.5 },
      { box: 'distances', offset: 0 },
      { box: 'distances', offset: 0.5, units: 'pixels' },
    ];
    return onGrids(outputs, hints, codings, [false, true])
      .filter((head) => everyValue(head, blocksOf(head, outputs, hints.input) ?? [], 'box', (value) => value > -2))
      .map(unusual);
  },
};

const FACE_RULES = { score: 0.02, iou: 0.3, limit: 300 };

export const scrfd: Preset = {
  name: 'scrfd',
  form: 'a score and four distances, twice for each cell of its grids',
  rules: { ...FACE_RULES, iou: 0.4 },
  fit: 'letterboxed at the top left',
  input: { isCentred: true },
  propose: (outputs, hints) =>
    onGrids(outputs, hints, [{ box: 'distances' }])
      .filter(({ perCell, classes, outputs: parts }) => perCell && classes === 1 && parts.length > 1)
      .map((description) => ({ description, isUsual: true })),
};

/** MediaPipe's detectors of faces and palms. */
export const blazeface: Preset = {
  name: 'blazeface',
  form: 'boxes with landmarks [N, 4 + extras], and logits [N, 1]',
  rules: FACE_RULES,
  fit: 'letterboxed in the centre',
  propose(outputs, { input }) {
    const grids = [
      { strides: [8, 16], perCell: [2, 6] },
      { strides: [16, 32], perCell: [2, 6] },
      { strides: [8, 16, 32], perCell: [2, 2, 6] },
      { strides: [4] },
    ];
    return tableSheets(outputs).flatMap(({ rows, widths }) => {
      const extras = Math.max(...widths) - 4;
      const grid = input && grids.find((each) => rowsOn(each, input) === rows);
      if (!grid || widths.length !== 2 || !widths.includes(1) || extras < 1) return [];
      const description: HeadDescription = {
        outputs: [['box', 'extras'], ['classes']],
        classes: 1,
        extras,
        box: 'shift',
        ...grid,
        offset: 0.5,
        sigmoid: ['classes'],
      };
      return { description, isUsual: true };
    });
  },
};

function decodedApart(outputs: Outputs, hints: HeadHints): HeadDescription[] {
  return tableSheets(outputs)
    .filter(({ widths }) => widths.length > 1)
    .flatMap((sheet) => [false, true].flatMap((has) => arrangements(sheet, 4, has)))
    .flatMap((arrangement) => withActivations({ ...arrangement, box: 'corners' }, outputs, hints));
}

const isOneClassAndBackground = (head: HeadDescription) =>
  head.classes === 2 && head.background && !holds(head, 'objectness');

export const ultraface: Preset = {
  name: 'ultraface',
  form: 'scores [N, 2] with the background first, and decoded boxes [N, 4]',
  rules: FACE_RULES,
  fit: 'stretched',
  propose: (outputs, hints) => decodedApart(outputs, hints).filter(isOneClassAndBackground).map(unusual),
};

/** As YOLO-NAS, DAMO-YOLO and PP-YOLOE give them. */
export const boxesAndScores: Preset = {
  name: 'boxes-and-scores',
  form: 'decoded boxes [N, 4] and scores [N, classes]',
  rules: { ...ULTRALYTICS_RULES, iou: 0.7 },
  fit: 'stretched',
  propose: (outputs, hints) =>
    decodedApart(outputs, hints)
      .filter((head) => !isOneClassAndBackground(head))
      .map(unusual),
};
