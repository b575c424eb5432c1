// DETR and its descendants, which give logits and a box for each query.
import { longAxes } from '../../../tensor/tensor.js';
import { sigmoid } from '../../figures.js';
import { isProbability, type Outputs } from '../../outputs.js';
import { byScore, fromCentre, type ScoredBox } from '../boxes.js';
import { type DetectionRules, type Head, type HeadReading, passes, Rows } from './head.js';

/** The likeliest class after a softmax. The last class, which means "no object", is never chosen. */
function bestOf(logits: Rows, row: number) {
  let index = 0;
  let total = 0;
  for (let column = 1; column < logits.width - 1; column++)
    if (logits.at(row, column) > logits.at(row, index)) index = column;
  for (let column = 0; column < logits.width; column++)
    total += Math.exp(logits.at(row, column) - logits.at(row, index));
  return { index, score: 1 / total };
}

function tablesOf(outputs: Outputs): { logits: Rows; boxes: Rows } | undefined {
  const tables = outputs.filter((output) => output.shape.length > 1 && longAxes(output.shape).length <= 2).map(Rows.of);
  const boxes = tables.findLast((table) => table.width === 4 && table.every(0, 4, isProbability));
  const logits = tables.find((table) => table !== boxes && table.count === boxes?.count && table.width > 1);
  return boxes && logits && { logits, boxes };
}

type Scored = Omit<ScoredBox, 'box'>;

/** `spare` is how many of the logits stand for no class. */
function readerOf(
  spare: 0 | 1,
  scoresOf: (logits: Rows, row: number, rules: DetectionRules) => Scored[],
): Head['read'] {
  return (outputs, { classes }): HeadReading | undefined => {
    const { logits, boxes } = tablesOf(outputs) ?? {};
    if (!logits || !boxes) return undefined;
    return {
      // Only a known number of classes shows that there is no logit for "no object".
      plausible: () => !logits.every(0, logits.width, isProbability) && (logits.width === classes) === (spare === 0),
      classes: logits.width - spare,
      rows: boxes.count,
      decode: (rules) => ({
        candidates: boxes.indices.flatMap((row) => {
          const box = fromCentre(...boxes.four(row));
          return scoresOf(logits, row, rules).flatMap((each) => (passes(each.score, rules) ? { box, ...each } : []));
        }),
        units: 'content',
      }),
    };
  };
}

export const detr: Head = {
  name: 'detr',
  form: 'logits [N, classes + 1] and boxes [N, 4]',
  rules: { score: 0 },
  fit: 'stretched',
  read: readerOf(1, (logits, row) => [bestOf(logits, row)]),
};

/** Conditional DETR and RT-DETR have this head too. Each class has its own sigmoid. */
export const deformableDetr: Head = {
  name: 'deformable-detr',
  form: 'logits [N, classes] and boxes [N, 4]',
  rules: { score: 0, limit: 100, everyClass: true },
  fit: 'stretched',
  read: readerOf(0, (logits, row, { everyClass }) => {
    const scores = Array.from({ length: logits.width }, (_, index) => ({
      index,
      score: sigmoid(logits.at(row, index)),
    }));
    return everyClass ? scores : scores.sort(byScore).slice(0, 1);
  }),
};
