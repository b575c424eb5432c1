// Turns a prepared tensor back into something that a person can look at.
import { IMAGE_AXES } from '../../kernels/raster.js';
import { builtInStages } from '../../stages/index.js';
import { isReader } from '../../stages/read/reader.js';
import type { Role } from '../../stages/stage.js';
import { toNumbers } from '../../tensor/dtype.js';
import { Statistics } from '../../tensor/statistics.js';
import { pickChannels, type Tensor } from '../../tensor/tensor.js';
import { transpose } from '../../tensor/transpose.js';
import { openingLength, type PlannedStep, roleOf } from '../plan/plan.js';

/** After a stage with one of these roles, a value means what it meant before. */
const KEEP_MEANING: readonly (Role | undefined)[] = ['geometry', 'color', 'cast', 'layout'];

/** A dataset's steps may name a user's module, which is never loaded for display. */
const builtInOf = ({ stage, module }: PlannedStep) => (module ? undefined : builtInStages.get(stage));

/** Undoes the last steps for as long as they can be undone. `exact` says whether that led back to the reader's values. */
export function undone(stored: Tensor, steps: readonly PlannedStep[]): { tensor: Tensor; exact: boolean } {
  let tensor = stored;
  for (const step of steps.slice(1).reverse()) {
    const stage = builtInOf(step);
    if (stage && 'invert' in stage && stage.invert) tensor = stage.invert(tensor, step.options);
    else if (!KEEP_MEANING.includes(roleOf(step))) return { tensor, exact: false };
  }
  return { tensor, exact: true };
}

/**
 * What the model sees, as 8-bit RGB or grey pixels. Where the steps do not lead back to 8-bit pixels, the values are
 * stretched to fill 0 to 255.
 */
export function asPixels(stored: Tensor, steps: readonly PlannedStep[]): Tensor {
  const { tensor, exact } = undone(stored, steps);
  const picture = transpose(tensor, IMAGE_AXES);
  const names = steps.at(-1)?.spec.channels ?? [];
  const rgb = [...'RGB'].map((name, i) => (names.includes(name) ? names.indexOf(name) : i));
  const [, , channels = 1] = picture.shape;
  const { shape, dtype, data } = pickChannels(picture, channels < 3 ? [0] : rgb);
  const values = toNumbers(data, dtype);
  const [first] = steps;
  const reader = first && builtInOf(first);
  const arePixels = exact && reader && isReader(reader) && reader.reads === 'picture' && first.spec.dtype === 'uint8';
  const { min, max } = arePixels ? { min: 0, max: 255 } : new Statistics().add(values);
  const levels = Uint8ClampedArray.from(values, (value) => (255 * (value - min)) / (max - min));
  return { dtype: 'uint8', shape, axes: IMAGE_AXES, data: new Uint8Array(levels.buffer) };
}

/** The steps that find a sample in its source and leave its values alone: a picture whole, or a window unfiltered. */
export function sourceSteps(steps: readonly PlannedStep[]): PlannedStep[] {
  const opening = steps.slice(0, openingLength(steps));
  return opening.filter((step, i) => i === 0 || !step.spec.continuous || KEEP_MEANING.includes(builtInOf(step)?.role));
}
