// DETR and its descendants, which give logits and a box for each query.
import { isProbability, type Outputs } from '../../../outputs.js';
import type { Field, HeadDescription } from '../description.js';
import type { Preset } from '../head.js';
import { isTable, Rows } from '../rows.js';

/** Far more queries than any DETR has are a grid's cells. */
const MOST_QUERIES = 1000;

function queriesOf(outputs: Outputs) {
  const tables = outputs.filter(isTable).map(Rows.of);
  const boxes = tables.findLast((table) => table.width === 4 && table.every(0, 4, isProbability));
  const logits = tables.find((table) => table !== boxes && table.count === boxes?.count && table.width > 1);
  if (!boxes || !logits) return undefined;
  const order: Field[] = tables.indexOf(boxes) < tables.indexOf(logits) ? ['box', 'classes'] : ['classes', 'box'];
  const description: HeadDescription = {
    outputs: order.map((field) => [field]),
    classes: logits.width,
    box: 'centre',
    units: 'content',
    suppressed: true,
  };
  const last = logits.width - 1;
  const isEmpty = (row: number) =>
    Array.from({ length: last }, (_, k) => logits.at(row, k)).every((logit) => logit < logits.at(row, last));
  return {
    description,
    areLogits: logits.count <= MOST_QUERIES && !logits.every(0, logits.width, isProbability),
    // Most queries find nothing. Under a softmax their last logit says so, and under sigmoids all of theirs are low.
    hasNoObject: 2 * logits.indices.filter(isEmpty).length >= logits.count,
    areAllLow: 2 * logits.indices.filter((row) => logits.at(row, last) < -2).length > logits.count,
  };
}

export const detr: Preset = {
  name: 'detr',
  form: 'logits [N, classes + 1] and boxes [N, 4]',
  rules: { score: 0 },
  fit: 'stretched',
  propose(outputs, { classes }) {
    const queries = queriesOf(outputs);
    if (!queries) return [];
    const { description, areLogits, hasNoObject, areAllLow } = queries;
    const isUsual = areLogits && description.classes !== classes && (hasNoObject || !areAllLow);
    return [{ description: { ...description, softmax: true, background: 'last' }, isUsual }];
  },
};

/** Conditional DETR, RT-DETR and RF-DETR have this head too. Each class has its own sigmoid. */
export const deformableDetr: Preset = {
  name: 'deformable-detr',
  form: 'logits [N, classes] and boxes [N, 4]',
  rules: { score: 0, limit: 100, everyClass: true },
  fit: 'stretched',
  propose(outputs, { classes }) {
    const queries = queriesOf(outputs);
    if (!queries) return [];
    const { areLogits, hasNoObject, areAllLow } = queries;
    const description: HeadDescription = { ...queries.description, sigmoid: ['classes'] };
    const looksSo = areLogits && areAllLow && !hasNoObject;
    if (description.classes !== (classes ?? 0) + 1)
      return [{ description, isUsual: looksSo || (areLogits && description.classes === classes) }];
    // RF-DETR has a spare logit, at either end.
    return (['last', 'first'] as const).map((background) => ({
      description: { ...description, background },
      isUsual: looksSo,
    }));
  },
};
