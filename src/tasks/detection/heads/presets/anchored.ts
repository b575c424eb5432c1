// The families whose boxes are offsets from anchors. A cut file lacks the anchors, so the published sets are tried.
import { range, sum } from '../../../../lists.js';
import type { Outputs } from '../../../outputs.js';
import type { Size } from '../../../placement.js';
import type { HeadDescription } from '../description.js';
import { type HeadHints, type Preset, type Proposal, ULTRALYTICS_RULES } from '../head.js';
import {
  arrangements,
  type Grids,
  gridSheets,
  gridsWithRows,
  rowsOn,
  tableSheets,
  withActivations,
} from '../sheets.js';

const YOLOV5 = [10, 13, 16, 30, 33, 23, 30, 61, 62, 45, 59, 119, 116, 90, 156, 198, 373, 326];
const YOLOV7 = [12, 16, 19, 36, 40, 28, 36, 75, 76, 55, 72, 146, 142, 110, 192, 243, 459, 401];
const YOLOV5_P6 = [
  19, 27, 44, 40, 38, 94, 96, 68, 86, 152, 180, 137, 140, 301, 303, 264, 238, 542, 436, 615, 739, 380, 925, 792,
];
const TINY = [10, 14, 23, 27, 37, 58, 81, 82, 135, 169, 344, 319];
/** Darknet's tiny configs give the finer grid the second to fourth of their anchors. */
const TINY_MASKED = [23, 27, 37, 58, 81, 82, 81, 82, 135, 169, 344, 319];
const FASTEST_V2 = [12.64, 19.39, 37.88, 51.48, 55.71, 138.31, 126.91, 78.23, 131.57, 214.55, 279.92, 258.87];
/** For COCO, for VOC, and of the tiny model for VOC. They are published in cells of 32 pixels. */
const YOLOV2 = [
  [0.57273, 0.677385, 1.87446, 2.06253, 3.33843, 5.47434, 7.88282, 3.52778, 9.77052, 9.16828],
  [1.3221, 1.73145, 3.19275, 4.00944, 5.05587, 8.09892, 9.47112, 4.84053, 11.2364, 10.0071],
  [1.08, 1.19, 3.42, 4.41, 6.63, 11.38, 9.42, 5.11, 16.62, 10.52],
].map((cells) => cells.map((size) => size * 32));

const anchorsOn = ({ strides = [], perCell }: Partial<Grids>) => (perCell ? sum(perCell) : strides.length);

/** Only the user's anchors can be taken without labels. */
function withAnchors(
  heads: readonly HeadDescription[],
  published: number[][],
  { anchors: given }: HeadHints,
): Proposal[] {
  return (given ? [given] : published).flatMap((anchors) =>
    heads
      .filter((head) => 2 * anchorsOn(head) === anchors.length)
      .map((head) => ({ description: { ...head, anchors }, isUsual: given !== undefined && !head.extras })),
  );
}

function yoloGrids(
  outputs: Outputs,
  hints: HeadHints,
  choices: Pick<HeadDescription, 'box' | 'softmax'>,
): HeadDescription[] {
  return gridSheets(outputs, hints).flatMap((sheet) =>
    arrangements(sheet, 4, true, hints.classes)
      .map((arrangement) => ({ ...arrangement, ...choices }))
      .flatMap((head) => (sheet.isJoined ? [{ ...head, anchorsFirst: true }, head] : head))
      .flatMap((head) => withActivations(head, outputs, hints)),
  );
}

export const yolov5Cut: Preset = {
  name: 'yolov5-cut',
  form: 'anchors × (5 + classes) values for each cell of its grids',
  rules: { ...ULTRALYTICS_RULES, iou: 0.6 },
  fit: 'letterboxed in the centre',
  hasAnchors: true,
  propose: (outputs, hints) =>
    withAnchors(yoloGrids(outputs, hints, { box: 'yolov5' }), [YOLOV5, YOLOV7, YOLOV5_P6, TINY], hints),
};

const DARKNET_RULES = { score: 0.005, iou: 0.45, limit: 300, everyClass: true, clip: true };

export const yolov3: Preset = {
  name: 'yolov3',
  form: yolov5Cut.form,
  rules: DARKNET_RULES,
  fit: 'letterboxed in the centre',
  hasAnchors: true,
  propose: (outputs, hints) =>
    withAnchors(yoloGrids(outputs, hints, { box: 'yolov3' }), [YOLOV5, YOLOV7, TINY, TINY_MASKED], hints),
};

export const yolov2: Preset = {
  name: 'yolov2',
  form: 'anchors × (5 + classes) values for each cell of one grid',
  rules: DARKNET_RULES,
  fit: 'stretched',
  hasAnchors: true,
  propose(outputs, hints) {
    const heads = yoloGrids(outputs, hints, { box: 'yolov3', softmax: true });
    return withAnchors(
      heads.filter(({ strides }) => strides?.length === 1),
      YOLOV2,
      hints,
    );
  },
};

export const fastestV2: Preset = {
  name: 'yolo-fastest-v2',
  form: 'three boxes, three objectness values and the class scores for each cell of two grids',
  rules: { score: 0.01, iou: 0.4, limit: 1000, clip: true },
  fit: 'stretched',
  input: { takesBgr: true },
  hasAnchors: true,
  propose(outputs, hints) {
    const heads = gridSheets(outputs, hints).flatMap(
      ({ strides, perCell, channels, widths: [width = 0, ...others] }) => {
        if (strides?.length !== 2 || perCell || others.length > 0 || width <= 15) return [];
        const row = {
          outputs: [['box', 'objectness', 'classes']],
          classes: width - 15,
        } satisfies Partial<HeadDescription>;
        const grids = { strides, perCell: [3, 3], sharedClasses: true, ...(channels && { channels }) };
        return withActivations({ ...row, box: 'yolov5', ...grids }, outputs, hints);
      },
    );
    return withAnchors(heads, [FASTEST_V2], hints);
  },
};

/** The anchors of each grid, as widths and heights. */
interface Priors extends Pick<HeadDescription, 'yFirst' | 'variances'> {
  strides: number[];
  sizes: number[][];
}

const VARIANCES: [number, number] = [0.1, 0.2];
const shaped = (width: number, height: number, ratio: number) => [width * Math.sqrt(ratio), height / Math.sqrt(ratio)];
const squares = (strides: number[], sides: number[][]): Priors => ({
  strides,
  sizes: sides.map((each) => each.flatMap((side) => [side, side])),
  variances: VARIANCES,
});

/** The SSD generator of TensorFlow's Object Detection API, with its usual config. */
function tensorFlowPriors({ width, height }: Size): Priors {
  const scaleOf = (level: number) => Math.min(0.2 + 0.15 * level, 1);
  const anchor = (scale: number, ratio: number) => shaped(scale * width, scale * height, ratio);
  const sizes = range(0, 5).map((level) => {
    if (level === 0) return [...anchor(0.1, 1), ...anchor(0.2, 2), ...anchor(0.2, 0.5)];
    const own = [1, 2, 0.5, 3, 1 / 3].flatMap((ratio) => anchor(scaleOf(level), ratio));
    return [...own, ...anchor(Math.sqrt(scaleOf(level) * scaleOf(level + 1)), 1)];
  });
  return { strides: [16, 32, 64, 128, 256, 512], sizes, yFirst: true, variances: VARIANCES };
}

function efficientDetPriors(scale: number): Priors {
  const strides = [8, 16, 32, 64, 128];
  const sizes = strides.map((stride) =>
    range(0, 2).flatMap((octave) => {
      const side = scale * stride * 2 ** (octave / 3);
      return [1, 2, 0.5].flatMap((ratio) => shaped(side, side, ratio));
    }),
  );
  return { strides, sizes, yFirst: true };
}

const ULTRA_LIGHT = squares(
  [8, 16, 32, 64],
  [
    [10, 16, 24],
    [32, 48],
    [64, 96],
    [128, 192, 256],
  ],
);
const RETINAFACE = squares(
  [8, 16, 32],
  [
    [16, 32],
    [64, 128],
    [256, 512],
  ],
);

function priorChoices(rows: number, input: Size, given: number[] | undefined) {
  const published = [tensorFlowPriors(input), ULTRA_LIGHT, RETINAFACE, efficientDetPriors(4), efficientDetPriors(3)]
    .map(({ sizes, ...rest }) => ({
      ...rest,
      perCell: sizes.map(({ length }) => length / 2),
      anchors: sizes.flat().map((size) => Number(size.toFixed(3))),
    }))
    .filter((grids) => rowsOn(grids, input) === rows);
  if (!given) return published;
  const even = gridsWithRows(rows, input).flatMap((grids) =>
    [false, true].flatMap((yFirst) => [
      { ...grids, yFirst, variances: VARIANCES },
      { ...grids, yFirst },
    ]),
  );
  return [...published, ...even]
    .filter((grids) => 2 * anchorsOn(grids) === given.length)
    .map((grids) => ({ ...grids, anchors: given }));
}

export const ssdCut: Preset = {
  name: 'ssd-cut',
  form: 'offsets from anchors [N, 4] and scores [N, classes]',
  rules: { score: 0.01, iou: 0.5, limit: 200, everyClass: true, clip: true },
  fit: 'stretched',
  hasAnchors: true,
  propose(outputs, hints) {
    const { input, anchors } = hints;
    const sheets = tableSheets(outputs).filter(({ widths }) => widths.length > 1);
    return sheets
      .flatMap((sheet) =>
        (input ? priorChoices(sheet.rows, input, anchors) : []).flatMap((priors) =>
          arrangements(sheet, 4, false).flatMap((each) =>
            withActivations({ ...each, box: 'ssd', offset: 0.5, ...priors }, outputs, hints),
          ),
        ),
      )
      .map((description) => ({ description, isUsual: anchors !== undefined }));
  },
};
