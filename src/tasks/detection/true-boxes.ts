import { DataError } from '../../errors.js';
import { inPixels, isUpright, type TrueBox } from '../../labels/truth.js';
import { type LabelOrientation, turnedBox, turnedSize } from '../orientation.js';
import { sizeIn } from '../placement.js';
import type { Sample } from '../task.js';

/** The true boxes on the decoded picture, and on it the other way round where their orientation is open. */
export function trueBoxesOf(sample: Sample, orientation: LabelOrientation) {
  const { truth } = sample;
  if (truth?.kind !== 'boxes') return undefined;
  const size = sizeIn(sample.facts);
  if (!size && truth.fractions)
    throw new DataError("YOLO's labels do not state the pictures' sizes. Give the prepared dataset with --dataset.");
  if (!size) return { boxes: truth.boxes };
  const { turn, otherwise } = orientation.of(sample, sizeIn(truth), isUpright(truth) ? 'upright' : undefined);
  const turnedBy = (by: number): TrueBox[] => {
    const before = turnedSize(size, by);
    const { boxes } = inPixels(truth, before.width, before.height);
    return by === 1 ? boxes : boxes.map((each) => ({ ...each, box: turnedBox(each.box, before, by) }));
  };
  return { boxes: turnedBy(turn), turn, otherwise: otherwise === undefined ? undefined : turnedBy(otherwise) };
}
