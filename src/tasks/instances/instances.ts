import { DataError } from '../../errors.js';
import type { TrueBox } from '../../labels/truth.js';
import { itemAt } from '../../lists.js';
import type { Detection } from '../detection/boxes.js';
import { detection } from '../detection/detection.js';
import { FINISHED, finishedExtras } from '../detection/heads/finished.js';
import { locate } from '../detection/locate.js';
import { type PartRules, partScorer, type WithPart } from '../detection/parts.js';
import type { DetectedPicture } from '../detection/picture.js';
import { finishedRows, imageIdOf } from '../detection/results.js';
import type { DetectorSettings } from '../detection/settings.js';
import { turnedSize, undoing } from '../orientation.js';
import { describeOutputs, type Outputs } from '../outputs.js';
import { inputSizeOf, type Size, sizeText } from '../placement.js';
import { thumbnail } from '../segmentation/palette.js';
import type { ResultEntry, Sample, Task } from '../task.js';
import { maskOf, prototypesIn } from './prototypes.js';
import {
  allocate,
  boundsOf,
  countsText,
  fromCounts,
  fromPolygons,
  paint,
  parseCounts,
  type RunMask,
  runMask,
  sharedPixels,
  turnedRuns,
} from './runs.js';

const USUAL_PROTOTYPES = 32;

const areSaved = ([output]: Outputs) => output?.name === FINISHED.masks;
const hasMasks = (outputs: Outputs, sample: Sample, count = USUAL_PROTOTYPES) =>
  areSaved(outputs) || (outputs.length > 1 && prototypesIn(outputs, count, inputSizeOf(sample)) !== undefined);

/** Undefined unless it is COCO's run-length encoding. */
function fromRle(encoding: unknown): RunMask | undefined {
  const { size, counts } = (encoding ?? {}) as { size?: unknown; counts?: unknown };
  if (!Array.isArray(size) || !(typeof counts === 'string' || Array.isArray(counts))) return undefined;
  return fromCounts(typeof counts === 'string' ? parseCounts(counts) : counts, { height: size[0], width: size[1] });
}

/** An entry's extras are its mask's height, width and number of edges, and then those edges. */
function readEntry(entry: ResultEntry, path: string) {
  const mask = fromRle(entry?.segmentation);
  if (!mask)
    throw new DataError(`${path}: a segmentation for image ${entry?.image_id} is not in COCO's run-length encoding.`);
  const extras = allocate(3 + mask.edges.length);
  extras.set([mask.height, mask.width, mask.edges.length]);
  extras.set(mask.edges, 3);
  return { bbox: entry?.bbox ?? boundsOf(mask), extras };
}

/** The size of the picture as the labels have it. */
function labelledSize({ sample, size, turn }: DetectedPicture): Size {
  if (size) return turnedSize(size, turn);
  throw new DataError(`the labels do not state the size of ${sample.name}. Give the prepared dataset with --dataset.`);
}

function onPicture(mask: RunMask, picture: DetectedPicture): RunMask {
  const size = labelledSize(picture);
  if (mask.width === size.width && mask.height === size.height) return turnedRuns(mask, picture.turn);
  throw new DataError(`a mask of ${picture.sample.name} is ${sizeText(mask)}, and the picture is ${sizeText(size)}.`);
}

function trueMaskOf({ mask }: TrueBox, picture: DetectedPicture): RunMask {
  const { name, truth } = picture.sample;
  const size = labelledSize(picture);
  const inPixels = (polygon: number[]) =>
    truth?.kind === 'boxes' && truth.fractions
      ? polygon.map((at, i) => at * (i % 2 ? size.height : size.width))
      : polygon;
  const runs = Array.isArray(mask) ? fromPolygons(mask.map(inPixels), size) : fromRle(mask);
  if (runs) return onPicture(runs, picture);
  throw new DataError([
    `an object of ${name} has no polygon or run-length encoding that can be read.`,
    'Give --labels that have one for each object, or --task detection to score the boxes.',
  ]);
}

function decoder(picture: DetectedPicture, outputs: Outputs): (detection: Detection) => RunMask {
  const { sample, fit, size = { width: 1, height: 1 } } = picture;
  const { toSource } = locate(sample, 'fractions', fit, sample.truth !== undefined);
  const [left, top] = toSource([0, 0, 0, 0]);
  const [right, bottom] = toSource([1, 1, 0, 0]);
  const placed = { size, across: { from: left, to: right }, down: { from: top, to: bottom } };
  // A candidate that counts for several classes has one mask.
  const known = new Map<number, RunMask>();
  return ({ extras, box, row }) => {
    const prototypes = prototypesIn(outputs, extras.length, inputSizeOf(sample));
    if (!prototypes || extras.length === 0)
      throw new DataError([
        `the head has ${extras.length} mask weights, and ${describeOutputs(outputs)} has no prototypes for them.`,
        'Give --task detection to score the boxes.',
      ]);
    const mask = known.get(row) ?? maskOf(prototypes, extras, box, placed);
    known.set(row, mask);
    return mask;
  };
}

/** Each object has a colour of its own, and the surest lies on top. */
function panelOf(masks: readonly RunMask[], side: 'predicted' | 'truth') {
  const { width = 1, height = 1 } = masks[0] ?? {};
  const data = new Uint8Array(width * height);
  for (const [i, mask] of [...masks.entries()].reverse()) paint(mask, data, 1 + (i % 254));
  return [thumbnail({ width, height, data }, side)];
}

const masks: PartRules<RunMask> = {
  most: 100,
  finder(picture, outputs) {
    if (!areSaved(outputs)) return decoder(picture, outputs);
    return ({ row }) => {
      const extras = finishedExtras(outputs, row);
      const size = { height: itemAt(extras, 0), width: itemAt(extras, 1) };
      return onPicture(runMask(new Int32Array(extras.subarray(3, 3 + itemAt(extras, 2))), size), picture);
    };
  },
  truthOf(object, picture) {
    const part = trueMaskOf(object, picture);
    return { ...object, area: object.area ?? part.area, part };
  },
  overlap(found, { part, ignore }) {
    const shared = sharedPixels(found, part);
    return shared && shared / (ignore === 'crowd' ? found.area : found.area + part.area - shared);
  },
  areaOf: ({ area }) => area,
  saved(found, { turn }) {
    const mask = turnedRuns(found, undoing(turn));
    return { segmentation: { size: [mask.height, mask.width], counts: countsText(mask) } };
  },
  draw: (found, actual) => ({
    legend: actual && 'The predicted masks come first, and then the true ones. Each object has its own colour.',
    panels: [panelOf(found, 'predicted'), ...(actual ? [panelOf(actual, 'truth')] : [])],
  }),
  metricsOf: (all) => all,
  hasBoxes: () => true,
};

export const instances: Task<DetectorSettings, WithPart<Detection, RunMask>[]> = {
  ...detection,
  name: 'instances',
  basedOn: detection.name,
  needs: "a detection head with mask weights, and YOLO's prototypes",
  finished: {
    entries: {
      output: FINISHED.masks,
      takes: (entry) => typeof entry?.segmentation === 'object' && !Array.isArray(entry.segmentation ?? []),
      idOf: imageIdOf,
      read: (entries, path) => finishedRows(entries, path, readEntry),
    },
  },
  reads(outputs, sample, context, settings) {
    const stated = typeof settings.head === 'object' ? settings.head.extras : undefined;
    return hasMasks(outputs, sample, stated) && detection.reads(outputs, sample, context, settings);
  },
  likely: (outputs, sample, context) =>
    sample.truth
      ? sample.truth.kind === 'boxes' && Boolean(sample.truth.masks)
      : Boolean(detection.likely?.(outputs, sample, context)),
  start: (start) => partScorer(start, masks, (observer) => detection.start({ ...start, sink: undefined }, observer)),
};
