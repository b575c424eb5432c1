// Hugging Face's preprocessor_config.json and timm's config.json, as stages. An option not known here is an error.
import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { messageOf, UsageError } from '../../errors.js';
import { readText } from '../../formats/text.js';
import { explainIssues } from './pipeline.js';

type Entry = Record<string, object>;
type Json = Record<string, unknown>;

const length = z.int().min(1);
const numbers = z.union([z.number(), z.array(z.number())]);
const size = z.union(
  [
    length,
    z.tuple([length, length]),
    z.strictObject({ shortest_edge: length }),
    z.strictObject({ height: length, width: length }),
  ],
  {
    error: 'only a number, shortest_edge alone, or height and width are implemented',
  },
);
const unused = z.unknown().optional();
const off = z.literal(false, { error: 'it is not implemented' }).optional();

const transformers = z.strictObject({
  ...{
    do_resize: z.boolean(),
    size,
    resample: z.literal([0, 1, 2, 3]),
    crop_pct: z.number().positive().max(1).optional(),
  },
  ...{ do_center_crop: z.boolean(), crop_size: size.optional(), default_to_square: z.boolean().optional() },
  ...{ do_rescale: z.boolean(), rescale_factor: z.number().positive() },
  ...{ do_normalize: z.boolean(), image_mean: numbers, image_std: numbers },
  ...{
    data_format: z.literal('channels_first').optional(),
    do_pad: off,
    use_square_size: off,
    do_reduce_labels: off,
    reduce_labels: off,
  },
  // These change no value of an RGB picture.
  ...{
    image_processor_type: unused,
    feature_extractor_type: unused,
    processor_class: unused,
    _valid_processor_keys: unused,
  },
  ...{
    do_convert_rgb: unused,
    transformers_version: unused,
    return_tensors: unused,
    disable_grouping: unused,
    device: unused,
  },
});

const HALVES = { image_mean: 0.5, image_std: 0.5 };
const BASE = {
  do_resize: true,
  do_center_crop: false,
  do_rescale: true,
  rescale_factor: 1 / 255,
  do_normalize: true,
  ...HALVES,
};
const CLIP = {
  ...{ ...BASE, resample: 3, size: 224, default_to_square: false, do_center_crop: true, crop_size: 224 },
  ...{ image_mean: [0.48145466, 0.4578275, 0.40821073], image_std: [0.26862954, 0.26130258, 0.27577711] },
};
/** Each class's own defaults. DINOv2 uses Bit's, and ResNet ConvNext's. */
const processors: Record<string, Json> = {
  vit: { ...BASE, resample: 2, size: 224 },
  deit: { ...BASE, resample: 3, size: 256, do_center_crop: true, crop_size: 224 },
  convnext: { ...BASE, resample: 3, size: 384, default_to_square: false, crop_pct: 0.875 },
  clip: CLIP,
  bit: CLIP,
};
const processorOfModel: Record<string, string> = {
  resnet: 'convnext',
  convnextv2: 'convnext',
  regnet: 'convnext',
  dinov2: 'bit',
  swin: 'vit',
  vit_mae: 'vit',
};

function readJson(path: string): Json {
  try {
    const value = JSON.parse(readText(path, 'the --processor file'));
    if (value?.constructor === Object) return value;
    throw new SyntaxError('it is not an object');
  } catch (cause) {
    throw cause instanceof SyntaxError
      ? new UsageError(`${path} is not a JSON config: ${messageOf(cause)}`, { cause })
      : cause;
  }
}

function parsed<Schema extends z.ZodType>(schema: Schema, values: Json, path: string): z.output<Schema> {
  const result = schema.safeParse(Object.fromEntries(Object.entries(values).filter(([, value]) => value !== null)), {
    reportInput: true,
  });
  if (result.success) return result.data;
  const [, message] = explainIssues(result.error.issues, schema, 'option');
  throw new UsageError([
    `${path}: ${message.replace(/ Valid: do_resize.*| Valid: input_size.*/, '')}`,
    'What is not implemented is never ignored. Write the recipe as a pipeline file.',
  ]);
}

/** Old configs name no class. transformers then asks the model's config.json; without one, the options tell. */
function kindOf(config: Json, path: string): string {
  const beside = join(dirname(path), 'config.json');
  const type =
    config.image_processor_type ??
    config.feature_extractor_type ??
    (existsSync(beside) ? readJson(beside).model_type : undefined);
  const named =
    typeof type === 'string'
      ? type.replace(/(ImageProcessor|FeatureExtractor)(Fast|Pil)?$/, '').toLowerCase()
      : undefined;
  const plain = !config.crop_size && !config.do_center_crop && ('size' in config || 'image_mean' in config);
  const kind = named
    ? (processorOfModel[named] ?? named)
    : 'crop_pct' in config
      ? 'convnext'
      : plain
        ? 'vit'
        : undefined;
  if (kind && Object.hasOwn(processors, kind)) return kind;
  throw new UsageError(
    `${path} ${type ? `is for ${type}, which is not implemented` : 'names no image_processor_type'}. Implemented: ViT, DeiT, ConvNext (ResNet), CLIP, Bit (DINOv2), and timm's config.json.`,
  );
}

function ofTransformers(config: Json, path: string): Entry[] {
  const kind = kindOf(config, path);
  const stated = Object.fromEntries(Object.entries(config).filter(([, value]) => value !== null));
  const given = parsed(transformers, { ...processors[kind], ...stated }, path);
  const method = `pillow-${['nearest', 'lanczos', 'bilinear', 'bicubic'][given.resample]}`;
  const extent = (value: z.output<typeof size>) =>
    typeof value === 'object' && 'height' in value ? [value.height, value.width] : value;
  const target = extent(given.size);
  const shortSide =
    typeof target === 'object'
      ? (target as { shortest_edge?: number }).shortest_edge
      : given.default_to_square === false
        ? target
        : undefined;
  if (given.crop_pct && (kind !== 'convnext' || !shortSide))
    throw new UsageError(`${path}: crop_pct is implemented only for ConvNext's processor, with a shortest_edge.`);

  const resizing: Entry[] = [{ resize: shortSide ? { shortSide, method } : { size: target, method } }];
  // ConvNext crops below 384, and from there on stretches.
  if (given.crop_pct && shortSide! >= 384) resizing[0] = { resize: { size: shortSide, method } };
  else if (given.crop_pct)
    resizing.splice(
      0,
      1,
      { resize: { shortSide: Math.trunc(shortSide! / given.crop_pct), method } },
      { 'center-crop': { size: shortSide } },
    );
  const divisor = given.do_rescale ? Number((1 / given.rescale_factor).toPrecision(12)) : 1;
  return [
    ...(given.do_resize ? resizing : []),
    ...(given.do_center_crop ? [{ 'center-crop': { size: given.crop_size && extent(given.crop_size) } }] : []),
    { normalize: given.do_normalize ? { divisor, mean: given.image_mean, std: given.image_std } : { divisor } },
  ];
}

const timm = z.strictObject({
  input_size: z.tuple([z.literal(3), length, length]),
  interpolation: z.enum(['nearest', 'bilinear', 'bicubic', 'lanczos']).default('bicubic'),
  crop_pct: z.number().positive().max(1).default(0.875),
  crop_mode: z.enum(['center', 'squash']).default('center'),
  mean: numbers.default([0.485, 0.456, 0.406]),
  std: numbers.default([0.229, 0.224, 0.225]),
});
/** What timm says of the network, of where it came from, and of a second size that it uses only when asked. */
const TIMM_OTHER =
  /^(test_.*|min_input_size|fixed_input_size|tag|tags|custom_load|num_.*|label_.*|pool_size|first_conv|classifier|architecture|global_pool|license|description|notes|origin_.*|paper_.*|url|file|source|hf_hub_.*)$/;

function ofTimm(config: Json, path: string): Entry[] {
  const given = parsed(
    timm,
    Object.fromEntries(Object.entries(config).filter(([name]) => !TIMM_OTHER.test(name))),
    path,
  );
  const crop = given.input_size.slice(1);
  const [height, width] = crop.map((side) => Math.floor(side / given.crop_pct));
  if (given.crop_mode === 'center' && height !== width)
    throw new UsageError(`${path}: a centre crop of an input_size that is not square is not implemented.`);
  const method = `pillow-${given.interpolation}`;
  return [
    { resize: given.crop_mode === 'squash' ? { size: [height, width], method } : { shortSide: height, method } },
    { 'center-crop': { size: crop, rounding: 'half-even' } },
    { normalize: { divisor: 255, mean: given.mean, std: given.std } },
  ];
}

/** Takes the file, or the folder of a downloaded model. */
export function stagesOfProcessor(given: string): Entry[] {
  const inFolder = existsSync(given) && statSync(given).isDirectory();
  const path = inFolder
    ? (['preprocessor_config.json', 'config.json'].map((name) => join(given, name)).find(existsSync) ?? given)
    : given;
  const config = readJson(path);
  if (config.pretrained_cfg || config.input_size) return ofTimm((config.pretrained_cfg ?? config) as Json, path);
  if (config.model_type)
    throw new UsageError(`${path} describes the network. Give the preprocessor_config.json beside it.`);
  return ofTransformers((config.image_processor ?? config) as Json, path);
}
