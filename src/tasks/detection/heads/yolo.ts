// The YOLO heads that give a score for every class of every candidate.
import { DataError } from '../../../errors.js';
import { isProbability } from '../../outputs.js';
import type { Size } from '../../placement.js';
import { type Box, fromCentre, type ScoredBox } from '../boxes.js';
import { type DetectionRules, type Head, passes, type Rows, tableIn, unitsOf } from './head.js';
import { isDetectionOutput, isEndToEnd } from './listed.js';

const ULTRALYTICS = { score: 0.001, limit: 300, everyClass: true, clip: true };
const STRIDES = [8, 16, 32, 64];
/** YOLOX's undecoded centres are offsets of a few cells, where decoded ones are pixels. */
const MOST_OFFSET = 16;

/** The class scores start at column 4, or at 5 where objectness comes first. */
function candidatesOf(
  rows: Rows,
  first: 4 | 5,
  rules: DetectionRules,
  boxOf = (row: number) => fromCentre(...rows.four(row)),
) {
  const candidates: ScoredBox[] = [];
  for (let row = 0; row < rows.count; row++) {
    const objectness = first === 5 ? rows.at(row, 4) : 1;
    if (!passes(objectness, rules)) continue;
    let best: ScoredBox | undefined;
    let box: Box | undefined;
    for (let column = first; column < rows.width; column++) {
      const score = Math.fround(objectness * rows.at(row, column));
      if (!passes(score, rules)) continue;
      box ??= boxOf(row);
      if (rules.everyClass) candidates.push({ box, score, index: column - first });
      else if (score > (best?.score ?? 0)) best = { box, score, index: column - first };
    }
    if (best) candidates.push(best);
  }
  return candidates;
}

function readDecoded(rows: Rows, first: 4 | 5, plausible: () => boolean) {
  return {
    plausible: () => rows.every(4, rows.width, isProbability) && plausible(),
    classes: rows.width - first,
    rows: rows.count,
    decode(rules: DetectionRules) {
      const candidates = candidatesOf(rows, first, rules);
      return { candidates, units: unitsOf(candidates) };
    },
  };
}

/** YOLOX's grids, where they have this many cells in all. Without the input's size, a square is assumed. */
function gridsOf(cells: number, input: Size | undefined) {
  const side = 32 * Math.sqrt(cells / 21);
  const { width, height } = input ?? { width: side, height: side };
  let end = 0;
  const grids = STRIDES.map((stride) => {
    const start = end;
    const across = Math.floor(width / stride);
    end += across * Math.floor(height / stride);
    return { stride, across, start, end };
  });
  return Number.isInteger(width) && grids.slice(2).some((grid) => grid.end === cells) ? grids : undefined;
}

const hasOffsets = (rows: Rows) => rows.every(0, 4, (value) => !(value >= MOST_OFFSET));
const isUndecoded = (rows: Rows, input: Size | undefined) =>
  gridsOf(rows.count, input) !== undefined && hasOffsets(rows);

export const yolov5: Head = {
  name: 'yolov5',
  form: '[N, 5 + classes]',
  rules: { ...ULTRALYTICS, iou: 0.6 },
  fit: 'letterboxed in the centre',
  read(outputs, { input, classes }) {
    const rows = tableIn(outputs, (width) => width > 5);
    // Several other heads can have this shape, and each of them has a surer sign.
    const isOther = (table: Rows) =>
      table.width - 4 === classes || isUndecoded(table, input) || isEndToEnd(table) || isDetectionOutput(table);
    return rows && readDecoded(rows, 5, () => !isOther(rows));
  },
};

export const yolov8: Head = {
  name: 'yolov8',
  form: '[4 + classes, N]',
  rules: { ...ULTRALYTICS, iou: 0.7 },
  fit: 'letterboxed in the centre',
  read(outputs, { classes }) {
    const stored = tableIn(outputs, () => true);
    // Some converters transpose it. Only the number of classes tells that from YOLOv5's layout.
    const turned = stored && stored.width - 4 === classes && stored.count - 4 !== classes;
    const rows = turned ? stored : stored?.transposed;
    return rows && rows.width > 4
      ? readDecoded(rows, 4, () => !(turned && (isEndToEnd(rows) || isDetectionOutput(rows))))
      : undefined;
  },
};

export const yolox: Head = {
  name: 'yolox',
  form: '[N, 5 + classes], a row for each cell of its grids',
  rules: { score: 0.01, iou: 0.65 },
  fit: 'letterboxed at the top left',
  read(outputs, { input }) {
    const rows = tableIn(outputs, (width) => width > 5);
    if (!rows) return undefined;
    const grids = gridsOf(rows.count, input);
    function cellBox(table: Rows, row: number): Box {
      const grid = grids?.find(({ end }) => row < end);
      if (!grid) throw new DataError(`the model gives ${table.count} rows, which are not the cells of YOLOX's grids.`);
      const { stride, across, start } = grid;
      const [x, y, width, height] = table.four(row);
      const column = (row - start) % across;
      const line = Math.floor((row - start) / across);
      return fromCentre(
        (x + column) * stride,
        (y + line) * stride,
        Math.exp(width) * stride,
        Math.exp(height) * stride,
      );
    }
    return {
      ...readDecoded(rows, 5, () => isUndecoded(rows, input)),
      // A model exported with --decode_in_inference gives pixels already.
      decode: (rules) => ({
        candidates: candidatesOf(rows, 5, rules, hasOffsets(rows) ? (row) => cellBox(rows, row) : undefined),
        units: 'input',
      }),
    };
  },
};
