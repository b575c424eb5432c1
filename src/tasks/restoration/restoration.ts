import * as z from 'zod';
import type { Decision } from '../../decisions.js';
import { DataError } from '../../errors.js';
import { stemOf } from '../../formats/file-name.js';
import { loadSharp } from '../../kernels/picture.js';
import { whole } from '../../kernels/raster.js';
import { cheapest, itemAt, zip } from '../../lists.js';
import { Statistics } from '../../tensor/statistics.js';
import { counted } from '../../wording.js';
import { Counts, columns, said } from '../figures.js';
import { finishedName } from '../finished.js';
import { describeOutputs, type Outputs, valueAt } from '../outputs.js';
import { inputSizeOf, type Size, sizeIn, sizeText } from '../placement.js';
import type { Sample, Task, TaskOutcome } from '../task.js';
import {
  AS_IN_FILES,
  cut,
  decodePixels,
  greyOf,
  interleaved,
  lumaOf,
  type PixelCoding,
  pixelsIn,
  planesOf,
  readTarget,
} from './planes.js';
import { meanSquaredError, type PlanarPicture, psnrOf, ssimOf } from './similarity.js';

/** Two models agree on a value where they are within so many levels. */
const AGREEMENT = 1;
/** Another coding of the output is clearly better where its mean PSNR is this much higher. */
const CLEARLY = 1;
/** The squared error of rounding to whole levels, which even a perfect picture has. */
const ROUNDING = 1 / 12;
/** Fewer pictures cannot tell recipes apart. */
const LEAST_PICTURES = 4;

const range = z.enum(['0..255', '0..1', '-1..1']);
const order = z.enum(['rgb', 'bgr']);
const settings = z.strictObject({
  range: range.optional().describe("The output's values for black and white. By default the targets show it."),
  order: order.optional().describe("The order of the output's channels. By default the targets show it."),
  luma: z.boolean().default(false).describe('Compares only the Y of YCbCr, as most papers do.'),
  border: z.int().min(0).default(0).describe('Leaves out so many pixels at each edge. Papers often take the scale.'),
  window: z
    .enum(['uniform', 'gaussian'])
    .default('uniform')
    .describe("SSIM's window: scikit-image's default of 7 by 7, or the Gaussian of the original paper."),
});

const savedPicture = (outputs: Outputs) => outputs.find(({ name }) => name === finishedName('restoration'));

const codingText = ({ range, order }: PixelCoding) => `${order.toUpperCase()}, ${range.replace('..', ' to ')}`;

/** Without a target, the values themselves must tell. A model overshoots its range a little. */
function rangeOfValues(values: Parameters<Statistics['add']>[0]): PixelCoding['range'] {
  const { min, max } = new Statistics().add(values);
  if (max > 4) return '0..255';
  return min < -0.4 ? '-1..1' : '0..1';
}

/** A picture that was reduced by a whole factor has lost the target's last few rows and columns. */
async function targetOf(sample: Sample, restored: Size & { channels: number }): Promise<PlanarPicture | undefined> {
  if (sample.truth?.kind !== 'picture') return undefined;
  const target = await readTarget(sample.truth.path, sample.facts.upright !== false);
  const input = inputSizeOf(sample);
  const factor = input ? Math.max(restored.width / input.width, 1) : 1;
  const fits = (side: keyof Size) => target[side] >= restored[side] && target[side] < restored[side] + factor;
  if (fits('width') && fits('height')) return cut(restored.channels === 1 ? greyOf(target) : target, whole(restored));
  const source = sizeIn(sample.facts);
  const isResized = source && input && sizeText(source) !== sizeText(input);
  throw new DataError([
    `the model gives ${sizeText(restored)} for ${sample.name}, and its target is ${sizeText(target)}.`,
    isResized
      ? `The picture was brought from ${sizeText(source)} to ${sizeText(input)} first. Give pictures of the model's size, or a model with free axes.`
      : 'Are the targets for another scale?',
  ]);
}

/** The error of a picture that has only the target's mean colour. */
function flatError(target: PlanarPicture): number {
  const flat = (plane: PlanarPicture['planes'][number]) =>
    plane.slice().fill(new Statistics().add(plane).sum / plane.length);
  return meanSquaredError(target, { ...target, planes: target.planes.map(flat) });
}

export const restoration: Task<z.output<typeof settings>, PlanarPicture> = {
  name: 'restoration',
  settings,
  truths: ['picture'],
  needs: 'a picture of one or three channels',
  metrics: [
    { name: 'psnr', title: 'PSNR', format: 'number', better: 'higher' },
    { name: 'ssim', title: 'SSIM', format: 'number', better: 'higher' },
  ],
  saves: { folderOf: '.png' },
  reads: (outputs) => (savedPicture(outputs) ?? pixelsIn(outputs)) !== undefined,
  // Three channels could as well be the scores of three classes.
  likely: (_, { truth }) => truth !== undefined,
  start({ sample: first, outputs: firstOutputs, settings, sink }) {
    const { luma, border, window } = settings;
    const stated = savedPicture(firstOutputs) ? AS_IN_FILES : settings;
    const codings = (stated.range ? [stated.range] : range.options).flatMap((range) =>
      (stated.order ? [stated.order] : order.options).map((order): PixelCoding => ({ range, order })),
    );
    let coding: PixelCoding | undefined;
    const psnrWith = new Counts<PixelCoding>();
    const totals = { pictures: 0, psnr: 0, ssim: 0, flat: 0 };
    const saved = new Set<string>();

    function compared(picture: PlanarPicture): PlanarPicture {
      const inside = {
        left: border,
        top: border,
        width: picture.width - 2 * border,
        height: picture.height - 2 * border,
      };
      if (inside.width < 1 || inside.height < 1)
        throw new DataError(`--set restoration.border=${border} leaves nothing of a picture of ${sizeText(picture)}.`);
      return cut(luma ? lumaOf(picture) : picture, inside);
    }

    function measure(restored: PlanarPicture, target: PlanarPicture) {
      const ours = compared(restored);
      const theirs = compared(target);
      const error = meanSquaredError(ours, theirs);
      const ssim = ssimOf(ours, theirs, window) ?? Number.NaN;
      return { error, psnr: psnrOf(error), ssim, flat: psnrOf(flatError(theirs)) };
    }

    /** The first sample settles the coding. */
    async function compare(sample: Sample, outputs: Outputs) {
      const file = savedPicture(outputs);
      const stored = file ? await decodePixels(Buffer.from(file.values), false) : pixelsIn(outputs);
      if (!stored)
        throw new DataError(`the result for ${sample.name} is ${describeOutputs(outputs)}, which is no picture.`);
      const target = await targetOf(sample, stored);
      const byCoding = target ? codings.map((each) => psnrOf(meanSquaredError(planesOf(stored, each), target))) : [];
      if (target) coding ??= cheapest(zip(codings, byCoding), ([, psnr]) => -psnr).item[0];
      coding ??= { range: stated.range ?? rangeOfValues(stored.values), order: stated.order ?? 'rgb' };
      const restored = planesOf(stored, coding);
      return { restored, target, measured: target && { ...measure(restored, target), byCoding } };
    }

    function addDecoded(_: Sample, measured: Awaited<ReturnType<typeof compare>>['measured']): void {
      totals.pictures++;
      if (!measured) return;
      for (const [each, psnr] of zip(codings, measured.byCoding)) psnrWith.add(each, psnr);
      for (const figure of ['psnr', 'ssim', 'flat'] as const) totals[figure] += measured[figure];
    }

    async function save({ name }: Sample, picture: PlanarPicture): Promise<void> {
      // a.jpg and a.png would share a stem.
      const stem = saved.has(stemOf(name)) ? name : stemOf(name);
      saved.add(stem);
      const { data, ...size } = interleaved(picture);
      const sharp = await loadSharp();
      sink?.add(
        `${stem}.png`,
        await sharp(data, { raw: { ...size, channels: 3 } })
          .png()
          .toBuffer(),
      );
    }

    return {
      splitAdd: { decode: async (sample, outputs) => (await compare(sample, outputs)).measured, addDecoded },
      async add(sample, outputs) {
        const { restored, target, measured: figures } = await compare(sample, outputs);
        addDecoded(sample, figures);
        if (sink) await save(sample, restored);
        const describe = () =>
          figures ? `PSNR ${figures.psnr.toFixed(2)} dB, SSIM ${figures.ssim.toFixed(4)}` : sizeText(restored);
        return {
          prediction: restored,
          quality: figures && 1 / (1 + figures.error / 1000),
          error: figures && Math.sqrt(figures.error + ROUNDING),
          describe,
          draw: () => ({
            caption: describe(),
            legend: `The model's input comes first, then the model's picture${target ? ', and then the target' : ''}.`,
            pictures: [restored, ...(target ? [target] : [])].map(interleaved),
          }),
        };
      },
      // No error can be put on an absent picture, so it is left out.
      miss() {},
      agreement(a, b) {
        const all = a.planes.length * a.width * a.height;
        if (sizeText(a) !== sizeText(b) || a.planes.length !== b.planes.length) return { same: 0, all };
        let same = 0;
        for (const [channel, ours] of a.planes.entries()) {
          const theirs = itemAt(b.planes, channel);
          for (let i = 0; i < ours.length; i++)
            same += Number(Math.abs(valueAt(ours, i) - valueAt(theirs, i)) <= AGREEMENT);
        }
        return { same, all };
      },
      finish(): TaskOutcome {
        const { pictures } = totals;
        const taken = coding ?? itemAt(codings, 0);
        const shownBy = first.truth ? 'no other suits the targets better' : "the first output's values";
        const decision: Decision = {
          subject: 'output',
          choice: codingText(taken),
          evidence: 'shown',
          source: shownBy,
        };
        const common = {
          decisions: codings.length > 1 ? [decision] : [],
          details: { settings: { ...settings, ...taken } },
        };
        if (!first.truth)
          return {
            ...common,
            metrics: {},
            atChance: false,
            summary: [`${counted(pictures, 'picture')}.`],
            warnings: [],
          };
        const psnr = totals.psnr / pictures;
        const ssim = totals.ssim / pictures;
        const isFarOff = totals.psnr < totals.flat;
        const better = cheapest(codings, (each) => -psnrWith.of(each)).item;
        const isMisread = psnrWith.of(better) > psnrWith.of(taken) + CLEARLY * pictures;
        return {
          ...common,
          metrics: { psnr, ...(!Number.isNaN(ssim) && { ssim }) },
          atChance: isFarOff && pictures >= LEAST_PICTURES,
          luck: Number(pictures < LEAST_PICTURES),
          summary: columns([['PSNR, dB', psnr.toFixed(4)], ...(Number.isNaN(ssim) ? [] : [['SSIM', ssim.toFixed(4)]])]),
          warnings: said([
            Number.isNaN(ssim) && "there is no SSIM, since a picture is smaller than SSIM's window.",
            isFarOff &&
              "the pictures are further from their targets than the targets' mean colours are. Check the preprocessing.",
          ]),
          refusal: isMisread
            ? `the first output suits its target as ${codingText(taken)}, and the others as ${codingText(better)}. Give --set restoration.range=${better.range} --set restoration.order=${better.order}.`
            : undefined,
        };
      },
    };
  },
};
