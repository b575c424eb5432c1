// Detections that another program has already decoded, as in a COCO results file or LoadGen's log.
import { type Head, Rows } from './head.js';

/** The names under which such detections stand for a model's output. Rows are x, y, width, height, score and category id. */
export const FINISHED = {
  source: 'finished detections',
  fractions: 'finished detections, as fractions',
} as const;

export const finished: Head = {
  name: 'finished',
  form: 'decoded detections',
  rules: { score: 0 },
  fit: 'stretched',
  idOffset: () => 0,
  read([output]) {
    if (!output || !Object.values<string>(FINISHED).includes(output.name)) return undefined;
    const rows = Rows.of(output);
    return {
      plausible: () => true,
      rows: rows.count,
      decode: (rules) => ({
        candidates: rows.indices
          .map((row) => ({ box: rows.four(row), score: rows.at(row, 4), index: rows.at(row, 5) }))
          .filter(({ score }) => rules.score === 0 || score >= rules.score),
        units: output.name === FINISHED.fractions ? 'fractions' : 'source',
      }),
    };
  },
};
