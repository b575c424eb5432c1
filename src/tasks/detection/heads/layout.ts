// Finds where each field of a described head lies in the outputs. Converters rename and reorder them, so it goes by shapes.
import { itemAt, range, sum } from '../../../lists.js';
import type { NumberArray } from '../../../tensor/dtype.js';
import { longAxes } from '../../../tensor/tensor.js';
import { type Output, type Outputs, valueAt } from '../../outputs.js';
import type { Size } from '../../placement.js';
import { type Field, type HeadDescription, widthOf } from './description.js';
import { listsBeside } from './lists.js';

/** Value `k` of candidate `i` is at `start + i * rowStep + k * step`. */
export interface FieldView {
  values: NumberArray;
  start: number;
  rowStep: number;
  step: number;
}

export interface CellGrid {
  stride: number;
  across: number;
  down: number;
  cells: number;
}

/** Candidates that lie evenly in memory: a whole table, or one anchor of one grid. */
export interface RowBlock {
  count: number;
  /** Candidate `i` is row `firstRow + i * rowStep` of the head. */
  firstRow: number;
  rowStep: number;
  fields: Partial<Record<Field, FieldView>>;
  grid?: CellGrid;
  /** Counted through all grids. */
  anchor: number;
  /** The class of all its candidates, where the output has a table for each. */
  index?: number;
}

export const read = ({ values, start, rowStep, step }: FieldView, row: number, k = 0): number =>
  valueAt(values, start + row * rowStep + k * step);

export function gridOf(stride: number, { width, height }: Size): CellGrid {
  const across = Math.ceil(width / stride);
  const down = Math.ceil(height / stride);
  return { stride, across, down, cells: across * down };
}

function leadsWith(shape: readonly number[], size: number): boolean {
  let product = 1;
  for (const length of shape) {
    if (product === size) return true;
    product *= length;
  }
  return product === size;
}

/** `anchors` is [anchor, height, width, value]. */
export type Storage = 'first' | 'last' | 'anchors';

/** The ways in which an output could hold `width` values for each of `perCell` candidates in each of `cells`. */
export function storagesOf({ shape, values, kind }: Output, cells: number, width: number, perCell = 1): Storage[] {
  if (kind !== 'real' || values.length !== cells * perCell * width) return [];
  const long = longAxes(shape);
  if (perCell > 1 && long.length > 2 && long[0] === perCell && long.at(-1) === width && !leadsWith(shape, cells))
    return ['anchors'];
  const isLast = leadsWith(shape, cells) || leadsWith(shape, cells * perCell);
  const isFirst = leadsWith(shape, perCell * width);
  return [...(isLast ? ['last' as const] : []), ...(isFirst ? ['first' as const] : [])];
}

interface Stored {
  output: Output;
  storage: Storage;
}

/** Takes the first free output that fits. */
function take(free: Set<Output>, head: HeadDescription, cells: number, width: number, perCell = 1): Stored | undefined {
  for (const output of free) {
    const ways = storagesOf(output, cells, width, perCell);
    const storage = ways.find((way) => way === head.channels) ?? ways[0];
    if (storage && free.delete(output)) return { output, storage };
  }
  return undefined;
}

const rowWidth = (head: HeadDescription, fields: readonly Field[]) => sum(fields.map((name) => widthOf(head, name)));

/** `row` is where a candidate's first value lies. `shared` is the anchor and their number, where they share a row. */
function viewsOf(head: HeadDescription, fields: readonly Field[], row: FieldView, shared = { anchor: 0, perCell: 1 }) {
  const views: RowBlock['fields'] = {};
  let column = 0;
  for (const name of fields) {
    const width = widthOf(head, name);
    const isOwn = name !== 'classes';
    views[name] = { ...row, start: row.start + (column + (isOwn ? shared.anchor * width : 0)) * row.step };
    column += isOwn ? shared.perCell * width : width;
  }
  return views;
}

/** The rows `first`, `first + every` and so on of a table. */
function rowsIn({ output: { values }, storage }: Stored, width: number, first = 0, every = 1): FieldView {
  if (storage === 'first') return { values, start: first, rowStep: every, step: values.length / width };
  return { values, start: first * width, rowStep: every * width, step: 1 };
}

function anchorIn(stored: Stored, width: number, cells: number, anchor: number, perCell: number): FieldView {
  if (stored.storage === 'last') return rowsIn(stored, width, anchor, perCell);
  const start = anchor * cells * width;
  const { values } = stored.output;
  return stored.storage === 'first'
    ? { values, start, rowStep: 1, step: cells }
    : { values, start, rowStep: width, step: 1 };
}

function gridBlocks(head: HeadDescription, outputs: Outputs, grids: readonly CellGrid[]): RowBlock[] | undefined {
  const counts = grids.map((_, level) => head.perCell?.[level] ?? 1);
  const places = grids.flatMap((grid, level) => {
    const perCell = itemAt(counts, level);
    const cellsBefore = sum(grids.slice(0, level).map(({ cells }) => cells));
    const rowsBefore = sum(grids.slice(0, level).map(({ cells }, i) => cells * itemAt(counts, i)));
    return range(0, perCell - 1).map((anchor) => ({
      level,
      cellsBefore,
      own: { anchor, perCell },
      block: {
        count: grid.cells,
        firstRow: rowsBefore + anchor * (head.anchorsFirst ? grid.cells : 1),
        rowStep: head.anchorsFirst ? 1 : perCell,
        fields: {},
        grid,
        anchor: sum(counts.slice(0, level)) + anchor,
      },
    }));
  });
  const free = new Set(outputs);
  for (const fields of head.outputs) {
    const sharing = head.sharedClasses ? itemAt(counts, 0) : 1;
    const width = sum(fields.map((name) => widthOf(head, name) * (name === 'classes' ? 1 : sharing)));
    const inCell = (level: number) => itemAt(counts, level) / sharing;
    const rows = sum(grids.map(({ cells }, level) => cells * inCell(level)));
    const joined = grids.length > 1 || head.anchorsFirst ? take(free, head, rows, width) : undefined;
    const apart = joined ? [] : grids.map(({ cells }, level) => take(free, head, cells, width, inCell(level)));
    for (const { level, cellsBefore, own, block } of places) {
      const stored = joined ?? apart[level];
      if (!stored) return undefined;
      let row = rowsIn(stored, width, joined ? cellsBefore : 0);
      if (!head.sharedClasses)
        row = joined
          ? rowsIn(stored, width, block.firstRow, block.rowStep)
          : anchorIn(stored, width, block.count, own.anchor, own.perCell);
      Object.assign(block.fields, viewsOf(head, fields, row, head.sharedClasses ? own : undefined));
    }
  }
  return places.map(({ block }) => block);
}

const isList = (fields: readonly Field[]) => fields.length === 1 && ['score', 'class', 'count'].includes(fields.join());

function tableBlock(head: HeadDescription, outputs: Outputs, rows: number): RowBlock | undefined {
  const free = new Set(outputs);
  const block: RowBlock = { count: rows, firstRow: 0, rowStep: 1, fields: {}, anchor: 0 };
  let boxes: Output | undefined;
  for (const fields of head.outputs.filter((each) => !isList(each))) {
    const width = rowWidth(head, fields);
    const stored = take(free, head, rows, width);
    if (!stored) return undefined;
    if (fields.includes('box')) boxes = stored.output;
    Object.assign(block.fields, viewsOf(head, fields, rowsIn(stored, width)));
  }
  const wanted = head.outputs.filter(isList).flat();
  const lists = boxes && wanted.length > 0 ? listsBeside(boxes, rows, outputs, wanted) : {};
  if (!lists) return undefined;
  for (const name of wanted)
    if (lists[name]) block.fields[name] = { values: lists[name].values, start: 0, rowStep: 1, step: 1 };
  const { count, picture } = block.fields;
  if (count) block.count = Math.max(Math.min(read(count, 0), rows), 0);
  // A picture number of -1 ends the list, and what follows it is left over from earlier pictures.
  const end = picture ? range(0, rows - 1).findIndex((row) => read(picture, row) < 0) : -1;
  return end < 0 ? block : { ...block, count: end };
}

function classBlocks(head: HeadDescription, outputs: Outputs): RowBlock[] | undefined {
  const fields = itemAt(head.outputs, 0);
  const width = rowWidth(head, fields);
  const output = outputs.find(
    ({ shape }) => shape.length === 3 && shape[0] === head.classes && shape.includes(width, 1),
  );
  if (!output) return undefined;
  const { shape, values } = output;
  const count = values.length / width / itemAt(shape, 0);
  const steps = shape[1] === width ? { rowStep: 1, step: count } : { rowStep: width, step: 1 };
  return range(0, itemAt(shape, 0) - 1).map((index) => {
    const views = viewsOf(head, fields, { values, start: index * count * width, ...steps });
    return { count, firstRow: index * count, rowStep: 1, fields: views, anchor: 0, index };
  });
}

/** Undefined where the outputs do not have the head's shapes. */
export function blocksOf(head: HeadDescription, outputs: Outputs, input: Size | undefined): RowBlock[] | undefined {
  if (head.byClass) return classBlocks(head, outputs);
  if (head.strides)
    return (
      input &&
      gridBlocks(
        head,
        outputs,
        head.strides.map((stride) => gridOf(stride, input)),
      )
    );
  const width = rowWidth(head, head.outputs.find((fields) => fields.includes('box')) ?? []);
  for (const { shape, values } of outputs) {
    const block = shape.includes(width) && tableBlock(head, outputs, values.length / width);
    if (block) return [block];
  }
  return undefined;
}

/** Whether every value of a field passes, among so many candidates of each block as show what kind of values they are. */
export function everyValue(
  head: HeadDescription,
  blocks: readonly RowBlock[],
  name: Field,
  test: (value: number) => boolean,
): boolean {
  const width = widthOf(head, name);
  return blocks.every(({ count, fields: { [name]: view } }) => {
    const every = Math.ceil((count * width) / 20_000);
    for (let row = 0; view && row < count; row += every)
      for (let k = 0; k < width; k++) if (!test(read(view, row, k))) return false;
    return true;
  });
}
