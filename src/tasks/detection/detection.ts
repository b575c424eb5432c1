import * as z from 'zod';
import { DataError } from '../../errors.js';
import type { TrueBox } from '../../labels/truth.js';
import { sum } from '../../lists.js';
import { counted, some } from '../../wording.js';
import { leftOutWarning } from '../classes/choices.js';
import { Counts, said, short } from '../figures.js';
import { LabelOrientation, orientationSetting, turnedBox, turnedSize, undoing } from '../orientation.js';
import { describeOutputs, type Outputs } from '../outputs.js';
import { type Fit, FitCheck, inputSizeOf, sizeIn } from '../placement.js';
import { type Context, type Sample, shareMetric, type Task } from '../task.js';
import { type Box, clipped, type Detection, overlap, pairUp, suppress } from './boxes.js';
import { categoriesOf, type SeenIds } from './categories.js';
import { ClassCheck, ENOUGH_OBJECTS } from './class-check.js';
import { CocoEvaluation } from './coco.js';
import { drawBoxes } from './draw.js';
import { finished } from './heads/finished.js';
import type { HeadHints } from './heads/head.js';
import { chooseHead, heads, headsReading, likelyHeads } from './heads/index.js';
import { locate } from './locate.js';
import { detectionMetrics, metricLines } from './metrics.js';
import { finishedDetections, imageIdOf } from './results.js';
import { trueBoxesOf } from './true-boxes.js';

/** The score from which a detection is drawn, and counts as a decision when two models are compared. */
const SURE = 0.25;
/** Below this mAP at IoU 0.5, a detector has found next to nothing. */
const CHANCE = 0.02;

const fraction = z.number().min(0).max(1);
const settings = z.strictObject({
  head: z
    .enum(heads.map(({ name }) => name))
    .optional()
    .describe('The layout of the outputs.'),
  score: fraction.optional().describe('The lowest score that is kept.'),
  iou: fraction.optional().describe('A box is dropped where it overlaps a better one by more than this.'),
  limit: z.int().min(1).optional().describe('The most detections per picture.'),
  everyClass: z.boolean().optional().describe('A box counts for each class that passes, not only for its best.'),
  acrossClasses: z.boolean().optional().describe('Boxes of different classes also suppress each other.'),
  clip: z.boolean().optional().describe('Cuts the boxes to the picture.'),
  classes: z.enum(['index', 'id']).optional().describe("Whether the model's classes count from 0 or are category ids."),
  orientation: orientationSetting,
});

const hintsOf = (sample: Sample, { model, classes }: Context): HeadHints => ({
  input: inputSizeOf(sample),
  classes: (model?.classes ?? classes)?.length,
});

const sureOf = <T extends { score: number }>(detections: readonly T[]) =>
  detections.filter(({ score }) => score >= SURE);

/** How well boxes cover the objects, whatever their classes: from 0 to 1. */
function coverage(found: readonly { box: Box }[], objects: readonly TrueBox[]): number {
  const overlaps = [...pairUp(found, objects)].map(([a, b]) => overlap(a.box, b.box));
  return sum(overlaps) / Math.max(objects.length, 1);
}

export const detection: Task<z.output<typeof settings>, Detection[]> = {
  name: 'detection',
  settings,
  truths: ['boxes'],
  needs: `the outputs of a detection head (${heads.map(({ name }) => name).join(', ')})`,
  metrics: detectionMetrics,
  classMetrics: [shareMetric('ap', 'AP'), shareMetric('recall')],
  saves: 'file',
  finished: finishedDetections,
  reads: (outputs, sample, context) => headsReading(outputs, hintsOf(sample, context)).length > 0,
  likely: (outputs, sample, context) =>
    sample.truth !== undefined ||
    (inputSizeOf(sample) !== undefined && likelyHeads(outputs, hintsOf(sample, context)).length > 0),
  start({
    sample: first,
    outputs: firstOutputs,
    settings: { head: named, classes: numbering, orientation: form, ...given },
    ahead = () => [[first, firstOutputs]],
    sink,
    ...context
  }) {
    const head = chooseHead(firstOutputs, hintsOf(first, context), named, context.model?.head);
    const rules = { ...head.rules, ...given };
    const count = head.read(firstOutputs, hintsOf(first, context))?.classes;
    const idOffset = numbering ? { id: 0, index: undefined }[numbering] : head.idOffset?.(firstOutputs);
    const orientation = new LabelOrientation('detection', form);
    const seen = head === finished ? lookAhead : undefined;
    const categories = categoriesOf({ count, idOffset, seen, stated: numbering !== undefined }, context);
    const nameOfLabel = (label: number) => context.classes?.[label] ?? `class ${label}`;
    const evaluation = new CocoEvaluation();
    const classCheck = new ClassCheck(categories, nameOfLabel);
    const fitCheck = new FitCheck(head.fit);
    const leftOut = new Counts();
    const totals = { found: 0, saved: 0 };
    sink?.write('[');

    /** `turn` lays the labels on the decoded picture. Boxes that another program has finished lie as the labels do. */
    function detect(sample: Sample, outputs: Outputs, turn = 1) {
      const reading = head.read(outputs, hintsOf(sample, context));
      if (!reading)
        throw new DataError(`the result for ${sample.name} is ${describeOutputs(outputs)}, not ${head.form}.`);
      const { candidates, units } = reading.decode(rules);
      const kept = suppress(candidates, rules);
      const exact = Boolean(sample.truth ?? sink);
      function placedWith(fit: Fit) {
        const { size, toSource } = locate(sample, units, fit, exact);
        return kept.map(({ box, score, index }) => {
          const placed = units === 'source' && size ? turnedBox(box, turnedSize(size, turn), turn) : toSource(box);
          return { box: rules.clip && size ? clipped(placed, size) : placed, score, index };
        });
      }
      return { ...locate(sample, units, head.fit, exact), placedWith };
    }

    function lookAhead(): SeenIds {
      const ids = new Set<number>();
      const pairs: { id: number; label: number }[] = [];
      for (const [sample, outputs] of ahead()) {
        const truth = trueBoxesOf(sample, orientation);
        const found = detect(sample, outputs, truth?.turn).placedWith(head.fit);
        for (const { index } of found) ids.add(index);
        if (!truth || pairs.length >= ENOUGH_OBJECTS) continue;
        const surest = found.slice(0, truth.boxes.length);
        for (const [{ index }, { label }] of pairUp(surest, truth.boxes)) pairs.push({ id: index, label });
      }
      return { ids, pairs };
    }

    function knownOf({ name }: Sample, objects: readonly TrueBox[]): TrueBox[] {
      for (const { label } of objects) {
        if (!categories.knows(label)) leftOut.add(label);
        else if (!context.classes && count !== undefined && label + (categories.offset ?? -Infinity) >= count)
          throw new DataError(
            `the labels give ${name} an object of class ${label}, and the model has ${counted(count, 'class', 'classes')}.`,
          );
      }
      return objects.filter(({ label }) => categories.knows(label));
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

    return {
      add(sample, outputs) {
        const truth = trueBoxesOf(sample, orientation);
        const objects = truth && knownOf(sample, truth.boxes);
        const { size, assumed, placedWith } = detect(sample, outputs, truth?.turn);
        const detections = placedWith(head.fit).map((each) => ({ ...each, label: categories.labelOf(each.index) }));
        totals.found += detections.length;
        const precision = objects && evaluation.add(imageIdOf(sample), detections, objects);
        const sure = sureOf(detections);
        if (objects) classCheck.add(detections, sure, objects);
        if (objects && assumed) fitCheck.add((fit) => coverage(sureOf(placedWith(fit)), objects));
        if (truth?.otherwise) orientation.compare(coverage(sure, truth.boxes), coverage(sure, truth.otherwise));
        save(sample, detections, truth?.turn);
        const confidence = detections[0]?.score;
        return {
          prediction: sure,
          // In a picture with no objects, the surest detection is the worst mistake.
          get quality() {
            return precision && (precision() ?? Math.max(1 - (confidence ?? 0), 0));
          },
          confidence,
          describe: () => some(sure.map(({ index }) => categories.nameOf(index))) || 'nothing',
          draw: () => ({ ...drawBoxes(sure, objects, categories.nameOf, nameOfLabel), size }),
        };
      },
      miss(sample) {
        const truth = trueBoxesOf(sample, orientation);
        if (truth) evaluation.add(imageIdOf(sample), [], knownOf(sample, truth.boxes));
      },
      agreement(a, b) {
        const same = pairUp(a, b, (x, y) => (x.label ?? x.index) === (y.label ?? y.index)).size;
        return { same, all: a.length + b.length - same };
      },
      finish() {
        sink?.write('\n]\n');
        const used = said([
          `score from ${rules.score}`,
          rules.iou !== undefined && `NMS at IoU ${rules.iou} ${rules.acrossClasses ? 'across classes' : 'by class'}`,
          rules.everyClass && 'every class of a box',
          rules.limit !== undefined && `at most ${rules.limit} per picture`,
          rules.clip && 'clipped',
        ]);
        const how = heads.includes(head) ? ` from the ${head.name} head: ${used.join(', ')}` : '';
        const summary = [`${counted(totals.found, 'detection')}${how}.`];
        const details = { settings: { head: head.name, ...rules }, predictions: totals.found };
        if (!first.truth) return { metrics: {}, atChance: false, summary, warnings: [], details };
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
            order.warning ?? (atChance && chanceWarning),
          ]),
          decisions: [
            ...(categories.decision ? [categories.decision] : []),
            ...orientation.decisions,
            ...fitCheck.decisions,
          ],
          refusal: orientation.refusal ?? fitCheck.refusal ?? order.refusal,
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
