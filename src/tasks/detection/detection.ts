import { posix } from 'node:path';
import * as z from 'zod';
import { DataError } from '../../errors.js';
import { stemOf } from '../../formats/file-name.js';
import { inPixels, type TrueBox } from '../../labels/truth.js';
import { counted, some } from '../../wording.js';
import { columns, said, short } from '../figures.js';
import { describeOutputs, type Outputs } from '../outputs.js';
import { checkLabelSize, inputSizeOf, sizeIn } from '../placement.js';
import type { Context, Drawing, Sample, Task } from '../task.js';
import { clipped, type Detection, pairUp, suppress } from './boxes.js';
import { categoriesOf } from './categories.js';
import { CocoEvaluation } from './coco.js';
import { CHANCE, Doubts } from './doubts.js';
import type { Clues } from './heads/head.js';
import { chooseHead, heads, headsReading, likelyHeads } from './heads/index.js';
import { locate } from './locate.js';

/** The score from which a detection is drawn, and counts as a decision when two models are compared. */
const SURE = 0.25;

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
});

const cluesOf = (sample: Sample, { model, classes }: Context): Clues => ({
  input: inputSizeOf(sample),
  classes: (model?.classes ?? classes)?.length,
});

/** The labels' id or else, as in Ultralytics' results, the file's stem: as a number where it is one. */
export function imageIdOf({ name, truth }: Pick<Sample, 'name' | 'truth'>): number | string {
  const stem = posix.basename(stemOf(name));
  return (truth?.kind === 'boxes' ? truth.imageId : undefined) ?? (/^\d{1,15}$/.test(stem) ? Number(stem) : stem);
}

function trueBoxesOf(sample: Sample): TrueBox[] | undefined {
  const { truth } = sample;
  if (truth?.kind !== 'boxes') return undefined;
  checkLabelSize(sample, sizeIn(truth), 'the labels are for a picture of');
  const size = sizeIn(sample.facts);
  if (size) return inPixels(truth, size.width, size.height).boxes;
  if (truth.fractions)
    throw new DataError("YOLO's labels do not state the pictures' sizes. Give the prepared dataset with --dataset.");
  return truth.boxes;
}

const sureOf = (detections: readonly Detection[]) => detections.filter(({ score }) => score >= SURE);

function metricLines(metrics: ReturnType<CocoEvaluation['finish']>['metrics']): string[] {
  const cells = (...values: number[]) => values.map((value) => (value < 0 ? '-' : value.toFixed(4)));
  const { map, map50, map75, mapSmall, mapMedium, mapLarge, ar100, arSmall, arMedium, arLarge } = metrics;
  return columns([
    ['', 'all', 'small', 'medium', 'large', 'IoU 0.5', 'IoU 0.75'],
    ['mAP', ...cells(map, mapSmall, mapMedium, mapLarge, map50, map75)],
    ['recall', ...cells(ar100, arSmall, arMedium, arLarge)],
  ]);
}

export const detection: Task<z.output<typeof settings>, Detection[]> = {
  name: 'detection',
  settings,
  truths: ['boxes'],
  needs: `the outputs of a detection head (${heads.map(({ name }) => name).join(', ')})`,
  metrics: [
    'map',
    'map50',
    'map75',
    'mapSmall',
    'mapMedium',
    'mapLarge',
    'ar1',
    'ar10',
    'ar100',
    'arSmall',
    'arMedium',
    'arLarge',
  ],
  saves: 'file',
  reads: (outputs, sample, context) => headsReading(outputs, cluesOf(sample, context)).length > 0,
  likely: (outputs, sample, context) =>
    sample.truth !== undefined ||
    (inputSizeOf(sample) !== undefined && likelyHeads(outputs, cluesOf(sample, context)).length > 0),
  start({
    sample: first,
    outputs: firstOutputs,
    settings: { head: named, classes: numbering, ...given },
    sink,
    ...context
  }) {
    const head = chooseHead(firstOutputs, cluesOf(first, context), named, context.model?.head);
    const rules = { ...head.rules, ...given };
    const { classes: count, fromZero } = head.read(firstOutputs, cluesOf(first, context)) ?? {};
    const idOffset = numbering ? { id: 0, index: undefined }[numbering] : head.idOffset?.(firstOutputs);
    const categories = categoriesOf({ count, idOffset, fromZero, stated: numbering !== undefined }, context);
    const nameOfLabel = (label: number) => context.classes?.[label] ?? `class ${label}`;
    const [evaluation, doubts] = [new CocoEvaluation(), new Doubts(categories.nameOf, nameOfLabel)];
    const unscored = new Set<number>();
    const totals = { found: 0, saved: 0, assumed: false };
    sink?.write('[');

    function detect(sample: Sample, outputs: Outputs) {
      const reading = head.read(outputs, cluesOf(sample, context));
      if (!reading)
        throw new DataError(`the result for ${sample.name} is ${describeOutputs(outputs)}, not ${head.form}.`);
      const { candidates, units } = reading.decode(rules);
      const { size, assumed, toSource } = locate(sample, units, head, Boolean(sample.truth ?? sink));
      const detections = suppress(candidates, rules).map(({ box, score, index }) => ({
        box: rules.clip && size ? clipped(toSource(box), size) : toSource(box),
        score,
        index,
        label: categories.labelOf(index),
      }));
      totals.found += detections.length;
      totals.assumed ||= assumed;
      return { detections, size };
    }

    function objectsOf(sample: Sample): TrueBox[] | undefined {
      const objects = trueBoxesOf(sample);
      for (const { label } of objects ?? []) {
        if (!categories.knows(label)) unscored.add(label);
        if (!context.classes && count !== undefined && label + (context.labelOffset ?? 0) >= count)
          throw new DataError(
            `the labels give ${sample.name} an object of class ${label}, and the model has ${counted(count, 'class', 'classes')}.`,
          );
      }
      return objects?.filter(({ label }) => categories.knows(label));
    }

    function save(sample: Sample, detections: readonly Detection[]): void {
      for (const { box, score, index, label } of sink ? detections : []) {
        if (sample.truth && label === undefined) continue;
        const bbox = box.map((value) => Number(value.toFixed(3)));
        const entry = { image_id: imageIdOf(sample), category_id: categories.idOf(index), bbox, score: short(score) };
        sink?.write(`${totals.saved++ > 0 ? ',' : ''}\n${JSON.stringify(entry)}`);
      }
    }

    function drawing(sure: Detection[], objects: TrueBox[] | undefined, size = { width: 1, height: 1 }): Drawing {
      const pairs = objects && pairUp(sure, objects, (a, b) => a.label === b.label);
      const found = new Set(pairs?.values());
      const predicted = sure.map((each) => ({
        box: each.box,
        name: categories.nameOf(each.index),
        score: each.score,
        matched: pairs?.has(each),
      }));
      const counting = (objects ?? []).filter(({ ignore }) => !ignore);
      const truth = counting.map((each) => ({
        box: each.box,
        name: nameOfLabel(each.label),
        matched: found.has(each),
      }));
      const caption = pairs
        ? `found ${truth.filter(({ matched }) => matched).length} of ${counted(truth.length, 'object')}, with ${counted(sure.length - pairs.size, 'false box', 'false boxes')}`
        : counted(sure.length, 'object');
      return { caption, boxes: { ...size, predicted, truth } };
    }

    return {
      add(sample, outputs) {
        const objects = objectsOf(sample);
        const { detections, size } = detect(sample, outputs);
        const precision = objects && evaluation.add(imageIdOf(sample), detections, objects);
        const sure = sureOf(detections);
        if (objects) doubts.add(detections, sure, objects);
        save(sample, detections);
        const confidence = detections[0]?.score;
        return {
          prediction: sure,
          // In a picture with no objects, the surest detection is the worst mistake.
          get quality() {
            return precision && (precision() ?? Math.max(1 - (confidence ?? 0), 0));
          },
          confidence,
          describe: () => some(sure.map(({ index }) => categories.nameOf(index))) || 'nothing',
          draw: () => drawing(sure, objects, size),
        };
      },
      miss(sample) {
        const objects = objectsOf(sample);
        if (objects) evaluation.add(imageIdOf(sample), [], objects);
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
        const summary = said([
          `${counted(totals.found, 'detection')}${heads.includes(head) ? ` from the ${head.name} head: ${used.join(', ')}` : ''}.`,
          totals.assumed && `The pictures are assumed to have been ${head.fit}; --dataset would tell.`,
        ]);
        const details = { settings: { head: head.name, ...rules }, predictions: totals.found };
        if (!first.truth) return { metrics: {}, atChance: false, summary, warnings: [], details };
        const { metrics, perClass } = evaluation.finish();
        if (perClass.length === 0)
          throw new DataError("the labels give these pictures no object of the model's classes.");
        const left =
          unscored.size > 0 ? `; ${counted(unscored.size, 'class', 'classes')} that the model lacks went unscored` : '';
        return {
          metrics,
          atChance: metrics.map50 < CHANCE,
          summary: [...summary, `Classes: ${categories.how}${left}.`, ...metricLines(metrics)],
          warnings: doubts.warnings(metrics.map50, perClass),
          details: {
            ...details,
            perClass: perClass.map(({ label, ...figures }) => ({ name: nameOfLabel(label), ...figures })),
          },
        };
      },
    };
  },
};
