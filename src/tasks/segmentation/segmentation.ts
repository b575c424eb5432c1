import * as z from 'zod';
import { DataError } from '../../errors.js';
import { stemOf } from '../../formats/file-name.js';
import { readMask } from '../../labels/mask.js';
import { sum } from '../../lists.js';
import { counted, grouped, percent, some } from '../../wording.js';
import { columns, said } from '../figures.js';
import { describeOutputs } from '../outputs.js';
import {
  checkLabelSize,
  inputSizeOf,
  recordedPlacement,
  type Size,
  sizeIn,
  unplaceable,
  usualPlacement,
} from '../placement.js';
import type { Outcome, Sample, Task } from '../task.js';
import { type ClassMap, classMapOf, isScoreMap, layoutOf, onSource, UNSEEN } from './class-map.js';
import { figuresOf, Overlaps } from './overlaps.js';
import { palettePng, thumbnail, thumbnailSize } from './palette.js';

const USUAL_IGNORED = 255;
/** Stands for the class of a sample that has no result. */
const NO_ANSWER = UNSEEN - 1;
const MOST_PRINTED = 40;

const level = z.int().min(0);
const settings = z.strictObject({
  ignore: z
    .union([level, z.array(level), z.literal('none')], { error: 'expected a level, a list of levels, or none' })
    .optional()
    .describe("The masks' levels that do not count. By default 255."),
});

async function maskOf(sample: Sample) {
  if (sample.truth?.kind !== 'mask') return undefined;
  const mask = await readMask(sample.truth);
  checkLabelSize(sample, mask, 'its mask is');
  return mask;
}

export const segmentation: Task<z.output<typeof settings>, ClassMap> = {
  name: 'segmentation',
  settings,
  truths: ['mask'],
  needs: 'a map of classes, or of scores for each class',
  metrics: ['miou', 'pixelAccuracy'],
  saves: 'folder',
  // A detector's table is far from a picture's proportions.
  reads: (outputs, sample) => (layoutOf(outputs, sample)?.distortion ?? 2) < 1.5,
  likely: (outputs, sample) =>
    sample.truth !== undefined ||
    (inputSizeOf(sample) !== undefined && (layoutOf(outputs, sample)?.distortion ?? 1) < 0.1),
  start({ sample: first, outputs: firstOutputs, settings: { ignore }, sink, labelOffset = 0, ...context }) {
    const firstLayout = layoutOf(firstOutputs, first);
    const channels = firstLayout && isScoreMap(firstLayout) ? 2 : firstLayout?.channels;
    /** Unknown where the model gives classes and not scores. */
    const count = channels === 1 ? undefined : channels;
    const ignored = ignore === 'none' ? [] : [ignore ?? USUAL_IGNORED].flat();
    const nameOf = (label: number) =>
      context.classes?.[label] ?? context.model?.classes?.[label + labelOffset] ?? `class ${label}`;
    const [total, saved, seen] = [new Overlaps(), new Set<string>(), new Set<number>()];
    let assumed = false;

    /** Black and white masks have only 0 and 255, and there 255 is the object. */
    const isBlackAndWhite = ({ cells }: Overlaps) =>
      ignore === undefined &&
      (count ?? 2) === 2 &&
      cells.every(({ level, given }) => (level === 0 || level === 255) && (given <= 1 || given >= NO_ANSWER));

    function figures(overlaps: Overlaps, blackAndWhite = isBlackAndWhite(total)) {
      const cells = overlaps.cells
        .map(({ level, given, count }) => ({ label: blackAndWhite ? level / 255 : level, given, count }))
        .filter(({ label, given }) => given !== UNSEEN && !ignored.includes(label));
      return figuresOf(
        cells.map(({ given, ...cell }) => ({
          ...cell,
          choice: given === NO_ANSWER ? Number.NaN : given - labelOffset,
        })),
      );
    }

    function compare({ name }: Sample, mask: ArrayLike<number>, predicted: ArrayLike<number>): Overlaps {
      const overlaps = Overlaps.of(mask, predicted);
      const isStranger = (level: number) =>
        count !== undefined && level + labelOffset >= count && !ignored.includes(level);
      const stranger = overlaps.cells.find(({ level }) => isStranger(level) && level !== USUAL_IGNORED);
      if (stranger) {
        throw new DataError([
          `the mask of ${name} holds class ${stranger.level}, and the model has ${count} classes.`,
          'Are the masks for another model? --set segmentation.ignore leaves levels out, and --label-offset -1 is for classes that count from 1.',
        ]);
      }
      total.add(overlaps);
      return overlaps;
    }

    function placed(sample: Sample, map: ClassMap, mask: Size | undefined): ClassMap {
      const recorded = recordedPlacement(sample);
      if (recorded) return onSource(map, recorded);
      if (sizeIn(sample.facts) && (mask || sink)) throw unplaceable(sample);
      if (!mask) return map;
      assumed = true;
      return onSource(map, usualPlacement({ width: mask.width, height: mask.height }, map, 'stretched'));
    }

    function save({ name }: Sample, map: ClassMap): void {
      // a.jpg and a.png would share a stem.
      const stem = saved.has(stemOf(name)) ? name : stemOf(name);
      saved.add(stem);
      const data = map.data.map((given) => (given === UNSEEN ? given : given - labelOffset));
      sink?.add(`${stem}.png`, palettePng({ ...map, data }));
    }

    return {
      async add(sample, outputs) {
        const layout = layoutOf(outputs, sample);
        if (!layout)
          throw new DataError(`the result for ${sample.name} is ${describeOutputs(outputs)}, which is no picture.`);
        const mask = await maskOf(sample);
        const map = placed(sample, classMapOf(layout), mask);
        if (sink) save(sample, map);
        const own = mask && figures(compare(sample, mask.data, map.data));
        const given = Overlaps.of(map.data, map.data).cells.filter((cell) => cell.given !== UNSEEN);
        const labels = given.sort((a, b) => b.count - a.count).map((cell) => cell.given - labelOffset);
        for (const label of labels) seen.add(label);
        const describe = () => some(labels.map(nameOf));
        return {
          prediction: map,
          quality: own && (own.pixels > 0 ? own.miou : 1),
          describe,
          draw: () => ({
            caption: own?.pixels ? `mIoU ${own.miou.toFixed(2)}; found ${describe()}` : describe(),
            masks: { ...thumbnailSize(map), predicted: thumbnail(map), truth: mask && thumbnail(mask) },
          }),
        };
      },
      async miss(sample) {
        const mask = await maskOf(sample);
        if (mask) compare(sample, mask.data, new Uint16Array(mask.data.length).fill(NO_ANSWER));
      },
      agreement(a, b) {
        const cells = Overlaps.of(a.data, b.data).cells.filter(
          ({ level, given }) => level !== UNSEEN && given !== UNSEEN,
        );
        const pixels = (some: typeof cells) => sum(some.map(({ count }) => count));
        return { same: pixels(cells.filter(({ level, given }) => level === given)), all: pixels(cells) };
      },
      finish(): Outcome {
        if (!first.truth) {
          const summary = [
            `The pixels fall into ${counted(seen.size, 'class', 'classes')}: ${some([...seen].map(nameOf), 5)}.`,
          ];
          return { metrics: {}, atChance: false, summary, warnings: [], details: {} };
        }
        const { miou, pixelAccuracy, pixels, chance, perClass } = figures(total);
        if (pixels === 0)
          throw new DataError(
            `every pixel of the masks is ${ignored.join(' or ')}, which --set segmentation.ignore leaves out.`,
          );
        const objects = perClass.filter(({ label, count }) => label > 0 && count > 0);
        if (
          count === undefined &&
          objects.length > 0 &&
          objects.every(({ label }) => label > Math.max(...seen, 1) + 1) &&
          seen.size > 1
        )
          throw new DataError(
            `the masks hold the classes ${some(objects.map(({ label }) => String(label)))}, and the model gave none above ${Math.max(...seen)}. Are the masks for another model?`,
          );
        const blackAndWhite = isBlackAndWhite(total);
        const unseen = sum(total.cells.filter(({ given }) => given === UNSEEN).map(({ count }) => count));
        const atChance = chance < 1 && (pixelAccuracy - chance) / (1 - chance) < 0.05;
        const rows = perClass.map(({ label, iou }) => [nameOf(label), iou.toFixed(4)]);
        return {
          metrics: { miou, pixelAccuracy },
          atChance,
          summary: said([
            assumed && 'The pictures are assumed to have been stretched; --dataset would tell.',
            blackAndWhite && 'The masks hold only 0 and 255, so 255 was taken for class 1.',
            `  mIoU            ${miou.toFixed(4)}  (${counted(perClass.length, 'class', 'classes')})`,
            `  pixel accuracy  ${percent(pixelAccuracy)}  (${counted(pixels, 'pixel')})`,
          ]).concat(rows.length <= MOST_PRINTED ? columns([['class', 'IoU'], ...rows]) : []),
          warnings: said([
            unseen > 0 &&
              `${grouped(unseen)} pixels of the masks were cropped away before the model, and do not count.`,
            atChance &&
              'the pixels are classed no better than by chance. Check the preprocessing, and how the masks number their classes.',
          ]),
          details: {
            settings: { ignore: blackAndWhite ? [] : ignored },
            perClass: perClass.map(({ label, ...each }) => ({ name: nameOf(label), ...each })),
          },
        };
      },
    };
  },
};
