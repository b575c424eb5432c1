import { aipp } from './aipp.js';
import { aippInput } from './aipp-input.js';
import { cast } from './cast.js';
import { centerCrop } from './center-crop.js';
import { color } from './color.js';
import { decodeImage } from './decode-image.js';
import { fit } from './fit.js';
import { layout } from './layout.js';
import { normalize } from './normalize.js';
import { quantize } from './quantize.js';
import { resize } from './resize.js';
import type { BuiltInStage, Reader } from './stage.js';

const all = [decodeImage, resize, centerCrop, fit, color, normalize, quantize, cast, layout, aippInput, aipp] as (
  | Reader
  | BuiltInStage
)[];

export const builtInStages: ReadonlyMap<string, Reader | BuiltInStage> = new Map(
  all.map((stage) => [stage.name, stage]),
);
