// Models that take the whole picture for one body: a table of its joints, as MoveNet gives, or a heatmap for each joint.
import type { Decision } from '../../decisions.js';
import { DataError } from '../../errors.js';
import { mean, range } from '../../lists.js';
import { longAxes } from '../../tensor/tensor.js';
import { counted } from '../../wording.js';
import { locate } from '../detection/locate.js';
import type { BoxScorer, DetectedPicture, PictureObserver } from '../detection/picture.js';
import { trueBoxesOf } from '../detection/true-boxes.js';
import { LabelOrientation } from '../orientation.js';
import { type Output, type Outputs, unlikeFirstError, valueAt } from '../outputs.js';
import { type Fit, inputSizeOf, recordedPlacement } from '../placement.js';
import type { Sample, Start } from '../task.js';
import { type Joint, jointBounds } from './similarity.js';

const FIT: Fit = 'stretched';
const COCO_PERSON = 1;

export type JointOrder = 'yx' | 'xy';

export const jointTableIn = (outputs: Outputs, count: number): Output | undefined =>
  outputs.find(({ shape }) => [`${count},3`, `${count},2`].includes(longAxes(shape).join()));

/** PoseNet's and OpenPose's maps need their other outputs too, so heatmaps count only where they stand alone. */
function heatmapsIn([output, other]: Outputs, count: number) {
  const [first = 0, second = 0, last = 0] = output?.shape.length === 3 ? output.shape : [];
  if (!output || other || second < 2) return undefined;
  const { values } = output;
  if (first === count) return { values, height: second, width: last, mapStep: second * last, cellStep: 1 };
  return last === count ? { values, height: first, width: second, mapStep: 1, cellStep: count } : undefined;
}

export const isOnePerson = (outputs: Outputs, count: number): boolean =>
  (jointTableIn(outputs, count) ?? heatmapsIn(outputs, count)) !== undefined;

/** As SimpleBaseline and HRNet find them: the highest cell, moved a quarter towards its higher neighbour. In fractions. */
function peaksOf(
  { values, width, height, mapStep, cellStep }: NonNullable<ReturnType<typeof heatmapsIn>>,
  count: number,
) {
  return range(0, count - 1).map((joint): Joint => {
    const at = (cell: number) => valueAt(values, joint * mapStep + cell * cellStep);
    let best = 0;
    for (let cell = 1; cell < width * height; cell++) if (at(cell) > at(best)) best = cell;
    const column = best % width;
    const row = Math.floor(best / width);
    const isInner = column > 1 && column < width - 1 && row > 1 && row < height - 1;
    const nudge = (step: number) => (isInner ? Math.sign(at(best + step) - at(best - step)) / 4 : 0);
    return { x: (column + nudge(1)) / width, y: (row + nudge(width)) / height, mark: at(best) };
  });
}

function jointsIn(outputs: Outputs, count: number, order: JointOrder): Joint[] | undefined {
  const values = jointTableIn(outputs, count)?.values;
  const heatmaps = heatmapsIn(outputs, count);
  if (!values) return heatmaps && peaksOf(heatmaps, count);
  const width = values.length / count;
  return range(0, count - 1).map((joint) => ({
    x: valueAt(values, joint * width + order.indexOf('x')),
    y: valueAt(values, joint * width + order.indexOf('y')),
    mark: width > 2 ? valueAt(values, joint * width + 2) : 1,
  }));
}

/** Hardly a joint in pixels lies within 2 of the origin, and hardly one in fractions lies beyond. */
export const unitsOfJoints = (joints: readonly Joint[]): 'fractions' | 'input' =>
  2 * joints.filter(({ x, y }) => x < 2 && y < 2).length >= joints.length ? 'fractions' : 'input';

function bodyLabel({ classes = [] }: Start<unknown>): number {
  const label = classes.length > 1 ? classes.findIndex((name) => /^person$/i.test(name)) : 0;
  if (label >= 0) return label;
  throw new DataError(
    `the model finds one body, and the labels have ${classes.length} classes. Name its class in a file for --classes.`,
  );
}

/** Stands in for a detector. Its one detection has the joints as its extras, in the picture's pixels. */
export function onePersonFinder(
  start: Start<{ orientation?: 'upright' | 'stored' }>,
  form: { count: number; order: JointOrder; decisions: Decision[] },
  observer: PictureObserver,
): BoxScorer<undefined> {
  const label = bodyLabel(start);
  const orientation = new LabelOrientation('keypoints', start.settings.orientation);
  let bodies = 0;
  let isOrientationOpen = false;

  function see(sample: Sample, found: Pick<DetectedPicture, 'size' | 'detections'>): void {
    const truth = trueBoxesOf(sample, orientation);
    isOrientationOpen ||= truth?.otherwise !== undefined;
    observer.see({
      ...found,
      sample,
      turn: truth?.turn ?? 1,
      fit: FIT,
      objects: truth?.boxes.filter((object) => object.label === label),
      idOf: () => start.categoryIds?.[label] ?? (sample.truth ? label : COCO_PERSON),
      nameOf: () => start.classes?.[label] ?? 'body',
    });
  }

  return {
    add(sample, outputs) {
      const given = jointsIn(outputs, form.count, form.order);
      if (!given) throw unlikeFirstError(sample.name, outputs);
      if (sample.truth && !recordedPlacement(sample))
        throw new DataError(
          `the joints of ${sample.name} cannot be mapped back to its picture. Give the prepared dataset with --dataset.`,
        );
      const { size = inputSizeOf(sample), toSource } = locate(sample, unitsOfJoints(given), FIT, observer.isSaved);
      const joints = given.map(({ x, y, mark }) => {
        const [left, top] = toSource([x, y, 0, 0]);
        return { x: left, y: top, mark };
      });
      const box = jointBounds(joints);
      const score = mean(joints.map(({ mark }) => mark));
      const extras = joints.flatMap(({ x, y, mark }) => [x, y, mark]);
      see(sample, { size, detections: [{ box, score, index: 0, label, row: 0, extras }] });
      bodies++;
      return { prediction: undefined, confidence: score, describe: () => '', draw: () => ({ caption: '' }) };
    },
    miss: (sample) => see(sample, { size: recordedPlacement(sample)?.source, detections: [] }),
    agreement: () => ({ same: 0, all: 0 }),
    finish: () => ({
      metrics: {},
      atChance: false,
      summary: [`${counted(bodies, 'body', 'bodies')}, one in each picture.`],
      warnings: [],
      decisions: [...form.decisions, ...orientation.decisions],
      refusal: isOrientationOpen
        ? 'some pictures have an EXIF orientation, and the labels could lie on either form. Give --set keypoints.orientation=upright or stored.'
        : undefined,
      details: { predictions: bodies },
    }),
  };
}
