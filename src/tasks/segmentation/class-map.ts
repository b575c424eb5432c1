// From a segmenter's outputs to a class for each pixel.
import { highestInRows, highestPlanes } from '../../kernels/scores.js';
import { longAxes } from '../../tensor/tensor.js';
import { isProbability, type Output, type Outputs, valueAt } from '../outputs.js';
import { inputSizeOf, type PicturePlacement, type Size } from '../placement.js';
import type { Sample } from '../task.js';

/** Marks a pixel of the source picture that the model never saw. */
export const UNSEEN = 0xffff;

export interface ClassMap extends Size {
  data: Uint16Array;
}

export interface MapLayout extends Size {
  output: Output;
  /** 1 for a map of classes or of one score. */
  channels: number;
  channelsFirst: boolean;
  /** How far its proportions are from the input's: 0 where they are the same. */
  distortion: number;
}

/** The first output that is a picture. Of the two places for its channels, the one that keeps the input's proportions wins. */
export function layoutOf(outputs: Outputs, sample: Sample): MapLayout | undefined {
  const input = inputSizeOf(sample) ?? { width: 1, height: 1 };
  const inputFirst = sample.input?.axes.at(-1) !== 'channel';
  for (const output of outputs) {
    const [a, b, c, further] = longAxes(output.shape);
    if (!a || !b || further) continue;
    const reading = (channels: number, height: number, width: number, channelsFirst: boolean) => {
      const distortion = Math.abs(Math.log((width / height) * (input.height / input.width)));
      return { output, channels, height, width, channelsFirst, distortion };
    };
    if (!c) return reading(1, a, b, true);
    const first = reading(a, b, c, true);
    const last = reading(c, a, b, false);
    if (first.distortion === last.distortion) return inputFirst ? first : last;
    return first.distortion < last.distortion ? first : last;
  }
  return undefined;
}

/** A detector's grids are pictures too, but they are coarse, or come in several sizes. */
export function looksLikeClassMap(outputs: Outputs, sample: Sample): boolean {
  const input = inputSizeOf(sample);
  const layout = layoutOf(outputs, sample);
  if (!input || !layout || layout.distortion >= 0.1) return false;
  const stride = input.width / layout.width;
  const isAlone = outputs.every((output) => (layoutOf([output], sample) ?? layout).width === layout.width);
  return stride < 4 || (stride < 12 && isAlone);
}

/** Whether a single channel holds scores for one class against the background, and not classes. */
export const isScoreMap = ({ output, channels }: MapLayout): boolean =>
  channels === 1 && output.kind === 'real' && !output.values.every((value) => Number.isInteger(value) && value >= 0);

export function classMapOf(layout: MapLayout): ClassMap {
  const { width, height, channels, channelsFirst } = layout;
  const { values } = layout.output;
  if (channels >= 4 && values instanceof Float32Array)
    return { width, height, data: (channelsFirst ? highestPlanes : highestInRows)(values, channels) };
  const data = new Uint16Array(width * height);
  if (isScoreMap(layout)) {
    const threshold = values.every(isProbability) && values.every((value) => value >= 0) ? 0.5 : 0;
    for (let pixel = 0; pixel < data.length; pixel++) data[pixel] = Number(valueAt(values, pixel) > threshold);
  } else if (channels === 1) {
    data.set(values);
  } else {
    const pixelStep = channelsFirst ? 1 : channels;
    const channelStep = channelsFirst ? data.length : 1;
    for (let pixel = 0; pixel < data.length; pixel++) {
      let best = Number.NEGATIVE_INFINITY;
      for (let channel = 0, at = pixel * pixelStep; channel < channels; channel++, at += channelStep) {
        const score = values[at] as number;
        if (!(score > best)) continue;
        best = score;
        data[pixel] = channel;
      }
    }
  }
  return { width, height, data };
}

function fillRow(target: Uint16Array, to: number, classes: Uint16Array, from: number, columns: Int32Array): void {
  for (let x = 0; x < columns.length; x++) {
    const column = columns[x] as number;
    target[to + x] = column < 0 ? UNSEEN : (classes[from + column] as number);
  }
}

/** The map at the source picture's size. Each pixel takes the class at its top left corner, as OpenCV's INTER_NEAREST does. */
export function onSource(
  map: ClassMap,
  { source, input, toSource: [scaleX, offsetX, scaleY, offsetY] }: PicturePlacement,
): ClassMap {
  const places = (side: keyof Size, scale: number, offset: number) =>
    new Int32Array(source[side]).map((_, at) => {
      // In a mirrored input, the corner that comes first is the pixel's other one.
      const inInput = ((scale < 0 ? at + 1 : at) - offset) / scale;
      // A letterbox's one ratio can leave the last pixel up to one step outside the input.
      if (inInput < -1 || inInput >= input[side] + 1) return -1;
      return Math.min(Math.max(Math.floor((inInput * map[side]) / input[side] + 1e-9), 0), map[side] - 1);
    });
  const columns = places('width', scaleX, offsetX);
  const rows = places('height', scaleY, offsetY);
  const { width } = source;
  const data = new Uint16Array(width * source.height);
  for (let y = 0; y < rows.length; y++) {
    const row = rows[y] as number;
    if (row < 0) data.fill(UNSEEN, y * width, (y + 1) * width);
    else if (y > 0 && row === rows[y - 1]) data.copyWithin(y * width, (y - 1) * width, y * width);
    else fillRow(data, y * width, map.data, row * map.width, columns);
  }
  return { ...source, data };
}
