import { aipp } from './aipp.js';
import { aippInput } from './aipp-input.js';
import { cast } from './cast.js';
import { centerCrop } from './center-crop.js';
import { channels } from './channels.js';
import { color } from './color.js';
import { crop } from './crop.js';
import { decodeImage } from './decode-image.js';
import { detrend } from './detrend.js';
import { filter } from './filter.js';
import { fit } from './fit.js';
import { grayscale } from './grayscale.js';
import { interpolate } from './interpolate.js';
import { layout } from './layout.js';
import { normalize } from './normalize.js';
import { pad } from './pad.js';
import { quantize } from './quantize.js';
import { readArray } from './read-array.js';
import { readSignal } from './read-signal.js';
import { resample } from './resample.js';
import { resize } from './resize.js';
import type { AnyStage } from './stage.js';
import { standardize } from './standardize.js';
import { trim } from './trim.js';
import { window } from './window.js';

const all = [
  ...[decodeImage, resize, interpolate, centerCrop, crop, pad, fit, color, grayscale, aippInput, aipp],
  ...[readArray, readSignal, channels, trim, detrend, filter, resample, window, standardize],
  ...[normalize, quantize, cast, layout],
] as AnyStage[];

export const builtInStages: ReadonlyMap<string, AnyStage> = new Map(all.map((stage) => [stage.name, stage]));
