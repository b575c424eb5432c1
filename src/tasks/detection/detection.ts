import { DataError } from '../../errors.js';
import type { TrueBox } from '../../labels/truth.js';
import { sum } from '../../lists.js';
import { counted, some } from '../../wording.js';
import { leftOutWarning } from '../classes/choices.js';
import { Counts, said, short } from '../figures.js';
import { LabelOrientation, turnedBox, undoing } from '../orientation.js';
import type { Outputs } from '../outputs.js';
import { FitCheck, sizeIn } from '../placement.js';
import { type Sample, type Start, shareMetric, type Task } from '../task.js';
import { BoxCheck } from './box-check.js';
import { type Box, type Detection, overlap, pairUp } from './boxes.js';
import { categoriesOf, type SeenIds } from './categories.js';
import { ClassCheck, ENOUGH_OBJECTS } from './class-check.js';
import { BY_BOXES, CocoEvaluation } from './coco.js';
import { Detector, type KeptBoxes } from './detector.js';
import { drawBoxes } from './draw.js';
import { finished } from './heads/finished.js';
import { boxesAndScores } from './heads/parts.js';
import { locate } from './locate.js';
import { detectionMetrics, metricLines } from './metrics.js';
import type { BoxScorer, PictureObserver } from './picture.js';
import {
  headReadings,
  inputFor,
  looksLikeBoxes,
  readsBoxes,
  settleHead,
  unknownHead,
  usualDetectorInput,
} from './reading.js';
import { finishedDetections, imageIdOf } from './results.js';
import { type DetectorSettings, detectorSettings, withDecoder } from './settings.js';
import { trueBoxesOf } from './true-boxes.js';

/** The score from which a detection is drawn, and counts as a decision when two models are compared. */
const SURE = 0.25;
/** Below this mAP at IoU 0.5, a detector has found next to nothing. */
const CHANCE = 0.02;

const sureOf = <T extends { score: number }>(detections: readonly T[]) =>
  detections.filter(({ score }) => score >= SURE);

/** How well boxes cover the objects, whatever their classes: from 0 to 1. */
function coverage(found: readonly { box: Box }[], objects: readonly TrueBox[]): number {
  const overlaps = [...pairUp(found, objects)].map(([a, b]) => overlap(a.box, b.box));
  return sum(overlaps) / Math.max(objects.length, 1);
}

interface DetectionTask extends Task<DetectorSettings, Detection[]> {
  start(start: Start<DetectorSettings>, observer?: PictureObserver): BoxScorer<Detection[]>;
}

export const detection: DetectionTask = {
  name: 'detection',
  settings: detectorSettings,
  truths: ['boxes'],
  needs: 'the outputs of a known detection head, or --set detection.anchors or detection.head for another',
  metrics: detectionMetrics,
  classMetrics: [shareMetric('ap', 'AP'), shareMetric('recall')],
  saves: 'file',
  keepsNoTensors: true,
  finished: finishedDetections,
  load: withDecoder,
  reads: readsBoxes,
  likely: (outputs, sample, context) => sample.truth !== undefined || looksLikeBoxes(outputs, sample, context),
  readings: headReadings,
  usualInput: usualDetectorInput,
  start(start, observer) {
    const {
      sample: first,
      outputs: firstOutputs,
      settings,
      ahead = () => [[first, firstOutputs]],
      sink,
      ...context
    } = start;
    const { classes: numbering, orientation: form } = settings;
    const settled = settleHead(start);
    const { head } = settled;
    const detector = new Detector(head, settings, observer?.isSaved ?? sink !== undefined);
    const count = head.classes;
    const idOffset = numbering ? { id: 0, index: undefined }[numbering] : head.idOffset;
    const orientation = new LabelOrientation('detection', form);
    const seen = head === finished ? lookAhead : undefined;
    const categories = categoriesOf({ count, idOffset, seen, stated: numbering !== undefined }, context);
    const nameOfLabel = (label: number) => context.classes?.[label] ?? `class ${label}`;
    const evaluation = new CocoEvaluation<Detection>(BY_BOXES);
    const classCheck = new ClassCheck(categories, nameOfLabel);
    const boxCheck = new BoxCheck();
    const fitCheck = new FitCheck(head.fit);
    const leftOut = new Counts();
    const totals = { found: 0, saved: 0 };
    const settledForAll = { fit: head.fit, idOf: categories.idOf, nameOf: categories.nameOf };
    sink?.write('[');

    function lookAhead(): SeenIds {
      const ids = new Set<number>();
      const pairs: { id: number; label: number }[] = [];
      for (const [sample, outputs] of ahead()) {
        const found = detector.find(sample, outputs);
        for (const { index } of found.kept) ids.add(index);
        const truth = pairs.length < ENOUGH_OBJECTS && trueBoxesOf(sample, orientation);
        if (!truth) continue;
        const surest = detector.place(sample, found, truth.turn).placedWith(head.fit).slice(0, truth.boxes.length);
        for (const [{ index }, { label }] of pairUp(surest, truth.boxes)) pairs.push({ id: index, label });
      }
      return { ids, pairs };
    }

    function knownOf({ name }: Sample, objects: readonly TrueBox[]): TrueBox[] {
      const known = objects.filter(({ label }) => categories.knows(label));
      for (const { label } of known) {
        if (!context.classes && count !== undefined && label + (categories.offset ?? -Infinity) >= count)
          throw new DataError(
            `the labels give ${name} an object of class ${label}, and the model has ${counted(count, 'class', 'classes')}.`,
          );
      }
      return known;
    }

    function countLeftOut(objects: readonly TrueBox[] = []): void {
      for (const { label } of objects) if (!categories.knows(label)) leftOut.add(label);
    }

    function doubtOfHead(atChance: boolean): string | undefined {
      if (!settled.isUnconfirmed || context.model?.defect) return undefined;
      if (atChance) return unknownHead(firstOutputs, settled);
      return (
        (settled.hasGuessedAnchors ? boxCheck.anchorRefusal(head.description?.box) : undefined) ?? boxCheck.refusal
      );
    }

    function save(sample: Sample, detections: readonly Detection[], turn = 1): void {
      const size = sizeIn(sample.facts);
      // An id that is only the picture's stem may be another picture's too.
      const file = sample.truth?.kind === 'boxes' && sample.truth.imageId !== undefined ? undefined : sample.name;
      for (const { box, score, index, label } of sink ? detections : []) {
        if (sample.truth && label === undefined) continue;
        const asLabelled = size ? turnedBox(box, size, undoing(turn)) : box;
        const bbox = asLabelled.map((value) => Number(value.toFixed(3)));
        const entry = {
          image_id: imageIdOf(sample),
          file_name: file,
          category_id: categories.idOf(index),
          bbox,
          score: short(score),
        };
        sink?.write(`${totals.saved++ > 0 ? ',' : ''}\n${JSON.stringify(entry)}`);
      }
    }

    function look(sample: Sample, found: KeptBoxes) {
      const truth = trueBoxesOf(sample, orientation);
      const objects = truth && knownOf(sample, truth.boxes);
      const { size, assumed, placedWith } = detector.place(sample, found, truth?.turn);
      const detections = placedWith(head.fit, categories.labelOf);
      observer?.see({ ...settledForAll, sample, size, turn: truth?.turn ?? 1, detections, objects });
      return { truth, objects, size, assumed, placedWith, detections };
    }

    function addDecoded(sample: Sample, found: KeptBoxes) {
      const { truth, objects, size, assumed, placedWith, detections } = look(sample, found);
      totals.found += detections.length;
      countLeftOut(truth?.boxes);
      const precision = objects && evaluation.add(imageIdOf(sample), detections, objects);
      const sure = sureOf(detections);
      if (objects) classCheck.add(detections, sure, objects);
      if (objects && settled.isUnconfirmed) boxCheck.add(sure, objects);
      if (objects && assumed) fitCheck.add((fit) => coverage(sureOf(placedWith(fit)), objects));
      if (truth?.otherwise) orientation.compare(coverage(sure, truth.boxes), coverage(sure, truth.otherwise));
      save(sample, detections, truth?.turn);
      return { objects, size, detections, precision, sure };
    }

    const decode = (sample: Sample, outputs: Outputs) => detector.find(sample, outputs);
    return {
      // A user's decoder is loaded on the main thread alone.
      splitAdd: settings.decoder ? undefined : { decode, look, addDecoded },
      add(sample, outputs) {
        const { objects, size, detections, precision, sure } = addDecoded(sample, decode(sample, outputs));
        const confidence = detections[0]?.score;
        return {
          prediction: sure,
          // In a picture with no objects, the surest detection is the worst mistake.
          get quality() {
            return precision && (precision() ?? Math.max(1 - (confidence ?? 0), 0));
          },
          confidence,
          isBlank: objects?.every(({ ignore }) => ignore),
          parts: () => head.description && boxesAndScores(head.description, outputs, inputFor(sample, outputs)),
          describe: () => some(sure.map(({ index }) => categories.nameOf(index))) || 'nothing',
          draw: () => ({ ...drawBoxes(sure, objects, categories.nameOf, nameOfLabel), size }),
        };
      },
      miss(sample) {
        const truth = trueBoxesOf(sample, orientation);
        const objects = truth && knownOf(sample, truth.boxes);
        countLeftOut(truth?.boxes);
        if (objects) evaluation.add(imageIdOf(sample), [], objects);
        const { size } = locate(sample, 'source', head.fit, false);
        observer?.see({ ...settledForAll, sample, size, turn: truth?.turn ?? 1, detections: [], objects });
      },
      agreement(a, b) {
        const same = pairUp(a, b, (x, y) => (x.label ?? x.index) === (y.label ?? y.index)).size;
        return { same, all: a.length + b.length - same };
      },
      finish() {
        sink?.write('\n]\n');
        const how = head === finished ? '' : ` from the ${head.name} head: ${detector.rulesInWords}`;
        const summary = [`${counted(totals.found, 'detection')}${how}.`];
        const details = {
          settings: { head: head.name, ...detector.rules },
          head: head.description,
          predictions: totals.found,
        };
        const decisions = settled.decision ? [settled.decision] : [];
        if (!first.truth) return { metrics: {}, atChance: false, summary, warnings: [], decisions, details };
        const { metrics, perClass } = evaluation.finish();
        if (perClass.length === 0)
          throw new DataError("the labels give these pictures no object of the model's classes.");
        const lacking = [...leftOut.keys()].map(nameOfLabel);
        const unscored = sum([...leftOut.values()]);
        const atChance = metrics.map50 < CHANCE;
        const order = classCheck.finish(perClass);
        const chanceWarning =
          'the model finds next to nothing, which is no better than chance. The model may be broken, as by a bad quantisation, or may want another recipe.';
        return {
          metrics,
          atChance,
          summary: [...summary, ...metricLines(metrics)],
          warnings: said([
            unscored > 0 && leftOutWarning(lacking, counted(unscored, 'object')),
            context.model?.defect ?? order.warning ?? (atChance && chanceWarning),
          ]),
          decisions: [
            ...decisions,
            ...(categories.decision ? [categories.decision] : []),
            ...orientation.decisions,
            ...fitCheck.decisions,
          ],
          refusal: orientation.refusal ?? fitCheck.refusal ?? order.refusal ?? doubtOfHead(atChance),
          details: {
            ...details,
            leftOut: unscored > 0 ? { classes: lacking, count: unscored } : undefined,
            perClass: perClass.map(({ label, ...figures }) => ({ name: nameOfLabel(label), ...figures })),
          },
        };
      },
    };
  },
};
