import { isProbability, longAxes } from '../../outputs.js';
import { fromCentre } from '../boxes.js';
import { type Head, passes, Rows } from './head.js';

/** The likeliest class after a softmax. The last class, which means "no object", is never chosen. */
function bestOf(logits: Rows, row: number) {
  let [index, total] = [0, 0];
  for (let column = 1; column < logits.width - 1; column++)
    if (logits.at(row, column) > logits.at(row, index)) index = column;
  for (let column = 0; column < logits.width; column++)
    total += Math.exp(logits.at(row, column) - logits.at(row, index));
  return { index, score: 1 / total };
}

export const detr: Head = {
  name: 'detr',
  form: 'logits [N, classes + 1] and boxes [N, 4]',
  rules: { score: 0 },
  fit: 'stretched',
  read(outputs) {
    const tables = outputs.filter((output) => output.shape.length > 1 && longAxes(output).length <= 2).map(Rows.of);
    const boxes = tables.findLast((table) => table.width === 4 && table.every(0, 4, isProbability));
    const logits = tables.find((table) => table !== boxes && table.count === boxes?.count && table.width > 1);
    if (!boxes || !logits) return undefined;
    return {
      plausible: () => !logits.every(0, logits.width, isProbability),
      classes: logits.width - 1,
      rows: boxes.count,
      decode: (rules) => ({
        candidates: boxes.indices
          .map((row) => ({ box: fromCentre(...boxes.four(row)), ...bestOf(logits, row) }))
          .filter(({ score }) => passes(score, rules)),
        units: 'content',
      }),
    };
  },
};
