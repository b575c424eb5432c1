// The ways to bring a picture to a model's size, as settings of the stage `fit`.
import type { Truth } from '../../labels/truth.js';
import type { Demand } from '../../models/demand.js';
import type { Preprocessing } from '../../models/model.js';
import { usualInputOf } from '../../tasks/usual-input.js';
import type { Choice } from '../candidate.js';

const geometry = (description: string, fit: Record<string, unknown>): Choice => ({ description, set: { fit } });
const LINEAR = { method: 'opencv-linear' };
const YOLO_FILL = 114;
const LETTERBOX = { ...LINEAR, mode: 'letterbox', fill: YOLO_FILL };

export const geometries = {
  middle: geometry("OpenCV's linear, the middle 87.5%", { ...LINEAR, cropRatio: 0.875 }),
  stretch: geometry("OpenCV's linear, stretched", { ...LINEAR, mode: 'stretch' }),
  letterbox: geometry("OpenCV's linear, letterboxed", LETTERBOX),
  corner: geometry("OpenCV's linear, letterboxed at the top left", { ...LETTERBOX, align: 'top-left' }),
};

/** Labels cannot tell these from `middle` at any bearable cost, so only `identify` ranks them. */
export const otherCrops = [
  geometry('bilinear, the middle 87.5%', { cropRatio: 0.875 }),
  geometry('bicubic, the middle 87.5%', { method: 'pillow-bicubic', cropRatio: 0.875 }),
  geometry('bilinear, the middle square', {}),
];

const STATED: Record<NonNullable<Preprocessing['geometry']>, [words: string, fit: Record<string, unknown>]> = {
  stretch: ['stretched', { mode: 'stretch' }],
  letterbox: ['letterboxed', { mode: 'letterbox' }],
  'top-left': ['letterboxed at the top left', { mode: 'letterbox', align: 'top-left', sizing: 'nearest' }],
  'center-crop': ['the middle square', { rounding: 'half-even' }],
  'crop-first': ['the middle square', { cropFirst: true }],
};
const RESAMPLERS = {
  'opencv-linear': "OpenCV's linear",
  'opencv-cubic': "OpenCV's cubic",
  'opencv-nearest': "OpenCV's nearest",
  'pillow-bilinear': 'bilinear',
};

export function statedGeometry({ geometry: stated, fill = YOLO_FILL, resampler }: Preprocessing): Choice | undefined {
  if (!stated) return undefined;
  const [words, fit] = STATED[stated];
  const method = resampler ?? (stated === 'center-crop' ? 'pillow-bilinear' : 'opencv-linear');
  return geometry(`${RESAMPLERS[method]}, ${words}`, { method, ...fit, ...(fit.mode === 'letterbox' && { fill }) });
}

/** Whether labels of this kind speak of a sample as a whole, and not of places in it. */
export const describesWhole = (kind: Truth['kind'] | undefined): boolean =>
  kind === 'class' || kind === 'values' || kind === 'tags';

const outputLengths = ({ model }: Demand) =>
  (model?.outputs ?? []).map((output) => output.shape?.slice(1).filter((length) => length !== 1) ?? []);

/** Whether the model speaks of the picture as a whole, and so may lose its edges. */
export function takesCrops(demand: Demand, labels: Truth['kind'] | undefined): boolean {
  if (labels) return describesWhole(labels);
  return outputLengths(demand).every((lengths) => lengths.length <= 1);
}

/** The usual one first. */
export function geometriesFor(demand: Demand, labels: Truth['kind'] | undefined): Choice[] {
  const { middle, stretch, letterbox, corner } = geometries;
  if (takesCrops(demand, labels)) return [middle, stretch, letterbox, corner];
  const { fit, fill } = usualInputOf(demand);
  if (fill !== undefined) return [geometry(`OpenCV's linear, letterboxed on ${fill}`, { ...LETTERBOX, fill }), stretch];
  if (fit === 'letterboxed in the centre') return [letterbox, corner, stretch];
  return fit === 'letterboxed at the top left' ? [corner, letterbox, stretch] : [stretch, letterbox, corner];
}
