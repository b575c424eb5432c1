import * as z from 'zod';
import type { Decision } from '../../decisions.js';
import { DataError } from '../../errors.js';
import { stemOf } from '../../formats/file-name.js';
import { type Mask, readMask } from '../../labels/mask.js';
import { sum } from '../../lists.js';
import { release } from '../../tensor/release.js';
import { counted, grouped, percent, some } from '../../wording.js';
import { checkOrder } from '../classes/better-order.js';
import { choicesOf, leftOutWarning } from '../classes/choices.js';
import { columns, said } from '../figures.js';
import { FITS } from '../fit.js';
import { LabelOrientation, orientationSetting, turnedMask } from '../orientation.js';
import { describeOutputs, type Outputs } from '../outputs.js';
import { type Fit, FitCheck, recordedPlacement, type Size, sizeIn, unplaceable, usualPlacement } from '../placement.js';
import { type Sample, shareMetric, type Task, type TaskOutcome } from '../task.js';
import { type ClassMap, classMapOf, isScoreMap, layoutOf, looksLikeClassMap, onSource, UNSEEN } from './class-map.js';
import { finishedMaskAmong, readFinishedMask } from './finished-mask.js';
import { figuresOf, Overlaps } from './overlaps.js';
import { palettePng, thumbnail } from './palette.js';

const USUAL_IGNORED = 255;
/** Stands for the class of a sample that has no result. */
const NO_ANSWER = UNSEEN - 1;
const MOST_PRINTED = 40;

interface PlacedMap {
  map: ClassMap;
  /** The share of right pixels with each fit, where no dataset records which was used. */
  byFit?: ReadonlyMap<Fit, number>;
}

/** All that the figures need of one picture. */
interface ComparedMask extends Pick<PlacedMap, 'byFit'> {
  counts: Overlaps['counts'];
  /** The size of the mask's file. Absent without a mask. */
  stored?: Size;
  /** The share of right pixels with the mask as it is and turned, where its orientation is open. */
  byTurn?: readonly [number, number];
}

/** As transformers' `do_reduce_labels`. */
const reduced = (level: number) => (level === 0 || level === USUAL_IGNORED ? USUAL_IGNORED : level - 1);

const level = z.int().min(0);
const settings = z.strictObject({
  ignore: z
    .union([level, z.array(level), z.literal('none')], { error: 'expected a level, a list of levels, or none' })
    .optional()
    .describe(
      "The masks' levels that do not count. 255 never does, unless the model has such a class or this is none.",
    ),
  reduceLabels: z
    .boolean()
    .optional()
    .describe(
      "The masks' 0 does not count, and their classes count from 1, as in ADE20K. --label-offset overrules it.",
    ),
  orientation: orientationSetting,
});

export const segmentation: Task<z.output<typeof settings>, ClassMap> = {
  name: 'segmentation',
  settings,
  truths: ['mask'],
  needs: 'a map of classes, or of scores for each class',
  metrics: [shareMetric('miou', 'mIoU'), shareMetric('pixelAccuracy', 'pixel accuracy')],
  classMetrics: [shareMetric('iou', 'IoU'), shareMetric('recall')],
  saves: { folderOf: '.png' },
  keepsNoTensors: true,
  // A detector's table is far from a picture's proportions.
  reads: (outputs, sample) =>
    finishedMaskAmong(outputs) !== undefined || (layoutOf(outputs, sample)?.distortion ?? 2) < 1.5,
  likely: (outputs, sample) => sample.truth !== undefined || looksLikeClassMap(outputs, sample),
  start({ sample: first, outputs: firstOutputs, settings, sink, ...context }) {
    const isReduced = settings.reduceLabels && context.labelOffset === undefined;
    const { ignore: stated, orientation: form } = settings;
    const ignore = isReduced ? [stated === 'none' ? [] : (stated ?? []), 0].flat().map(reduced) : stated;
    const firstLayout = layoutOf(firstOutputs, first);
    const channels = firstLayout && isScoreMap(firstLayout) ? 2 : firstLayout?.channels;
    /** Unknown where the model gives classes and not scores. */
    const count = channels === 1 ? undefined : channels;
    const classes = choicesOf(count, context);
    const { choiceOf, knows, offset } = classes;
    const nameOf = (label: number) => classes.nameOf(label) ?? `class ${label}`;
    /** Whether a level of the masks is beyond every class. */
    const isBeyond = (level: number) =>
      offset === undefined ? level >= (context.classes?.length ?? Infinity) : level + offset >= (count ?? Infinity);
    const hasClass255 = count !== undefined && !isBeyond(USUAL_IGNORED);
    const ignored = ignore === 'none' ? [] : [...new Set([ignore ?? [], hasClass255 ? [] : USUAL_IGNORED].flat())];
    const orientation = new LabelOrientation('segmentation', form);
    const fitCheck = new FitCheck('stretched');
    const total = new Overlaps();
    const saved = new Set<string>();
    const seen = new Set<number>();
    let beyond: string | undefined;

    /** The mask on the decoded picture, and on it the other way round where its orientation is open. */
    async function masksOf(sample: Sample): Promise<{ mask?: Mask; otherwise?: Mask; stored?: Size }> {
      if (sample.truth?.kind !== 'mask') return {};
      const stored = await readMask(sample.truth);
      const mask = isReduced ? { ...stored, data: stored.data.map(reduced) } : stored;
      const { turn, otherwise } = orientation.of(sample, mask);
      const turned = otherwise ? turnedMask(mask, otherwise) : undefined;
      return { mask: turnedMask(mask, turn), otherwise: turned, stored: { width: mask.width, height: mask.height } };
    }

    /** Black and white masks have only 0 and 255, and there 255 is the object. */
    const isBlackAndWhite = ({ cells }: Overlaps) =>
      ignore === undefined &&
      (count ?? 2) === 2 &&
      cells.every(({ level, given }) => (level === 0 || level === 255) && (given <= 1 || given >= NO_ANSWER));

    function figures(overlaps: Overlaps, blackAndWhite = isBlackAndWhite(total)) {
      const cells = overlaps.cells
        .map(({ level, given, count }) => ({ label: blackAndWhite ? level / 255 : level, given, count }))
        .filter(({ label, given }) => given !== UNSEEN && !ignored.includes(label) && knows(label));
      return figuresOf(
        cells.map(({ given, ...cell }) => ({ ...cell, choice: given === NO_ANSWER ? Number.NaN : choiceOf(given) })),
      );
    }

    function addToTotal({ name }: Sample, overlaps: Overlaps): void {
      for (const { level } of overlaps.cells.filter(({ level }) => isBeyond(level) && !ignored.includes(level))) {
        const stored = isReduced ? level + 1 : level;
        const mismatch = `the mask of ${name} holds class ${stored}, and the model has ${count ?? context.classes?.length} classes. Are the masks for another model? --set segmentation.ignore leaves levels out.`;
        // The results will tell whether masks that go just one level too far count from 1.
        if (offset === undefined || isBeyond(level - 1)) throw new DataError(mismatch);
        beyond ??= mismatch;
      }
      total.add(overlaps);
    }

    /** Pixels that the model did not see count as wrong, so that a crop gains nothing by hiding them. */
    function rightShare(mask: Mask, map: ClassMap): number {
      const overlaps = Overlaps.of(mask.data, map.data);
      const { pixelAccuracy, pixels } = figures(overlaps, isBlackAndWhite(overlaps));
      return (pixelAccuracy * pixels) / mask.data.length;
    }

    function placed(sample: Sample, map: ClassMap, mask: Mask | undefined): PlacedMap {
      const recorded = recordedPlacement(sample);
      if (recorded) {
        const whole = onSource(map, recorded);
        release([map]);
        return { map: whole };
      }
      if (sizeIn(sample.facts) && (mask || sink)) throw unplaceable(sample);
      if (!mask) return { map };
      const placedWith = (fit: Fit) =>
        onSource(map, usualPlacement({ width: mask.width, height: mask.height }, map, fit));
      const byFit = new Map(FITS.map((fit) => [fit, rightShare(mask, placedWith(fit))]));
      return { map: placedWith('stretched'), byFit };
    }

    async function mapOf(sample: Sample, outputs: Outputs, mask: Mask | undefined): Promise<PlacedMap> {
      const file = finishedMaskAmong(outputs);
      if (file) {
        const { map, isWhole } = await readFinishedMask(file, sample, mask);
        return isWhole ? { map } : placed(sample, map, mask);
      }
      const layout = layoutOf(outputs, sample);
      if (layout) return placed(sample, classMapOf(layout), mask);
      throw new DataError(`the result for ${sample.name} is ${describeOutputs(outputs)}, which is no picture.`);
    }

    async function compare(sample: Sample, outputs: Outputs) {
      const { mask, otherwise, stored } = await masksOf(sample);
      const { map, byFit } = await mapOf(sample, outputs, mask);
      const { counts } = Overlaps.of((mask ?? map).data, map.data);
      const byTurn = mask && otherwise && ([rightShare(mask, map), rightShare(otherwise, map)] as const);
      return { mask, map, compared: { counts, stored, byFit, byTurn } satisfies ComparedMask };
    }

    function addDecoded(sample: Sample, { counts, stored, byFit, byTurn }: ComparedMask) {
      const overlaps = new Overlaps(counts);
      if (stored) {
        // The mask may have been read on another thread, whose notes stay there.
        orientation.of(sample, stored);
        addToTotal(sample, overlaps);
      }
      if (byFit) fitCheck.add((fit) => byFit.get(fit) ?? 0);
      if (byTurn) orientation.compare(...byTurn);
      const labels = overlaps.givenByArea.filter((given) => given !== UNSEEN).map((given) => choiceOf(given));
      for (const label of labels) seen.add(label);
      return { overlaps, labels };
    }

    function save({ name }: Sample, map: ClassMap): void {
      // a.jpg and a.png would share a stem.
      const stem = saved.has(stemOf(name)) ? name : stemOf(name);
      saved.add(stem);
      const data = map.data.map((given) => (given === UNSEEN ? given : choiceOf(given)));
      sink?.add(`${stem}.png`, palettePng({ ...map, data }));
    }

    return {
      splitAdd: {
        async decode(sample, outputs) {
          const { mask, map, compared } = await compare(sample, outputs);
          release(mask ? [mask, map] : [map]);
          return compared;
        },
        addDecoded,
      },
      async add(sample, outputs) {
        const { mask, map, compared } = await compare(sample, outputs);
        if (sink) save(sample, map);
        const { overlaps, labels } = addDecoded(sample, compared);
        const own = mask && figures(overlaps);
        const describe = () => some(labels.map(nameOf));
        return {
          prediction: map,
          quality: own && (own.pixels > 0 ? own.miou : 1),
          describe,
          draw: () => ({
            caption: own?.pixels ? `mIoU ${own.miou.toFixed(2)}; found ${describe()}` : describe(),
            legend: mask && 'The predicted mask comes first, and then the true one.',
            size: { width: map.width, height: map.height },
            panels: [[thumbnail(map, 'predicted')], ...(mask ? [[thumbnail(mask, 'truth')]] : [])],
          }),
        };
      },
      async miss(sample) {
        const { mask } = await masksOf(sample);
        if (mask) addToTotal(sample, Overlaps.of(mask.data, new Uint16Array(mask.data.length).fill(NO_ANSWER)));
      },
      agreement(a, b) {
        const cells = Overlaps.of(a.data, b.data).cells.filter(
          ({ level, given }) => level !== UNSEEN && given !== UNSEEN,
        );
        const pixels = (some: typeof cells) => sum(some.map(({ count }) => count));
        return { same: pixels(cells.filter(({ level, given }) => level === given)), all: pixels(cells) };
      },
      finish(): TaskOutcome {
        if (!first.truth) {
          const summary = [
            `The pixels fall into ${counted(seen.size, 'class', 'classes')}: ${some([...seen].map(nameOf), 5)}.`,
          ];
          return { metrics: {}, atChance: false, summary, warnings: [], details: {} };
        }
        const { miou, pixelAccuracy, pixels, chance, perClass, confusion } = figures(total);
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
        const unknown = total.cells.filter(({ level }) => !knows(level) && !ignored.includes(level));
        const lacking = [...new Set(unknown.map(({ level }) => nameOf(level)))];
        const unscored = sum(unknown.map(({ count }) => count));
        const order = checkOrder(confusion, classes, 'pixel accuracy', nameOf, beyond !== undefined);
        const decisions: Decision[] = classes.decision ? [classes.decision] : [];
        if (blackAndWhite)
          decisions.push({
            subject: 'masks',
            choice: '255 is class 1',
            evidence: 'shown',
            source: 'they hold only 0 and 255',
          });
        return {
          metrics: { miou, pixelAccuracy },
          atChance,
          summary: said([
            `  mIoU            ${miou.toFixed(4)}  (${counted(perClass.length, 'class', 'classes')})`,
            `  pixel accuracy  ${percent(pixelAccuracy)}  (${counted(pixels, 'pixel')})`,
          ]).concat(rows.length <= MOST_PRINTED ? columns([['class', 'IoU'], ...rows]) : []),
          warnings: said([
            unseen > 0 &&
              `${grouped(unseen)} pixels of the masks were cropped away before the model, and do not count.`,
            unscored > 0 && leftOutWarning(lacking, counted(unscored, 'pixel')),
            order.warning,
            atChance &&
              'the pixels are classed no better than by chance. The model may be broken, as by a bad quantisation, or may want another recipe.',
          ]),
          decisions: [...decisions, ...orientation.decisions, ...fitCheck.decisions],
          refusal: orientation.refusal ?? fitCheck.refusal ?? order.refusal ?? beyond,
          shareIfRematched: order.shareIfRematched,
          details: {
            leftOut: unscored > 0 ? { classes: lacking, count: unscored } : undefined,
            settings: { ignore: blackAndWhite ? [] : ignored },
            perClass: perClass.map(({ label, ...each }) => ({ name: nameOf(label), ...each })),
          },
        };
      },
    };
  },
};
