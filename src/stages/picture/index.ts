import { aipp } from './aipp/host.js';
import { aippInput } from './aipp/input.js';
import { centerCrop } from './center-crop.js';
import { color } from './color.js';
import { crop } from './crop.js';
import { fit } from './fit.js';
import { flip } from './flip.js';
import { grayscale } from './grayscale.js';
import { interpolate } from './interpolate.js';
import { pad } from './pad.js';
import { pixelMask } from './pixel-mask.js';
import { resize } from './resize.js';

export const pictureStages = [
  resize,
  interpolate,
  centerCrop,
  crop,
  pad,
  fit,
  flip,
  color,
  grayscale,
  pixelMask,
  aippInput,
  aipp,
];
