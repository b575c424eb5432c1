import type { TrueBox } from '../../labels/truth.js';
import { counted } from '../../wording.js';
import type { Drawing, Shape } from '../drawing.js';
import { type Detection, pairUp } from './boxes.js';

const MOST_DRAWN = 20;
const legend = `The ${MOST_DRAWN} surest predictions are solid and orange. True boxes are dashed and green. A box with no match is red.`;

/** `sure` has the surest first. */
export function drawBoxes(
  sure: readonly Detection[],
  objects: readonly TrueBox[] | undefined,
  nameOfIndex: (index: number) => string,
  nameOfLabel: (label: number) => string,
): Drawing {
  const pairs = objects && pairUp(sure, objects, (a, b) => a.label === b.label);
  const found = new Set(pairs?.values());
  const predicted = sure.slice(0, MOST_DRAWN).map((each): Shape => {
    const label = `${nameOfIndex(each.index)} ${each.score.toFixed(2)}`;
    return { kind: 'box', side: 'predicted', box: each.box, label, wrong: pairs?.has(each) === false };
  });
  const truth = (objects ?? [])
    .filter(({ ignore }) => !ignore)
    .map(
      (each): Shape => ({
        kind: 'box',
        side: 'truth',
        box: each.box,
        label: nameOfLabel(each.label),
        wrong: !found.has(each),
      }),
    );
  const caption = pairs
    ? `found ${truth.filter(({ wrong }) => !wrong).length} of ${counted(truth.length, 'object')}, with ${counted(sure.length - pairs.size, 'false box', 'false boxes')}`
    : counted(sure.length, 'object');
  return { caption, legend, panels: [[...truth, ...predicted]] };
}
