// Shows one sample: its source, the tensor that the model sees, and what the model made of it.

import { gridFor, planesOf } from '../diagnose/tensor-files.js';
import { loadSharp } from '../kernels/picture.js';
import { IMAGE_AXES } from '../kernels/raster.js';
import { asPixels } from '../pipeline/execute/display.js';
import type { PlannedStep } from '../pipeline/plan/plan.js';
import { FEATURE_AXES } from '../stages/value/layout.js';
import type { Drawing, Shape, TextPiece } from '../tasks/drawing.js';
import { toNumbers } from '../tensor/dtype.js';
import { Statistics } from '../tensor/statistics.js';
import { lengthOf, type Tensor, type TensorSpec } from '../tensor/tensor.js';
import { transpose } from '../tensor/transpose.js';
import { tick, waveforms, withAxes } from './charts.js';
import { type Html, html } from './html.js';
import { shapeOver } from './shapes.js';

const PICTURE_SIDE = 400;

export interface Shown {
  spec: TensorSpec;
  steps: readonly PlannedStep[];
  tensor: Tensor;
  /** Absent where the source is gone. */
  source?: Tensor;
  drawing?: Drawing;
  /** The tensor of the drawing's neighbour. */
  neighbour?: Tensor;
}

const isPicture = (steps: readonly PlannedStep[]): boolean =>
  [steps[0], steps.at(-1)].some((step) => step?.spec.axes.includes('height') && step.spec.axes.includes('width'));

export function channelRows(tensor: Tensor): Float64Array[] {
  if (!tensor.axes.includes('channel'))
    return planesOf(toNumbers(tensor.data, tensor.dtype), gridFor(tensor.shape)).planes;
  const { data, dtype } = transpose(tensor, ['channel', ...tensor.axes.filter((axis) => axis !== 'channel')]);
  const channels = lengthOf(tensor, 'channel');
  return planesOf(toNumbers(data, dtype), { channels, height: 1, width: data.length / channels, planar: true }).planes;
}

const pixelsOf = (data: Uint8Array, height: number, width: number): Tensor => ({
  dtype: 'uint8',
  shape: [height, width, data.length / height / width],
  axes: IMAGE_AXES,
  data,
});

async function image(pixels: Tensor, alt: string, style = ''): Promise<Html> {
  const [height, width, channels] = pixels.shape as [number, number, 1 | 3];
  const sharp = await loadSharp();
  const jpeg = await sharp(pixels.data as Uint8Array, { raw: { height, width, channels } })
    .resize(PICTURE_SIDE, PICTURE_SIDE, { fit: 'inside', withoutEnlargement: true })
    .jpeg({ quality: 75 })
    .toBuffer();
  return html`<img class="${style}" alt="${alt}" src="data:image/jpeg;base64,${jpeg.toString('base64')}">`;
}

async function pictureView({ steps, tensor, source, drawing, neighbour }: Shown): Promise<Html> {
  const { size, panels, pictures } = drawing ?? {};
  const original = source && asPixels(source, steps.slice(0, 1));
  if (!size || !panels) {
    const seen = await image(asPixels(tensor, steps), 'what the model sees');
    if (neighbour)
      return html`<div class="pictures">${seen}${await image(asPixels(neighbour, steps), 'its neighbour')}</div>`;
    const made = pictures?.map(({ data, height, width }) => image(pixelsOf(data, height, width), 'result or target'));
    if (made) return html`<div class="pictures">${seen}${await Promise.all(made)}</div>`;
    if (drawing?.text) return seen;
    return html`<div class="pictures">${original && (await image(original, 'source'))}${seen}</div>`;
  }
  // Shapes lie on the source. Without it they lie on grey, since the tensor may be cropped or padded.
  const ground = await image(
    original ?? pixelsOf(new Uint8Array(size.width * size.height).fill(128), size.height, size.width),
    'source',
  );
  const drawn = (shape: Shape) =>
    shape.kind === 'pixels'
      ? image(pixelsOf(shape.data, shape.height, shape.width), `${shape.side} mask`, 'over')
      : shapeOver(shape, size.width, size.height);
  const layers = await Promise.all(panels.map((shapes) => Promise.all(shapes.map(drawn))));
  return html`<div class="pictures">${layers.map((layer) => html`<div class="drawn">${ground}${layer}</div>`)}</div>`;
}

/** The first channel, with the lowest feature at the bottom. Lighter is higher. */
async function spectrogramView({ spec, tensor }: Shown, feature: string): Promise<Html> {
  const others = tensor.axes.filter((axis) => axis !== feature && axis !== 'time');
  const { data, dtype } = transpose(tensor, [...others, feature, 'time']);
  const rows = lengthOf(tensor, feature);
  const frames = lengthOf(tensor, 'time');
  const values = toNumbers(data, dtype).subarray(0, rows * frames);
  const { min, max } = new Statistics().add(values);
  const levels = new Uint8Array(values.length);
  for (const [i, value] of values.entries())
    levels[(rows - 1 - Math.floor(i / frames)) * frames + (i % frames)] = (255 * (value - min)) / (max - min);
  const seconds = spec.spectrum && spec.sampleRate ? (frames * spec.spectrum.hopLength) / spec.sampleRate : undefined;
  const title = `${seconds ? 'seconds' : 'frames'}; black is ${tick(min)}, white ${tick(max)}`;
  const plot = await image(pixelsOf(levels, rows, frames), 'spectrogram');
  return withAxes(plot, { from: 0, to: seconds ?? frames, title }, [[String(rows - 1), feature, '0']]);
}

async function signalView(shown: Shown): Promise<Html> {
  const { spec, tensor, source, drawing } = shown;
  const { sampleRate } = spec;
  const marks = drawing?.panels?.flat().filter((shape) => shape.kind === 'moment');
  const feature = tensor.axes.includes('time') ? FEATURE_AXES.find((axis) => tensor.axes.includes(axis)) : undefined;
  const seen = feature
    ? await spectrogramView(shown, feature)
    : waveforms({ rows: channelRows(tensor), names: spec.channels, sampleRate, marks }, 'tensor');
  const before =
    source && !marks && waveforms({ rows: channelRows(source), names: spec.channels, sampleRate }, 'source');
  return html`${before}${seen}`;
}

function pieceView({ text, side }: TextPiece): Html {
  if (!side) return html`${text}`;
  return side === 'truth' ? html`<ins>${text}</ins>` : html`<del>${text}</del>`;
}

export async function viewOf(shown: Shown): Promise<Html> {
  const { steps, drawing, neighbour } = shown;
  const text = drawing?.text && html`<p class="transcript">${drawing.text.map(pieceView)}</p>`;
  if (isPicture(steps)) return html`${await pictureView(shown)}${text}`;
  const tensors = neighbour
    ? [shown.tensor, neighbour].map((tensor) => ({ ...shown, tensor, source: undefined }))
    : [shown];
  return html`${await Promise.all(tensors.map(signalView))}${text}`;
}
