// What the shapes alone allow: which outputs speak of the same candidates, on which grids, and what their values could be.
import { range, sum } from '../../../lists.js';
import { longAxes } from '../../../tensor/tensor.js';
import { isProbability, type Output, type Outputs } from '../../outputs.js';
import type { Size } from '../../placement.js';
import { type Field, type HeadDescription, holds } from './description.js';
import type { HeadHints } from './head.js';
import { blocksOf, everyValue, gridOf, type RowBlock, read, storagesOf } from './layout.js';
import { isTable } from './rows.js';

export interface Grids {
  strides: number[];
  /** Absent where each cell has one candidate. */
  perCell?: number[];
}

/** Outputs that have values for the same candidates. `widths` has how many each gives a candidate. */
export interface Sheet extends Partial<Grids>, Pick<HeadDescription, 'channels'> {
  widths: number[];
  /** One output holds all the grids. */
  isJoined: boolean;
}

/** Every run of neighbouring strides from 4 to 128. */
const STRIDE_SETS = range(2, 7).flatMap((finest) =>
  range(finest, 7).map((last) => range(finest, last).map((power) => 2 ** power)),
);
const MOST_PER_CELL = 9;

const gridsOf = (strides: number[], each: number): Grids =>
  each > 1 ? { strides, perCell: strides.map(() => each) } : { strides };

export const rowsOn = ({ strides, perCell }: Grids, input: Size): number =>
  sum(strides.map((stride, level) => gridOf(stride, input).cells * (perCell?.[level] ?? 1)));

/** The grids, with equally many candidates in every cell, that have so many in all. */
export function gridsWithRows(rows: number, input: Size | undefined): Grids[] {
  return STRIDE_SETS.flatMap((strides) => {
    const each = input ? rows / rowsOn({ strides }, input) : 0;
    return Number.isInteger(each) && each >= 1 && each <= MOST_PER_CELL ? gridsOf(strides, each) : [];
  }).sort((a, b) => (a.perCell?.[0] ?? 1) - (b.perCell?.[0] ?? 1));
}

/** The sets of tables with as many rows as each other. A table may lie either way round. */
export function tableSheets(outputs: Outputs): (Sheet & { rows: number })[] {
  const tables = outputs.filter(isTable);
  return [...new Set(tables.flatMap(({ shape }) => longAxes(shape)))].flatMap((rows) => {
    const widths = tables.filter(({ shape }) => shape.includes(rows)).map(({ values }) => values.length / rows);
    const isMost = 2 * widths.length > tables.length;
    return isMost && rows > Math.min(...widths) ? { rows, widths, isJoined: true } : [];
  });
}

/** The outputs that come once for each of these grids. */
function sheetOn(outputs: Outputs, strides: number[], each: number, input: Size): Sheet | undefined {
  const grids = strides.map((stride) => gridOf(stride, input));
  const free = new Set(outputs);
  const sheet: Sheet = { ...gridsOf(strides, each), widths: [], isJoined: false };
  for (const finest of outputs) {
    const width = finest.values.length / each / (grids[0]?.cells ?? 1);
    if (!Number.isInteger(width) || !free.has(finest)) continue;
    const found = grids.map(({ cells, across, down }, level) => {
      // A flat output shows its number of candidates, and any other the two sides of its grid.
      const isOnGrid = ({ shape }: Output) =>
        shape.length > 2
          ? `,${shape},`.includes(`,${down},${across},`)
          : shape.includes(cells * each) || (shape.includes(cells) && width > 4);
      const output = (level === 0 ? [finest] : [...free]).find(
        (other) => isOnGrid(other) && storagesOf(other, cells, width, each).length > 0,
      );
      return output && { output, ways: storagesOf(output, cells, width, each) };
    });
    if (!found.every((one) => one !== undefined)) continue;
    for (const { output } of found) free.delete(output);
    sheet.widths.push(width);
    if (found.some(({ ways }) => ways.join() === 'first')) sheet.channels = 'first';
  }
  return sheet.widths.length > 0 ? sheet : undefined;
}

/** Of the ways to lay the outputs on grids, those that account for the most outputs. */
export function gridSheets(outputs: Outputs, { input }: HeadHints): Sheet[] {
  if (!input) return [];
  const apart = STRIDE_SETS.flatMap((strides) =>
    range(1, MOST_PER_CELL).flatMap((each) => sheetOn(outputs, strides, each, input) ?? []),
  );
  const joined = tableSheets(outputs).flatMap(({ rows, ...sheet }) =>
    gridsWithRows(rows, input).map((grids) => ({ ...sheet, ...grids })),
  );
  const used = ({ widths, strides = [], isJoined }: Sheet) => widths.length * (isJoined ? 1 : strides.length);
  const all = [...joined, ...apart.filter((sheet) => (sheet.strides?.length ?? 0) > 1 || !outputs.every(isTable))];
  const most = Math.max(...all.map(used));
  return all.filter((sheet) => used(sheet) === most);
}

export type Arrangement = Pick<HeadDescription, 'outputs' | 'classes' | 'extras' | 'strides' | 'perCell' | 'channels'>;

/** The ways to find a box of `boxWidth` values, the class scores and perhaps objectness in a sheet. */
export function arrangements(sheet: Sheet, boxWidth: number, hasObjectness: boolean, known?: number): Arrangement[] {
  const { widths, strides, perCell, channels } = sheet;
  const grids = { ...(strides && { strides }), ...(perCell && { perCell }), ...(channels && { channels }) };
  const [only = 0] = widths;
  if (widths.length === 1) {
    const before: Field[] = hasObjectness ? ['box', 'objectness'] : ['box'];
    const classes = only - boxWidth - Number(hasObjectness);
    if (classes < 1) return [];
    const all: Arrangement[] = [{ outputs: [[...before, 'classes']], classes, ...grids }];
    if (boxWidth > 4) all.push({ outputs: [['classes', ...before]], classes, ...grids });
    if (known && classes > known + 1)
      all.push({ outputs: [[...before, 'classes', 'extras']], classes: known, extras: classes - known, ...grids });
    return all;
  }
  const places = [...widths.keys()];
  return places.flatMap((box) =>
    places.flatMap((scores) => {
      const others = places.filter((place) => place !== box && place !== scores);
      const objectness = hasObjectness ? others.findLast((place) => widths[place] === 1) : undefined;
      if (box === scores || widths[box] !== boxWidth || (hasObjectness && objectness === undefined)) return [];
      const extras = others.find((place) => (widths[place] ?? 0) > 1);
      const roles = new Map<number | undefined, Field>([
        [box, 'box'],
        [scores, 'classes'],
        [objectness, 'objectness'],
        [extras, 'extras'],
      ]);
      const outputs = places.flatMap((place) => roles.get(place) ?? []).map((field) => [field]);
      return { outputs, classes: widths[scores], ...(extras !== undefined && { extras: widths[extras] }), ...grids };
    }),
  );
}

/** The end of the class scores that is the highest in nearly every row, as a background's is. */
function backgroundOf({ classes = 0 }: HeadDescription, [block]: readonly RowBlock[]): HeadDescription['background'] {
  const view = block?.fields.classes;
  if (!block || !view || classes < 2) return undefined;
  const rows = range(0, block.count - 1, Math.ceil(block.count / 100));
  const columns = range(0, classes - 1);
  const leads = (end: number) =>
    rows.filter(
      (row) => read(view, row, end) > 0 && columns.every((k) => k === end || read(view, row, k) < read(view, row, end)),
    ).length >
    0.7 * rows.length;
  if (leads(0)) return 'first';
  return leads(classes - 1) ? 'last' : undefined;
}

/** Completes a description with what its scores' values show: logits leave 0 to 1, and a background is mostly highest. */
export function withActivations(
  head: HeadDescription,
  outputs: Outputs,
  { input, classes }: HeadHints,
): HeadDescription[] {
  const blocks = blocksOf(head, outputs, input);
  if (!blocks) return [];
  const areLogits = (name: Field) => !everyValue(head, blocks, name, isProbability);
  const isSquashed = head.box === 'yolov5' || head.box === 'yolov3';
  const fields: Field[] = isSquashed ? ['box', 'objectness', 'classes'] : ['objectness', 'classes'];
  // YOLOv3's sizes are never squashed, so its objectness tells whether the centres have been.
  const logits = fields.filter((name) => areLogits(name === 'box' ? 'objectness' : name));
  const withSigmoid = (names: Field[]) => (names.length > 0 ? { ...head, sigmoid: names } : head);
  const bySoftmax = { ...withSigmoid(logits.filter((name) => name !== 'classes')), softmax: true };
  if (head.softmax) return [bySoftmax];
  if (holds(head, 'objectness')) return [withSigmoid(logits)];
  const background = backgroundOf(head, blocks);
  if (background) return [{ ...(logits.includes('classes') ? bySoftmax : head), background }];
  const hasSpare = classes !== undefined && head.classes === classes + 1;
  const ends = hasSpare ? (['first', 'last'] as const) : [];
  return [withSigmoid(logits), ...ends.map((end) => ({ ...withSigmoid(logits), background: end }))];
}
