// The heads that give boxes, classes and scores as separate outputs.
import { longAxes } from '../../../tensor/tensor.js';
import { type Outputs, valueAt } from '../../outputs.js';
import { fromCorners } from '../boxes.js';
import { type Head, passes, Rows, unitsOf } from './head.js';

/** Tells the outputs apart by shape, and then by name, values and order, since exports differ in all three. */
function partsOf(outputs: Outputs, counted: boolean) {
  const table = outputs.find(
    ({ shape, values }) => shape.at(-1) === 4 && outputs.every((other) => other.values.length <= values.length),
  );
  if (!table) return undefined;
  const boxes = Rows.of(table);
  const others = outputs.filter((output) => output !== table && longAxes(output.shape).length <= 1);
  const boxesFirst = outputs[0] === table;
  const singles = others.filter(({ values }) => values.length === 1);
  // With one box, every other output is one number, so only the order tells which is the count.
  const count = counted ? singles.at(singles.length === 3 && !boxesFirst ? 1 : -1) : undefined;
  const lists = others.filter((output) => output !== count && output.values.length === boxes.count);
  if (lists.length !== 2 || others.length !== 2 + Number(counted)) return undefined;
  const length = Math.min(count ? valueAt(count.values, 0) : boxes.count, boxes.count);
  const classes =
    lists.find(({ name, kind }) => kind !== 'real' || /label|class/i.test(name)) ??
    (boxesFirst ? lists : lists.toReversed()).find(({ values }) => values.subarray(0, length).every(Number.isInteger));
  const scores = lists.find((list) => list !== classes);
  if (!classes || !scores) return undefined;
  return boxes.indices.slice(0, length).map((row) => ({
    corners: boxes.four(row),
    score: valueAt(scores.values, row),
    index: valueAt(classes.values, row),
  }));
}

export const ssd: Head = {
  name: 'ssd',
  form: 'boxes [N, 4], classes, scores and a count',
  rules: { score: 0 },
  fit: 'stretched',
  idOffset: () => 1,
  read(outputs) {
    const parts = partsOf(outputs, true);
    return (
      parts && {
        plausible: () => true,
        rows: parts.length,
        decode(rules) {
          const candidates = parts
            .filter(({ score }) => passes(score, rules))
            .map(({ corners: [y1, x1, y2, x2], ...rest }) => ({ box: fromCorners(x1, y1, x2, y2), ...rest }));
          return { candidates, units: unitsOf(candidates) };
        },
      }
    );
  },
};

export const retinanet: Head = {
  name: 'retinanet',
  form: 'boxes [N, 4], labels and scores',
  rules: { score: 0.05 },
  fit: 'stretched',
  idOffset: () => 0,
  read(outputs) {
    const parts = partsOf(outputs, false);
    return (
      parts && {
        plausible: () => true,
        rows: parts.length,
        decode(rules) {
          // MLPerf's reference stops at the first low score.
          const end = parts.findIndex(({ score }) => !passes(score, rules));
          const kept = parts.slice(0, end < 0 ? undefined : end);
          return {
            candidates: kept.map(({ corners, ...rest }) => ({ box: fromCorners(...corners), ...rest })),
            units: 'input',
          };
        },
      }
    );
  },
};
