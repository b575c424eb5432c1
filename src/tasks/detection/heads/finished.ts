// Detections that another program has already decoded, as in a COCO results file or LoadGen's log.
import { itemAt } from '../../../lists.js';
import type { NumberArray } from '../../../tensor/dtype.js';
import type { Outputs } from '../../outputs.js';
import type { Head } from './head.js';
import { Rows } from './rows.js';

/** The names under which such detections stand for a model's output. Rows are x, y, width, height, score, category id and any extras. */
export const FINISHED = {
  source: 'finished detections',
  fractions: 'finished detections, as fractions',
  masks: 'finished detections, with masks',
  keypoints: 'finished detections, with keypoints',
} as const;

export const areFinished = ([output]: Outputs): boolean => Object.values<string>(FINISHED).includes(output?.name ?? '');

/** A row's extras, with any zeros that pad it. They may be thousands, so they are not copied into each detection. */
export function finishedExtras(outputs: Outputs, row: number): NumberArray {
  const { shape, values } = itemAt(outputs, 0);
  const width = itemAt(shape, -1);
  return values.subarray(row * width + 6, (row + 1) * width);
}

export const finished: Head = {
  name: 'finished',
  words: 'decoded detections',
  rules: { score: 0 },
  fit: 'stretched',
  idOffset: 0,
  decode(outputs, _, rules) {
    const [output] = outputs;
    if (!output || !areFinished(outputs)) return undefined;
    const rows = Rows.of(output);
    return {
      candidates: rows.indices
        .map((row) => ({ box: rows.four(row), score: rows.at(row, 4), index: rows.at(row, 5), row }))
        .filter(({ score }) => rules.score === 0 || score >= rules.score),
      units: output.name === FINISHED.fractions ? 'fractions' : 'source',
    };
  },
};
