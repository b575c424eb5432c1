import * as z from 'zod';
import type { Decision } from '../../decisions.js';
import { DataError, UsageError } from '../../errors.js';
import { range } from '../../lists.js';
import { areaOf, type Detection } from '../detection/boxes.js';
import { detection } from '../detection/detection.js';
import { areFinished, FINISHED, finishedExtras } from '../detection/heads/finished.js';
import { locate } from '../detection/locate.js';
import { detectionMetrics } from '../detection/metrics.js';
import { type PartRules, partScorer, type WithPart } from '../detection/parts.js';
import type { DetectedPicture } from '../detection/picture.js';
import { finishedRows, imageIdOf } from '../detection/results.js';
import { type DetectorSettings, detectorSettings, withDecoder } from '../detection/settings.js';
import type { Shape } from '../drawing.js';
import { turnedBox, turnedSize, undoing } from '../orientation.js';
import { type Outputs, valueAt } from '../outputs.js';
import type { Size } from '../placement.js';
import { type Context, type ResultEntry, type Sample, type Start, shareMetric, type Task } from '../task.js';
import { isOnePerson, type JointOrder, jointTableIn, onePersonFinder, unitsOfJoints } from './one-person.js';
import { bodyArea, COCO_SIGMAS, type Joint, jointBounds, similarity } from './similarity.js';

/** COCO's joints as chains: the face, the arms, the trunk's sides with the legs, and the hips. */
const SKELETON = [
  [3, 1, 0, 2, 4],
  [9, 7, 5, 6, 8, 10],
  [5, 11, 13, 15],
  [6, 12, 14, 16],
  [11, 12],
];

const MOVENET_SHAPE = '1,17,3';

const order = z.enum(['yx', 'xy']);
const settings = detectorSettings.extend({
  sigmas: z.array(z.number().positive()).optional().describe("Each joint's tolerance. For 17 joints, COCO's."),
  joints: z.int().min(1).optional().describe("The number of joints. By default the labels', or else 17."),
  order: order.optional().describe("In one body's table of joints, whether y comes first, as in MoveNet, or x."),
});
type KeypointSettings = z.output<typeof settings> & DetectorSettings;

const labelledJoints = ({ truth }: Sample) => (truth?.kind === 'boxes' ? truth.joints : undefined);
const jointCount = (sample: Sample, stated?: number) => stated ?? labelledJoints(sample) ?? COCO_SIGMAS.length;
const areSaved = ([output]: Outputs) => output?.name === FINISHED.keypoints;

/** From x, y and perhaps a mark for each joint. */
function jointsOf(values: readonly number[], count: number): Joint[] {
  const width = values.length / count;
  return range(0, count - 1).map((i) => ({
    x: valueAt(values, i * width),
    y: valueAt(values, i * width + 1),
    mark: width > 2 ? valueAt(values, i * width + 2) : 1,
  }));
}

function turnedJoints(joints: Joint[], size: Size | undefined, turn: number): Joint[] {
  if (!size || turn === 1) return joints;
  return joints.map(({ x, y, mark }) => {
    const [left, top] = turnedBox([x, y, 0, 0], size, turn);
    return { x: left, y: top, mark };
  });
}

const fromLabels = (joints: Joint[], { size, turn }: DetectedPicture) =>
  turnedJoints(joints, size && turnedSize(size, turn), turn);

/** An entry's extras say whether it has a box of its own, and then hold its joints. */
function readEntry(entry: ResultEntry, path: string) {
  const values = entry?.keypoints;
  if (!Array.isArray(values) || values.length % 3 > 0 || !values.every(Number.isFinite))
    throw new DataError(
      `${path}: the keypoints for image ${entry?.image_id} are not an x, a y and a score for each joint.`,
    );
  const bbox = entry?.bbox ?? jointBounds(jointsOf(values, values.length / 3));
  return { bbox, extras: [Number(bbox === entry?.bbox), ...values] };
}

/** Whether a table's rows have room for a box, the scores and the joints, as in YOLO's heads, or a grid has the joints alone. */
function holdsJoints(outputs: Outputs, count: number, { model, classes }: Context): boolean {
  const scores = (model?.classes ?? classes)?.length ?? 1;
  const widths = [2, 3].flatMap((each) => [4 + scores, 5 + scores, 6].map((before) => before + each * count));
  return outputs.some(({ shape }) => shape.some((length) => widths.includes(length) || length === 3 * count));
}

function sigmasFor({ sample, settings }: Start<KeypointSettings>, count: number): readonly number[] {
  const { sigmas = count === COCO_SIGMAS.length ? COCO_SIGMAS : undefined } = settings;
  if (sigmas && sigmas.length !== count)
    throw new UsageError(`--set keypoints.sigmas has ${sigmas.length} values, and there are ${count} joints.`);
  if (!sigmas && sample.truth?.kind === 'boxes' && !sample.truth.fractions)
    throw new UsageError(
      `the labels have ${count} joints, and COCO's tolerances are for 17. Give one for each with --set keypoints.sigmas.`,
    );
  // Ultralytics' own rule for its labels.
  return sigmas ?? new Array(count).fill(1 / count);
}

function skeletonOf(joints: readonly Joint[], side: Shape['side']): Shape[] {
  const chains = joints.length === COCO_SIGMAS.length ? SKELETON : joints.map((_, i) => [i]);
  const isShown = (joint: Joint | undefined): joint is Joint =>
    joint !== undefined && (side !== 'truth' || joint.mark > 0);
  return chains
    .flatMap((chain) => chain.map((joint, i) => [joints[joint], joints[chain[i + 1] ?? -1]].filter(isShown)))
    .filter(({ length }) => length > 0)
    .map((ends) => ({ kind: 'path', side, points: ends.map(({ x, y }) => [x, y] as const) }));
}

function rulesFor(start: Start<KeypointSettings>, count: number, isAlone: boolean): PartRules<Joint[]> {
  const sigmas = sigmasFor(start, count);
  let hasBoxes = !isAlone;
  function checked(values: readonly number[], whose: string): Joint[] {
    if (values.length === 2 * count || values.length === 3 * count) return jointsOf(values, count);
    throw new DataError([
      `${whose} has ${values.length} values for ${count} joints. Each joint needs two or three.`,
      'The model may have other joints than the labels. If it also gives boxes, --task detection scores those.',
    ]);
  }
  /** On a grid, Ultralytics' joints are offsets from their cell, in halves of a stride. */
  function inInput({ extras, cell }: Detection): Joint[] {
    const joints = checked(extras, 'a detection');
    if (!cell) return joints;
    const { column, line, stride } = cell;
    return joints.map(({ x, y, mark }) => ({ x: (2 * x + column) * stride, y: (2 * y + line) * stride, mark }));
  }
  return {
    most: 20,
    overlapName: 'OKS',
    finder(picture, outputs) {
      if (isAlone) return ({ extras }) => jointsOf(extras, count);
      if (areSaved(outputs))
        return ({ row }) => {
          const [hasBox, ...values] = finishedExtras(outputs, row);
          hasBoxes &&= hasBox === 1;
          return fromLabels(checked(values, 'a result'), picture);
        };
      const { sample, fit, detections } = picture;
      // TFLite exports scale their boxes, and only the recent ones scale their joints too.
      const units = unitsOfJoints(detections.slice(0, 20).flatMap(inInput));
      const { toSource } = locate(sample, units, fit, sample.truth !== undefined);
      return (each) =>
        inInput(each).map(({ x, y, mark }) => {
          const [left, top] = toSource([x, y, 0, 0]);
          return { x: left, y: top, mark };
        });
    },
    truthOf(object, picture) {
      const { name, truth } = picture.sample;
      const size = truth?.kind === 'boxes' && truth.fractions && picture.size;
      const { width, height } = size ? turnedSize(size, picture.turn) : { width: 1, height: 1 };
      const joints = object.keypoints ? checked(object.keypoints, `an object of ${name}`) : [];
      const part = fromLabels(
        joints.map(({ x, y, mark }) => ({ x: x * width, y: y * height, mark })),
        picture,
      );
      const unmarked = part.some(({ mark }) => mark > 0) ? undefined : 'difficult';
      return { ...object, area: bodyArea(object), ignore: object.ignore ?? unmarked, part };
    },
    overlap: (found, actual) => similarity(found, actual, sigmas),
    areaOf: (found) => areaOf(jointBounds(found)),
    saved: (found, { size, turn }) => ({
      keypoints: turnedJoints(found, size, undoing(turn)).flatMap(({ x, y, mark }) =>
        [x, y, mark].map((value) => Number(value.toFixed(3))),
      ),
    }),
    draw: (found, actual = []) => ({
      legend: 'Predicted joints are orange, and true ones are green.',
      panels: [
        [
          ...actual.flatMap((each) => skeletonOf(each, 'truth')),
          ...found.flatMap((each) => skeletonOf(each, 'predicted')),
        ],
      ],
    }),
    metricsOf: ({ map, map50, map75, mapMedium, mapLarge, ar100, arMedium, arLarge }) => ({
      map,
      map50,
      map75,
      mapMedium,
      mapLarge,
      ar20: ar100,
      arMedium,
      arLarge,
    }),
    hasBoxes: () => hasBoxes,
  };
}

const orderWords = (each: JointOrder) => (each === 'yx' ? 'y before x' : 'x before y');

/** Only MoveNet's own shape is taken for MoveNet's order without labels. */
function orderOf({ outputs, settings, shown }: Start<KeypointSettings>, count: number) {
  const table = jointTableIn(outputs, count);
  const decided = (taken: JointOrder, evidence: Decision['evidence'], source: string) => ({
    order: taken,
    decisions: [{ subject: 'joints', choice: orderWords(taken), evidence, source }],
  });
  if (!table || settings.order) return { order: settings.order ?? 'xy', decisions: [] };
  if (shown)
    return decided(order.parse(shown.reading.settings.order), 'shown', 'the other order fits the labels no better');
  if (table.shape.join() === MOVENET_SHAPE) return decided('yx', 'stated', "MoveNet's shape");
  throw new UsageError('the joints could have x or y first. Give --labels, or --set keypoints.order=xy or yx.');
}

export const keypoints: Task<KeypointSettings, WithPart<Detection, Joint[]>[]> = {
  ...detection,
  name: 'keypoints',
  basedOn: detection.name,
  settings,
  needs: "a detection head with joints, or one body's joints or heatmaps",
  metrics: [...detectionMetrics, shareMetric('ar20', 'recall with 20 per picture')],
  finished: {
    entries: {
      output: FINISHED.keypoints,
      takes: (entry) => Array.isArray(entry?.keypoints),
      idOf: imageIdOf,
      read: (entries, path) => finishedRows(entries, path, readEntry),
    },
  },
  load: withDecoder,
  usualInput: ({ outputs }) =>
    outputs[0]?.shape?.slice(1).join() === MOVENET_SHAPE ? { fit: 'letterboxed in the centre', fill: 0 } : undefined,
  reads(outputs, sample, context, settings) {
    if (areFinished(outputs)) return areSaved(outputs);
    const count = jointCount(sample, settings.joints);
    if (isOnePerson(outputs, count)) return true;
    const mayHold = settings.head !== undefined || holdsJoints(outputs, count, context);
    return mayHold && detection.reads(outputs, sample, context, settings);
  },
  // Without labels, heatmaps could be the scores of 17 classes, and so could the joints of a head that nothing names.
  likely(outputs, sample, context) {
    const count = jointCount(sample);
    if (!sample.truth)
      return (
        areSaved(outputs) ||
        jointTableIn(outputs, count) !== undefined ||
        (context.model?.head !== undefined && holdsJoints(outputs, count, context))
      );
    return (
      labelledJoints(sample) !== undefined &&
      (areSaved(outputs) || isOnePerson(outputs, count) || holdsJoints(outputs, count, context))
    );
  },
  readings(start) {
    const count = jointCount(start.sample, start.settings.joints);
    if (areSaved(start.outputs) || !isOnePerson(start.outputs, count)) return detection.readings?.(start) ?? [];
    if (start.settings.order || !jointTableIn(start.outputs, count)) return [];
    return order.options.map((each) => ({ subject: 'joints', words: orderWords(each), settings: { order: each } }));
  },
  start(start) {
    const { sample, outputs } = start;
    if (sample.truth && labelledJoints(sample) === undefined)
      throw new DataError(
        "the labels have no keypoints. Give COCO's person_keypoints file, or YOLO's data.yaml with its kpt_shape.",
      );
    const count = jointCount(sample, start.settings.joints);
    const isAlone = !areSaved(outputs) && isOnePerson(outputs, count);
    const rules = rulesFor(start, count, isAlone);
    if (!isAlone)
      return partScorer(start, rules, (observer) => detection.start({ ...start, sink: undefined }, observer));
    const { order: taken, decisions } = orderOf(start, count);
    return partScorer(start, rules, (observer) => onePersonFinder(start, { count, order: taken, decisions }, observer));
  },
};
