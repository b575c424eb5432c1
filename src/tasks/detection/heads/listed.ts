// The heads that give one table of finished detections.
import { isProbability } from '../../outputs.js';
import { fromCorners } from '../boxes.js';
import { type Head, passes, type Rows, tableIn, unitsOf } from './head.js';

/** Rows of two corners, a score and a whole class. YOLOv5's rows for one class have a centre and a size instead. */
export function isEndToEnd(rows: Rows): boolean {
  const hasCorners = (row: number) => rows.at(row, 2) >= rows.at(row, 0) && rows.at(row, 3) >= rows.at(row, 1);
  return (
    rows.width === 6 &&
    rows.every(4, 5, isProbability) &&
    rows.every(5, 6, Number.isInteger) &&
    rows.indices.every((row) => rows.at(row, 4) < 0.05 || hasCorners(row))
  );
}

export const endToEnd: Head = {
  name: 'end-to-end',
  form: '[N, 6]',
  rules: { score: 0.001, limit: 300, clip: true },
  fit: 'letterboxed in the centre',
  read(outputs) {
    const rows = tableIn(outputs, (width) => width === 6);
    return (
      rows && {
        plausible: () => isEndToEnd(rows),
        rows: rows.count,
        decode(rules) {
          const candidates = rows.indices
            .map((row) => ({ box: fromCorners(...rows.four(row)), score: rows.at(row, 4), index: rows.at(row, 5) }))
            .filter(({ score }) => passes(score, rules));
          return { candidates, units: unitsOf(candidates) };
        },
      }
    );
  },
};

/** A picture number of -1 ends the list, and what follows it is left over from earlier pictures. */
function listedRows(rows: Rows): number[] {
  const end = rows.indices.findIndex((row) => rows.at(row, 0) < 0);
  return rows.indices.slice(0, end < 0 ? undefined : end);
}

export const isDetectionOutput = (rows: Rows): boolean =>
  rows.width === 7 &&
  listedRows(rows).every(
    (row) => Number.isInteger(rows.at(row, 0)) && Number.isInteger(rows.at(row, 1)) && isProbability(rows.at(row, 2)),
  );

export const detectionOutput: Head = {
  name: 'detection-output',
  form: '[1, N, 7]',
  rules: { score: 0 },
  fit: 'stretched',
  // Most of these models keep class 0 for background, and then give category ids.
  idOffset(outputs) {
    const rows = tableIn(outputs, (width) => width === 7);
    return rows && listedRows(rows).some((row) => rows.at(row, 1) === 0 && rows.at(row, 2) > 0) ? undefined : 0;
  },
  read(outputs) {
    const rows = tableIn(outputs, (width) => width === 7);
    return (
      rows && {
        plausible: () => isDetectionOutput(rows),
        rows: rows.count,
        decode(rules) {
          const candidates = listedRows(rows)
            .map((row) => ({ box: fromCorners(...rows.four(row, 3)), score: rows.at(row, 2), index: rows.at(row, 1) }))
            .filter(({ score }) => passes(score, rules));
          return { candidates, units: unitsOf(candidates) };
        },
      }
    );
  },
};
