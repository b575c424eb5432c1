// The --processor file, as stages: one of transformers' processors, or timm's config.json.

import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { UsageError } from '../../errors.js';
import { isJsonObject, type Json } from '../../models/metadata/claims.js';
import { processorIn } from '../../models/metadata/hugging-face.js';
import { audioStages } from './processor-audio.js';
import { length, numbers, type ProcessorRecipe, parsed, readJson, type StageEntry } from './processor-options.js';
import { pictureRecipe } from './processor-pictures.js';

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

function ofTimm(config: Json, path: string): StageEntry[] {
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
export function stagesOfProcessor(given: string): ProcessorRecipe {
  const isFolder = statSync(given, { throwIfNoEntry: false })?.isDirectory();
  const path = isFolder ? (processorIn(given) ?? join(given, 'config.json')) : given;
  const file = readJson(path);
  const config = [file.pretrained_cfg, file.image_processor, file.feature_extractor].find(isJsonObject) ?? file;
  if (file.pretrained_cfg || file.input_size) return { stages: ofTimm(config, path) };
  if (file.model_type) {
    throw new UsageError(`${path} describes the network. Give the preprocessor_config.json beside it.`);
  }
  const audio = audioStages(config, path);
  return audio ? { stages: audio } : pictureRecipe(config, path);
}
