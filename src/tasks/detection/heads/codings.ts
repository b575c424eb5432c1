// From a candidate's box values to its box.
import { sigmoid } from '../../figures.js';
import { valueAt } from '../../outputs.js';
import type { Size } from '../../placement.js';
import { type Box, fromCentre, fromCorners } from '../boxes.js';
import type { HeadDescription } from './description.js';
import { type FieldView, type RowBlock, read } from './layout.js';

/** The mean bin number under a softmax over one side's bins. */
function meanBin(view: FieldView, row: number, side: number, bins: number): number {
  let highest = Number.NEGATIVE_INFINITY;
  for (let bin = 0; bin < bins; bin++) highest = Math.max(highest, read(view, row, side * bins + bin));
  let total = 0;
  let weighted = 0;
  for (let bin = 0; bin < bins; bin++) {
    const weight = Math.exp(read(view, row, side * bins + bin) - highest);
    total += weight;
    weighted += weight * bin;
  }
  return weighted / total;
}

export function boxAt(
  head: HeadDescription,
  block: RowBlock,
  view: FieldView,
  row: number,
  input: Size | undefined,
): Box {
  const { box: coding, bins, offset = 0, anchors = [] } = head;
  const swap = head.yFirst ? 1 : 0;
  const value = (k: number) => (bins ? meanBin(view, row, k ^ swap, bins) : read(view, row, k ^ swap));
  const squashed = head.sigmoid?.includes('box') ? (k: number) => sigmoid(value(k)) : value;
  if (coding === 'corners') return fromCorners(squashed(0), squashed(1), squashed(2), squashed(3));
  if (coding === 'centre' || !block.grid || !input)
    return fromCentre(squashed(0), squashed(1), squashed(2), squashed(3));

  const { stride, across, down } = block.grid;
  const column = (row % across) + offset;
  const line = Math.floor(row / across) + offset;
  const anchorWidth = valueAt(anchors, 2 * block.anchor);
  const anchorHeight = valueAt(anchors, 2 * block.anchor + 1);
  const inCell = (x: number, y: number, width: number, height: number) =>
    fromCentre((column + x) * stride, (line + y) * stride, width, height);
  switch (coding) {
    case 'bins':
    case 'distances': {
      const unit = head.units === 'pixels' ? 1 : stride;
      const x = column * stride;
      const y = line * stride;
      return fromCorners(x - value(0) * unit, y - value(1) * unit, x + value(2) * unit, y + value(3) * unit);
    }
    case 'cell':
      return inCell(value(0), value(1), Math.exp(value(2)) * stride, Math.exp(value(3)) * stride);
    case 'shift':
      return inCell(value(0) / stride, value(1) / stride, value(2), value(3));
    case 'yolov5':
      return inCell(
        2 * squashed(0) - 0.5,
        2 * squashed(1) - 0.5,
        (2 * squashed(2)) ** 2 * anchorWidth,
        (2 * squashed(3)) ** 2 * anchorHeight,
      );
    case 'yolov3':
      return inCell(squashed(0), squashed(1), Math.exp(value(2)) * anchorWidth, Math.exp(value(3)) * anchorHeight);
    case 'ssd': {
      // SSD spreads a grid's cells over the input, also where the stride does not divide it.
      const [ofCentre, ofSize] = head.variances ?? [1, 1];
      return fromCentre(
        (column / across) * input.width + value(0) * ofCentre * anchorWidth,
        (line / down) * input.height + value(1) * ofCentre * anchorHeight,
        Math.exp(value(2) * ofSize) * anchorWidth,
        Math.exp(value(3) * ofSize) * anchorHeight,
      );
    }
  }
}
