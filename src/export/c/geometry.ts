// The steps that move or mix pixels, in C. Sizes are never worked out here: each stage says what it did to such a frame.
import type { AippFields } from '../../formats/aipp/fields.js';
import { aippOf } from '../../formats/aipp/settings.js';
import type { Margins, Raster, Region, Size } from '../../kernels/raster.js';
import type { ResizeMethod } from '../../kernels/resample.js';
import type { Mix } from '../../kernels/yuv.js';
import { range } from '../../lists.js';
import type { PlannedStep } from '../../pipeline/plan/plan.js';
import { builtInOf, UnstatedStageError } from '../../pipeline/plan/value-steps.js';
import { Notes } from '../../stages/notes.js';
import { type ColourOrder, sourceEncodingOf } from '../../stages/picture/aipp/encoding.js';
import { GREY_WEIGHTS } from '../../stages/picture/grayscale.js';
import { forChannel, lengthOf, type TensorSpec } from '../../tensor/tensor.js';
import { interpolated, resized } from './resampling.js';
import { type CSource, type Layer, single } from './source.js';

type Options = PlannedStep['options'];
type Writer = (source: CSource, input: Layer, step: PlannedStep) => Layer;

function cropped(source: CSource, input: Layer, { left, top, width, height }: Region): Layer {
  const body = [`return ${input.at(`y + ${top}`, `x + ${left}`, 'c')};`];
  return source.layer('crop', `Cuts out ${width}x${height}.`, { ...input, width, height }, body);
}

function padded(source: CSource, input: Layer, { left, top, right, bottom }: Margins, fill: readonly number[]): Layer {
  const levels = range(0, input.channels - 1).map((channel) => forChannel(fill, channel));
  const table = source.table('fill', input.type, input.type === 'float' ? levels.map(single) : levels);
  const made = { ...input, width: left + input.width + right, height: top + input.height + bottom };
  return source.layer('pad', `Pads to ${made.width}x${made.height}.`, made, [
    `if (y < ${top} || y >= ${top + input.height} || x < ${left} || x >= ${left + input.width}) return ${table}[c];`,
    `return ${input.at(`y - ${top}`, `x - ${left}`, 'c')};`,
  ]);
}

/** By the name of the fact that a stage records for it. */
const moves: Record<string, (source: CSource, input: Layer, fact: unknown, options: Options) => Layer> = {
  crop: (source, input, region) => cropped(source, input, region as Region),
  padding: (source, input, margins, { fill }) => padded(source, input, margins as Margins, fill as number[]),
  resize: (source, input, size, { method, pillow }) =>
    resized(source, input, size as Size, method as ResizeMethod, pillow as number | undefined),
};

/** A raster computes nothing until it is read, so this only asks the stage for its crops, resizes and paddings, in order. */
function moved(source: CSource, input: Layer, step: PlannedStep, spec: TensorSpec): Layer {
  const notes = new Notes();
  const raster = { width: input.width, height: input.height } as Raster;
  if (builtInOf(step)?.raster?.(raster, step.options, notes.contextFor(spec)) === raster) return input;
  const done = Object.entries(notes.facts).filter(([fact]) => fact in moves);
  if (done.length === 0) throw new UnstatedStageError(step.stage, 'it has no tables that a C loop could follow.');
  return done.reduce((layer, [fact, value]) => moves[fact]?.(source, layer, value, step.options) ?? layer, input);
}

const flip: Writer = (source, input, { options: { direction } }) => {
  const y = direction === 'horizontal' ? 'y' : `${input.height - 1} - y`;
  const x = direction === 'vertical' ? 'x' : `${input.width - 1} - x`;
  return source.layer('flip', 'Mirrors.', input, [`return ${input.at(y, x, 'c')};`]);
};

const grayscale: Writer = (source, input, { options, spec }) => {
  const weights = GREY_WEIGHTS[options.like as keyof typeof GREY_WEIGHTS];
  const terms = weights.map((weight, channel) => `${weight} * ${input.at('y', 'x', String(channel))}`);
  const made = { ...input, channels: Number(lengthOf(spec, 'channel')) };
  return source.layer('grey', 'Turns RGB to grey.', made, [`return (${terms.join(' + ')} + 32768) >> 16;`]);
};

const interpolate: Writer = (source, input, { options }) => {
  const {
    size: [height, width],
    like,
    antialias,
  } = options as { size: [number, number]; like: 'torch' | 'opencv'; antialias?: boolean };
  return interpolated(source, input, { width, height }, like, antialias);
};

/** `mixes` has one mix for each channel of the result. `share` is the weight of one of the pixels in `input`'s values. */
function mixed(source: CSource, input: Layer, mixes: readonly Mix[], share: number): Layer {
  const scaled = mixes.flatMap((mix) => mix.map((weight, i) => single(i < 3 ? weight * share : weight)));
  const table = source.table('shares', 'float', scaled);
  return source.layer('mix', 'Mixes R, G and B.', { ...input, channels: mixes.length }, [
    'float sum = 0.0f;',
    `for (int i = 0; i < 3; i++) sum += preprocess_times((float)${input.at('y', 'x', 'i')}, ${table}[c * 4 + i]);`,
    `return preprocess_clamp(preprocess_round(sum + ${table}[c * 4 + 3]), 0, 255);`,
  ]);
}

const aippInput: Writer = (source, input, { options }) => {
  const encoding = sourceEncodingOf(aippOf(options.config as AippFields), options.order as ColourOrder | undefined);
  if ('channels' in encoding) {
    const table = source.table(
      'channels',
      'int',
      encoding.channels.map((name) => 'RGB'.indexOf(name)),
    );
    const body = [`return ${table}[c] < 0 ? 255 : ${input.at('y', 'x', `${table}[c]`)};`];
    return source.layer(
      'order',
      "Orders a pixel's bytes for AIPP.",
      { ...input, channels: encoding.channels.length },
      body,
    );
  }
  const luma = mixed(source, input, [encoding.luma], 1);
  if (!encoding.chroma) return luma;
  const blocks = source.layer('block', 'Adds up each block of 2 x 2.', input, [
    'int32_t sum = 0;',
    `for (int i = 0; i < 4; i++) sum += ${input.at('y * 2 + i / 2', 'x * 2 + i % 2', 'c')};`,
    'return sum;',
  ]);
  const chroma = mixed(source, blocks, encoding.chroma, 1 / 4);
  const { height } = input;
  const body = [`return y < ${height} ? ${luma.at('y', 'x', '0')} : ${chroma.at(`y - ${height}`, 'x / 2', 'x % 2')};`];
  return source.layer('yuv', 'The rows of luma, and then those of chroma.', { ...luma, height: height * 1.5 }, body);
};

const writers: Record<string, Writer> = { flip, grayscale, interpolate, 'aipp-input': aippInput };

/** `spec` describes the step's input. */
export const geometryIn = (source: CSource, input: Layer, step: PlannedStep, spec: TensorSpec): Layer =>
  writers[step.stage]?.(source, input, step) ?? moved(source, input, step, spec);
