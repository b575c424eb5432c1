// Scores something that each detected object has beside its box, such as a mask or joints, by COCO's rules.
import { DataError } from '../../errors.js';
import type { TrueBox } from '../../labels/truth.js';
import { zip } from '../../lists.js';
import { counted, some } from '../../wording.js';
import type { Drawing } from '../drawing.js';
import { said, short } from '../figures.js';
import { turnedBox, undoing } from '../orientation.js';
import type { Outputs } from '../outputs.js';
import type { Sample, Scorer, SplitAdd, Start, TaskOutcome } from '../task.js';
import type { Detection } from './boxes.js';
import { CocoEvaluation } from './coco.js';
import { metricLines } from './metrics.js';
import type { BoxScorer, DetectedPicture, PictureObserver } from './picture.js';
import { imageIdOf } from './results.js';

/** The score from which an object is drawn, and counts as a decision when two models are compared. */
const SURE = 0.25;
/** Below this mAP at an overlap of 0.5, a model has found next to nothing. */
const CHANCE = 0.02;

export type WithPart<Item, Part> = Item & { part: Part };
type CocoMetrics = ReturnType<CocoEvaluation<never>['finish']>['metrics'];

/** One kind of part. All parts lie on the decoded picture, in its pixels. */
export interface PartRules<Part> {
  /** How many detections of one class count in a picture. */
  most: number;
  /** Gives the function that makes each detection's part in this picture. */
  finder(picture: DetectedPicture, outputs: Outputs): (detection: Detection) => Part;
  /** The object with its part, and with the area that ranks it by size. */
  truthOf(object: TrueBox, picture: DetectedPicture): WithPart<TrueBox, Part>;
  /** What `overlap` is called, where it is not IoU. */
  overlapName?: string;
  overlap(found: Part, actual: WithPart<TrueBox, Part>): number;
  areaOf(found: Part): number;
  /** The keys that COCO's results have for it, on the picture as the labels have it. */
  saved(found: Part, picture: DetectedPicture): object;
  draw(found: readonly Part[], actual: readonly Part[] | undefined): Pick<Drawing, 'panels' | 'legend'>;
  /** Those of COCO's figures that apply. */
  metricsOf(all: CocoMetrics): Record<string, number>;
  /** Whether the model gave boxes of its own. */
  hasBoxes(): boolean;
}

/** Pairs each of `first`, in order, with the free one of `second` of its class that it overlaps most, by at least a half. */
function matches<Part>(
  first: readonly WithPart<Detection, Part>[],
  second: readonly WithPart<TrueBox, Part>[],
  rules: PartRules<Part>,
): number {
  const free = new Set(second);
  for (const { part, label, index } of first) {
    const overlaps = [...free].map((other) => ({
      other,
      overlap: other.label === (label ?? index) ? rules.overlap(part, other) : 0,
    }));
    const [best] = overlaps.sort((a, b) => b.overlap - a.overlap);
    if (best && best.overlap >= 0.5) free.delete(best.other);
  }
  return second.length - free.size;
}

/** `startBoxes` starts the scorer that finds the objects, and settles their classes and the labels' orientation. */
export function partScorer<Part>(
  { sample: first, sink, classes }: Start<unknown>,
  rules: PartRules<Part>,
  startBoxes: (observer: PictureObserver) => BoxScorer,
): Scorer<WithPart<Detection, Part>[]> {
  let latest: DetectedPicture | undefined;
  function see(picture: DetectedPicture): void {
    latest = picture;
  }
  const boxes = startBoxes({ isSaved: sink !== undefined, see });
  const evaluation = new CocoEvaluation<WithPart<Detection, Part>, WithPart<TrueBox, Part>>({
    overlap: ({ part }, actual) => rules.overlap(part, actual),
    areaOf: ({ part }) => rules.areaOf(part),
    most: rules.most,
  });
  let savedCount = 0;
  sink?.write('[');

  function pictureOf(sample: Sample): DetectedPicture {
    if (latest?.sample !== sample) throw new Error('the boxes of this sample were not observed');
    return latest;
  }

  const wantedIn = ({ detections, objects }: DetectedPicture) =>
    detections.filter(({ label, score }) => (objects ? label !== undefined : sink !== undefined || score >= SURE));

  function partsIn(picture: DetectedPicture, outputs: Outputs): Part[] {
    const partOf = rules.finder(picture, outputs);
    return wantedIn(picture).map((each) => partOf(each));
  }

  function addParts(picture: DetectedPicture, parts: readonly Part[]) {
    const objects = picture.objects?.map((object) => rules.truthOf(object, picture));
    const found = zip(wantedIn(picture), parts).map(([each, part]) => ({ ...each, part }));
    return { objects, found, precision: objects && evaluation.add(imageIdOf(picture.sample), found, objects) };
  }

  function save(picture: DetectedPicture, found: readonly WithPart<Detection, Part>[]): void {
    const { sample, size, turn } = picture;
    const hasId = sample.truth?.kind === 'boxes' && sample.truth.imageId !== undefined;
    for (const { box, score, index, part } of found) {
      const asLabelled = size ? turnedBox(box, size, undoing(turn)) : box;
      const entry = {
        image_id: imageIdOf(sample),
        file_name: hasId ? undefined : sample.name,
        category_id: picture.idOf(index),
        bbox: rules.hasBoxes() ? asLabelled.map((value) => Number(value.toFixed(3))) : undefined,
        score: short(score),
        ...rules.saved(part, picture),
      };
      sink?.write(`${savedCount++ > 0 ? ',' : ''}\n${JSON.stringify(entry)}`);
    }
  }

  const { splitAdd: boxSteps } = boxes;
  const splitAdd: SplitAdd<{ ofBoxes: unknown; parts: Part[] }> | undefined = boxSteps && {
    async decode(sample, outputs) {
      const ofBoxes = await boxSteps.decode(sample, outputs);
      boxSteps.look(sample, ofBoxes);
      return { ofBoxes, parts: partsIn(pictureOf(sample), outputs) };
    },
    addDecoded(sample, { ofBoxes, parts }) {
      boxSteps.addDecoded(sample, ofBoxes);
      addParts(pictureOf(sample), parts);
    },
  };

  return {
    splitAdd,
    async add(sample, outputs) {
      const adding = boxes.add(sample, outputs);
      // Before any wait, in which a later sample may be decoded.
      const picture = pictureOf(sample);
      const { confidence } = await adding;
      const { objects, found, precision } = addParts(picture, partsIn(picture, outputs));
      if (sink) save(picture, found);
      const sure = found.filter(({ score }) => score >= SURE);
      const wanted = objects?.filter(({ ignore }) => !ignore);
      const partsOf = (items: readonly { part: Part }[]) => items.map(({ part }) => part);
      return {
        prediction: sure,
        // In a picture with no objects, the surest detection is the worst mistake.
        get quality() {
          return precision && (precision() ?? Math.max(1 - (confidence ?? 0), 0));
        },
        confidence,
        isBlank: wanted?.length === 0,
        describe: () => some(sure.map(({ index }) => picture.nameOf(index))) || 'nothing',
        draw: () => ({
          caption: wanted
            ? `found ${matches(sure, wanted, rules)} of ${counted(wanted.length, 'object')}, with ${counted(sure.length, 'prediction')}`
            : counted(sure.length, 'object'),
          size: picture.size,
          ...rules.draw(partsOf(sure), wanted && partsOf(wanted)),
        }),
      };
    },
    async miss(sample) {
      await boxes.miss(sample);
      addParts(pictureOf(sample), []);
    },
    agreement(a, b) {
      const asTruth = b.map(
        ({ box, label, index, part }): WithPart<TrueBox, Part> => ({ box: [...box], label: label ?? index, part }),
      );
      const same = matches(a, asTruth, rules);
      return { same, all: a.length + b.length - same };
    },
    finish(): TaskOutcome {
      sink?.write('\n]\n');
      const outcome = boxes.finish();
      if (!first.truth) return outcome;
      const { metrics: all, perClass } = evaluation.finish();
      if (perClass.length === 0) throw new DataError('the labels give these pictures no object that can be scored.');
      const { map, map50 } = outcome.metrics;
      const ofBoxes = rules.hasBoxes() && map !== undefined && map50 !== undefined;
      const atChance = all.map50 < CHANCE;
      return {
        ...outcome,
        metrics: { ...rules.metricsOf(all), ...(ofBoxes && { 'box.map': map, 'box.map50': map50 }) },
        atChance,
        summary: [
          ...outcome.summary.slice(0, 1),
          ...metricLines(all, rules.overlapName),
          ...(ofBoxes ? [`  The boxes alone have mAP ${map.toFixed(4)}.`] : []),
        ],
        warnings: said([
          ...outcome.warnings,
          atChance && !outcome.atChance && 'the model finds next to nothing. It may be broken, or want another recipe.',
        ]),
        details: {
          ...outcome.details,
          perClass: perClass.map(({ label, ...figures }) => ({
            name: classes?.[label] ?? `class ${label}`,
            ...figures,
          })),
        },
      };
    },
  };
}
