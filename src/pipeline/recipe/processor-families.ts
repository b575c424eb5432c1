// transformers' image processors: the defaults of each class, and which class a config is for.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UsageError } from '../../errors.js';
import type { Json } from '../../models/metadata/claims.js';
import { readJson } from './processor-options.js';

export interface Family {
  /** The class's name, without `ImageProcessor`. */
  name: string;
  /** The model types, and the other classes, that use the same processor. */
  also?: string[];
  /** A class knows `crop_pct`, `do_flip_channel_order` and `max_size` only where it has a default for them. */
  defaults: Json;
  /** Switches that the class reads but never acts on. */
  ignores?: string[];
}

const BILINEAR = 2;
const BICUBIC = 3;
const PLAIN = {
  do_resize: true,
  resample: BICUBIC,
  size: 224,
  do_center_crop: false,
  do_rescale: true,
  rescale_factor: 1 / 255,
  do_normalize: true,
  image_mean: 0.5,
  image_std: 0.5,
};
const CROPPED = { ...PLAIN, default_to_square: false, do_center_crop: true, crop_size: 224 };
const IMAGENET = { image_mean: [0.485, 0.456, 0.406], image_std: [0.229, 0.224, 0.225] };
const OPENAI = { image_mean: [0.48145466, 0.4578275, 0.40821073], image_std: [0.26862954, 0.26130258, 0.27577711] };

export const families: readonly Family[] = [
  { name: 'ViT', also: ['swin', 'swinv2', 'vit_mae', 'vit_msn', 'dinat'], defaults: { ...PLAIN, resample: BILINEAR } },
  { name: 'DeiT', defaults: { ...PLAIN, size: 256, do_center_crop: true, crop_size: 224 } },
  { name: 'Beit', also: ['data2vec-vision'], defaults: { ...PLAIN, crop_size: 224 } },
  { name: 'Siglip', defaults: { ...PLAIN, size: { height: 224, width: 224 }, default_to_square: false } },
  { name: 'Blip', also: ['blip-2'], defaults: { ...PLAIN, ...OPENAI, size: 384 } },
  {
    name: 'Segformer',
    also: ['upernet'],
    defaults: { ...PLAIN, ...IMAGENET, resample: BILINEAR, size: 512 },
    ignores: ['do_center_crop'],
  },
  {
    name: 'ConvNext',
    also: ['resnet', 'convnextv2', 'regnet', 'cvt'],
    defaults: { ...PLAIN, size: 384, default_to_square: false, crop_pct: 0.875 },
  },
  { name: 'CLIP', also: ['chineseclip'], defaults: { ...CROPPED, ...OPENAI } },
  { name: 'Bit', also: ['dinov2', 'focalnet'], defaults: { ...CROPPED, ...OPENAI } },
  { name: 'MobileNetV1', also: ['mobilenet_v1'], defaults: { ...CROPPED, resample: BILINEAR, size: 256 } },
  { name: 'MobileNetV2', also: ['mobilenet_v2'], defaults: { ...CROPPED, resample: BILINEAR, size: 256 } },
  {
    name: 'MobileViT',
    also: ['mobilevitv2'],
    defaults: { ...CROPPED, crop_size: 256, do_flip_channel_order: true },
    ignores: ['do_normalize'],
  },
  {
    name: 'Detr',
    also: ['conditionaldetr', 'deformabledetr', 'table-transformer'],
    defaults: {
      ...PLAIN,
      ...IMAGENET,
      resample: BILINEAR,
      size: 800,
      max_size: 1333,
      default_to_square: false,
      do_pad: true,
    },
    ignores: ['do_center_crop'],
  },
];

/** What a config that names no class is most likely for. */
function likelyName(config: Json): string | undefined {
  if ('crop_pct' in config) return 'convnext';
  const plain = !config.crop_size && !config.do_center_crop && ('size' in config || 'image_mean' in config);
  return plain ? 'vit' : undefined;
}

/** Old configs name no class. transformers then asks the model's config.json; without one, the options tell. */
export function familyOf(config: Json, path: string): Family {
  const beside = join(dirname(path), 'config.json');
  const type =
    config.image_processor_type ??
    config.feature_extractor_type ??
    (existsSync(beside) ? readJson(beside).model_type : undefined);
  const wanted =
    typeof type === 'string'
      ? type.replace(/(ImageProcessor|FeatureExtractor)(Fast|Pil)?$/, '').toLowerCase()
      : likelyName(config);
  const family = families.find(({ name, also = [] }) => [name.toLowerCase(), ...also].some((each) => each === wanted));
  if (family) return family;
  throw new UsageError([
    `${path} ${type ? `is for ${type}, which is not implemented` : 'names no image_processor_type'}.`,
    `Implemented for pictures: ${families.map(({ name }) => name).join(', ')}, and timm's config.json.`,
  ]);
}
