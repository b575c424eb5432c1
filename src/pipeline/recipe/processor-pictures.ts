// The config of one of transformers' image processors, as stages.
import * as z from 'zod';
import { UsageError } from '../../errors.js';
import type { Json } from '../../models/metadata/claims.js';
import { familyOf } from './processor-families.js';
import { length, numbers, type ProcessorRecipe, parsed, type StageEntry, withoutNulls } from './processor-options.js';

/** By Pillow's numbers. */
const FILTERS = ['nearest', 'lanczos', 'bilinear', 'bicubic'];
/** ConvNext crops below this size, and from there on stretches. */
const CONVNEXT_STRETCHES = 384;

const box = z.strictObject({ height: length, width: length }).transform(({ height, width }) => [height, width]);
const fixedSize = z.union([length, z.tuple([length, length]), box], {
  error: 'only a number, or height and width, are implemented',
});
const size = z.union([fixedSize, z.strictObject({ shortest_edge: length, longest_edge: length.optional() })], {
  error: 'only a number, shortest_edge with or without longest_edge, or height and width are implemented',
});
const off = z.literal(false, { error: 'it is not implemented' }).optional();

/** These change no value of an RGB picture. */
const HARMLESS = `image_processor_type feature_extractor_type processor_class _valid_processor_keys transformers_version
  do_convert_rgb return_tensors disable_grouping device format do_convert_annotations return_segmentation_masks
  do_reduce_labels reduce_labels`.split(/\s+/);

const common = z.strictObject({
  do_resize: z.boolean(),
  size,
  resample: z.literal([0, 1, 2, 3]),
  default_to_square: z.boolean().optional(),
  crop_pct: z.number().positive().max(1).optional(),
  do_center_crop: z.boolean(),
  crop_size: fixedSize.optional(),
  do_rescale: z.boolean(),
  rescale_factor: z.number().positive(),
  do_normalize: z.boolean(),
  image_mean: numbers,
  image_std: numbers,
  data_format: z.literal('channels_first').optional(),
  do_pad: off,
  use_square_size: off,
});
const mobileVit = common.extend({ do_flip_channel_order: z.boolean() });
const detr = common.extend({
  max_size: length,
  do_pad: z.boolean(),
  pad_size: fixedSize.optional(),
  pad_and_return_pixel_mask: z.literal(true).optional(),
});
type Options = Omit<z.output<typeof common>, 'do_pad'> &
  Partial<z.output<typeof detr>> & { do_flip_channel_order?: boolean };

function readOptions(config: Json, path: string): Options {
  const { defaults, ignores = [] } = familyOf(config, path);
  const stated = Object.entries(withoutNulls(config))
    .filter(([name]) => !HARMLESS.includes(name))
    .map(([name, value]) => [name, value?.constructor === Object ? withoutNulls(value as Json) : value]);
  const values = { ...defaults, ...Object.fromEntries([...stated, ...ignores.map((name) => [name, false])]) };
  if ('crop_pct' in values && !('crop_pct' in defaults)) {
    throw new UsageError(`${path}: crop_pct is implemented only for ConvNext's processor.`);
  }
  if ('max_size' in defaults) return parsed(detr, values, path);
  return 'do_flip_channel_order' in defaults ? parsed(mobileVit, values, path) : parsed(common, values, path);
}

/** What `size` says of the shorter and the longer side. Undefined where it gives a fixed shape. */
function sidesOf({ size, default_to_square, max_size }: Options): { short: number; long?: number } | undefined {
  if (Array.isArray(size)) return undefined;
  if (typeof size === 'object') return { short: size.shortest_edge, long: size.longest_edge };
  return default_to_square === false ? { short: size, long: max_size } : undefined;
}

function resizing(given: Options, path: string): StageEntry[] {
  const method = `pillow-${FILTERS[given.resample]}`;
  const sides = sidesOf(given);
  if (given.crop_pct) {
    if (!sides) throw new UsageError(`${path}: crop_pct is implemented only with a shortest_edge.`);
    if (sides.short >= CONVNEXT_STRETCHES) return [{ resize: { size: sides.short, method } }];
    return [
      { resize: { shortSide: Math.trunc(sides.short / given.crop_pct), method } },
      { 'center-crop': { size: sides.short } },
    ];
  }
  if (!sides) return [{ resize: { size: given.size, method } }];
  const limit = sides.long ? { maxSide: sides.long, sizing: 'detr' } : {};
  return [{ resize: { shortSide: sides.short, ...limit, method } }];
}

/**
 * transformers' torchvision backend has its own resize, and its own order of arithmetic. Asking for torch's resize by
 * name also gives that arithmetic, since no backend mixes the two.
 */
function backends({
  do_resize,
  resample,
  do_normalize,
  do_rescale,
  rescale_factor,
}: Options): Record<string, string[]> {
  const unnormalized = do_rescale ? ['normalize.divisor=1', `normalize.scale=${rescale_factor}`] : [];
  const values = do_normalize ? ['normalize.fused=true'] : unnormalized;
  const resizeWith = (filter: string | undefined) => [
    ...(do_resize ? [`resize.method=torch-${filter}`] : []),
    ...values,
  ];
  return {
    'processor.backend=pil': [],
    'processor.backend=torchvision': resizeWith(FILTERS[resample]),
    'resize.method=torch-bilinear': resizeWith('bilinear'),
    'resize.method=torch-bicubic': resizeWith('bicubic'),
  };
}

export function pictureRecipe(config: Json, path: string): ProcessorRecipe {
  const given = readOptions(config, path);
  const stages = given.do_resize ? resizing(given, path) : [];
  if (given.do_center_crop) {
    if (!given.crop_size) throw new UsageError(`${path}: do_center_crop is on, and crop_size is missing.`);
    stages.push({ 'center-crop': { size: given.crop_size } });
  }
  if (given.do_flip_channel_order) stages.push({ color: { order: 'bgr' } });
  const divisor = given.do_rescale ? Number((1 / given.rescale_factor).toPrecision(12)) : 1;
  stages.push({
    normalize: given.do_normalize ? { divisor, mean: given.image_mean, std: given.image_std } : { divisor },
  });
  if (given.do_pad && given.pad_size) stages.push({ pad: { size: given.pad_size, align: 'top-left', fill: 0 } });
  const outputs = given.do_pad ? { pixel_values: [], pixel_mask: ['pixel-mask'] } : undefined;
  // Older configs spell it without "do_", and transformers lets that one win.
  const reducesLabels = (config.reduce_labels ?? config.do_reduce_labels) === true;
  const scoring = reducesLabels ? { segmentation: { reduceLabels: true } } : undefined;
  return { stages, outputs, presets: backends(given), scoring };
}
