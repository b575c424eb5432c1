import { suggest, UsageError } from '../errors.js';
import { HOST_STAGES, MODEL_ORDER } from '../formats/aipp/comments.js';
import { parseAippConfig } from '../formats/aipp/config.js';
import { type AippFields, matrixFields } from '../formats/aipp/fields.js';
import { type Aipp, type AippFormat, aippOf } from '../formats/aipp/settings.js';
import { IMAGE_AXES, padded, rasterFromTensor, type Size, whole } from '../kernels/raster.js';
import { inTurn } from '../kernels/turns.js';
import { itemAt, range, zip } from '../lists.js';
import { demandsOf } from '../models/demand.js';
import { normalizingOf, UnstatedStageError, type ValueSteps } from '../pipeline/plan/value-steps.js';
import { deviceValue, runAipp } from '../stages/picture/aipp/device.js';
import { encodeSource } from '../stages/picture/aipp/encoding.js';
import { FLOAT16_MAX } from '../tensor/dtype.js';
import { type Normalizing, type Tensor, ZERO_CHANNEL } from '../tensor/tensor.js';
import { transpose } from '../tensor/transpose.js';
import { shellWord } from '../wording.js';
import type { ExportForm, ExportRequest } from './form.js';
import { channelsOf, differenceOf, takenBy, valueStepsFor } from './pixels.js';

const MAX_SIDE = 4096;

const FORMATS: Record<string, AippFormat> = {
  RGB888_U8: 'RGB888_U8',
  XRGB8888_U8: 'XRGB8888_U8',
  YUV420SP_U8: 'YUV420SP_U8',
  NV12: 'YUV420SP_U8',
  YUV400_U8: 'YUV400_U8',
};

/** From YUV to R, G and B, in 256ths, as ATC's manual lists them. `black` is luma's bias. */
// biome-ignore format: a matrix to a line
const MATRICES: Record<string, { rows: number[][]; black: number }> = {
  'bt601-full': { rows: [[256, 0, 359], [256, -88, -183], [256, 454, 0]], black: 0 },
  'bt601-limited': { rows: [[298, 0, 409], [298, -100, -208], [298, 516, 0]], black: 16 },
  'bt709-full': { rows: [[256, 0, 403], [256, -48, -120], [256, 475, 0]], black: 0 },
  'bt709-limited': { rows: [[298, 0, 459], [298, -55, -136], [298, 541, 0]], black: 16 },
};
const USUAL_MATRIX = 'bt601-full';

function chosen<Value>(flag: string, given: string, table: Record<string, Value>): Value {
  const found = Object.entries(table).find(([name]) => name.toLowerCase() === given.toLowerCase());
  if (!found) throw new UsageError(`unknown ${flag} "${given}". ${suggest(given, Object.keys(table))}`);
  return found[1];
}

function formatFor(order: string, { pixelFormat, colorMatrix }: ExportRequest): AippFormat {
  const isGrey = order.length === 1;
  const format = chosen('--pixel-format', pixelFormat ?? (isGrey ? 'YUV400_U8' : 'RGB888_U8'), FORMATS);
  if (isGrey !== (format === 'YUV400_U8'))
    throw new UsageError(
      `the recipe gives ${isGrey ? 'grey' : 'colour'} pictures, and --pixel-format ${format} does not.`,
    );
  if (colorMatrix && format !== 'YUV420SP_U8') throw new UsageError('--color-matrix needs --pixel-format YUV420SP_U8.');
  return format;
}

/** NV12 has even sides, so an odd one comes a pixel longer and is cropped. Without a size, ATC takes the model's. */
function sizeFields(format: AippFormat, { height, width }: Partial<Size>): AippFields {
  if (!height || !width) return {};
  if (Math.max(height, width) > MAX_SIDE)
    throw new UsageError(`AIPP takes sides of up to ${MAX_SIDE}, and the recipe gives ${width}x${height}.`);
  const stored = (length: number) => (format === 'YUV420SP_U8' ? length + (length % 2) : length);
  const source = { src_image_size_w: stored(width), src_image_size_h: stored(height) };
  if (stored(width) === width && stored(height) === height) return source;
  return { ...source, crop: true, load_start_pos_w: 0, load_start_pos_h: 0, crop_size_w: width, crop_size_h: height };
}

function colourFields(format: AippFormat, order: string, matrix: string): AippFields {
  if (format === 'YUV400_U8') return {};
  if (format !== 'YUV420SP_U8') {
    const filler: AippFields = format === 'XRGB8888_U8' ? { ax_swap_switch: true } : {};
    return { csc_switch: false, rbuv_swap_switch: order === 'BGR', ...filler };
  }
  const { rows, black } = chosen('--color-matrix', matrix, MATRICES);
  const weights = (order === 'BGR' ? rows.toReversed() : rows).flat();
  const biases = { input_bias_0: black, input_bias_1: 128, input_bias_2: 128 };
  return { csc_switch: true, rbuv_swap_switch: false, ...Object.fromEntries(zip(matrixFields, weights)), ...biases };
}

/** `mean_chn` is an integer, and `min_chn` a float16, which holds a fraction far better than a whole mean. */
function valueFields({ mean, std }: Normalizing): AippFields {
  if (mean.some((each) => each < 0 || each > 510))
    throw new UnstatedStageError(
      'normalize',
      `AIPP subtracts from 0 to 510 levels, and the means are ${mean.join(', ')}.`,
    );
  if (std.some((each) => Math.abs(1 / each) > FLOAT16_MAX))
    throw new UnstatedStageError('normalize', `AIPP multiplies by a float16, which cannot hold 1 / ${std.join(', ')}.`);
  const wholes = mean.map((each) => Math.min(Math.floor(each), 255));
  const named = (prefix: string, values: readonly number[]) =>
    values.map((value, channel) => [prefix + channel, Number(value.toPrecision(9))]);
  return Object.fromEntries([
    ...named('mean_chn_', wholes),
    ...named(
      'min_chn_',
      zip(mean, wholes).map(([each, part]) => each - part),
    ),
    ...named(
      'var_reci_chn_',
      std.map((each) => 1 / each),
    ),
  ]);
}

function checkStatable(values: ValueSteps): void {
  if (values.steps.some(({ spec }) => spec.quantization))
    throw new UnstatedStageError('quantize', 'AIPP has no scale for integers. Export the float form of the recipe.');
  if (channelsOf(values).includes(ZERO_CHANNEL))
    throw new UnstatedStageError('layout', 'AIPP does not add a fourth channel.');
  if (values.pixels.channels?.[0] === 'B')
    throw new UnstatedStageError('color', 'it comes before stages that the app must do. Put it after them.');
}

/** Over every level of every channel. */
const float16ErrorOf = (settings: Aipp, { mean, std }: Normalizing): number =>
  Math.max(
    ...zip(mean, std).flatMap(([centre, spread], channel) =>
      range(0, 255).map((level) =>
        Math.abs(deviceValue(settings, channel, 'float16', level) - (level - centre) / spread),
      ),
    ),
  );

/** What the chip gives for these pixels. A row or column that it crops off is filled with mid grey. */
function onDevice(pixels: Tensor, fields: AippFields): Promise<Tensor> {
  return inTurn(async () => {
    const picture = rasterFromTensor(pixels);
    const settings = aippOf({ ...fields, ...sizeFields(aippOf(fields).format, picture) });
    if (settings.format === 'YUV400_U8') return runAipp(pixels.data as Uint8Array, settings, { dtype: 'float16' });
    const { width, height } = settings.source;
    const source = padded(
      picture,
      { left: 0, top: 0, right: width - picture.width, bottom: height - picture.height },
      [128],
    );
    return runAipp(encodeSource(await source.read(whole(source)), settings), settings, { dtype: 'float16' });
  });
}

/** The app's steps as the options of `ascend-aipp`'s own two stages. Undefined where those cannot do the same. */
function hostStagesFor({ before }: ValueSteps): object | undefined {
  const [reader, ...steps] = before;
  const [first = {}, second = {}] = steps.map(({ options }) => options);
  const { size, shortSide, maxSide, sizing, method, pillow } = first;
  const [height, width] = (second.size ?? []) as number[];
  const isPlainCrop = shortSide && !maxSide && sizing !== 'nearest' && height && height === width;
  const fits: Record<string, unknown> = {
    fit: { ...first, size: undefined },
    resize: size && { mode: 'stretch', method, pillow },
    'resize,center-crop': isPlainCrop && {
      mode: 'crop',
      method,
      pillow,
      cropRatio: height / Number(shortSide),
      rounding: second.rounding,
    },
  };
  const fit = steps.some(({ module }) => module) ? undefined : fits[steps.map(({ stage }) => stage).join()];
  return reader && fit ? { [reader.stage]: reader.options, fit } : undefined;
}

function rankOf({ model, recipe }: ExportRequest): number {
  const input = demandsOf(model, [recipe.output]).get(recipe.output)?.input;
  return input && model.model ? model.model.inputs.indexOf(input) : 0;
}

export const aipp: ExportForm<'aipp'> = {
  name: 'aipp',
  summary: "A config for ATC's --insert_op_conf, with which an Ascend chip orders the colours and normalises.",
  options: ['pixelFormat', 'colorMatrix'],
  write(request) {
    const values = valueStepsFor(request.recipe);
    checkStatable(values);
    const order = channelsOf(values).join('');
    const format = formatFor(order, request);
    const { colorMatrix = USUAL_MATRIX } = request;
    const takes = takenBy(values);
    const normalizing = normalizingOf(values);
    const fields: AippFields = {
      aipp_mode: 'static',
      related_input_rank: rankOf(request),
      input_format: format,
      ...sizeFields(format, takes?.size ?? {}),
      ...colourFields(format, order, colorMatrix),
      ...valueFields(normalizing),
    };
    const hostStages = hostStagesFor(values);
    const content = [
      '# Written by tensorprep, for atc --insert_op_conf.',
      ...(format === 'YUV400_U8' ? [] : [`# ${MODEL_ORDER}: ${order}`]),
      ...(hostStages ? [`# ${HOST_STAGES}: ${JSON.stringify(hostStages)}`] : []),
      'aipp_op {',
      ...Object.entries(fields).map(([name, value]) => `  ${name}: ${value}`),
      '}\n',
    ].join('\n');
    const written = itemAt(parseAippConfig(content, request.path), 0);
    const settings = aippOf(written);
    const float16Error = float16ErrorOf(settings, normalizing);
    const inLevels = float16Error * Math.max(...normalizing.std.map(Math.abs));
    const { width, height } = settings.source;
    const notes = [
      `Compile with: atc --insert_op_conf=${shellWord(request.path)} ...`,
      format === 'YUV420SP_U8' &&
        `The NV12 is read as ${colorMatrix}${request.colorMatrix ? '' : ', as in JPEG. Video is often bt601-limited or bt709-limited: see --color-matrix'}.`,
      settings.crop &&
        `NV12 has even sides, so give ${width}x${height} with the picture at its top left. AIPP crops it.`,
      !hostStages && 'The pipeline ascend-aipp does not fit pictures as this recipe does, so its score may differ.',
      `AIPP's float16 arithmetic changes a value by at most ${float16Error.toPrecision(2)}, or ${inLevels.toPrecision(2)} of a pixel level.`,
    ];
    return {
      content,
      takes,
      facts: { float16Error },
      notes: notes.filter((note) => typeof note === 'string'),
      async prove(samples) {
        const pairs: [Tensor, Tensor][] = [];
        for (const { pixels, tensor } of samples)
          pairs.push([transpose(tensor, IMAGE_AXES), await onDevice(pixels, written)]);
        const cause = format === 'YUV420SP_U8' ? ", where NV12's shared colours count too" : '';
        return differenceOf(`the model's input${cause}`, pairs);
      },
    };
  },
};
