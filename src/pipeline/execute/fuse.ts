// Turns planned steps into the operations that run. Every shortcut is chosen here:
// - Geometry stays lazy, so that only the pixels needed are decoded and resized.
// - Per-channel steps on 8-bit pixels become one table per channel.
// - A signal's window is scaled, cast and laid out in one pass.
// - Floats that are stretched and then quantised are never stored.

import { located } from '../../errors.js';
import { lookUpWith, tensorFromRaster } from '../../kernels/look-up.js';
import { type Frame, IMAGE_AXES, type Raster, rasterFromTensor, whole } from '../../kernels/raster.js';
import { itemAt } from '../../lists.js';
import { Notes } from '../../stages/notes.js';
import { isPixels } from '../../stages/picture/geometry.js';
import type { BuiltInStage } from '../../stages/stage.js';
import { lengthOf, pickChannels, type Tensor, type TensorSpec } from '../../tensor/tensor.js';
import type { PlannedStep } from '../plan/plan.js';
import { resolveStage } from '../recipe/pipeline.js';
import { fusedLevels } from './fuse-levels.js';
import { fusedRows, knownSwap } from './fuse-rows.js';
import type { Link } from './link.js';

/** A sample between two operations. */
export type Value = Tensor | Raster;

export interface FusedStep {
  /** Equal for operations that do the same, so that outputs can share them. */
  key: string;
  label: string;
  output: TensorSpec;
  run(value: Value, notes: Notes): Value | Promise<Value>;
}

export const isTensor = (value: Value): value is Tensor => 'data' in value;
const asRaster = (value: Value): Raster => (isTensor(value) ? rasterFromTensor(value) : value);
export const asTensor = async (value: Value, spec: TensorSpec): Promise<Tensor> =>
  isTensor(value) ? value : tensorFromRaster(value, Number(lengthOf(spec, 'channel')));

const namesOf = (links: Link[]) => ({
  key: JSON.stringify(links.map(({ stage, module, options }) => [stage, module, options])),
  label: links.map(({ stage }) => stage).join(' + '),
});

const plain = (link: Link): FusedStep => ({
  ...namesOf([link]),
  output: link.spec,
  run(value, notes) {
    const blame = (error: unknown) => {
      throw located(link.stage, error);
    };
    if (!isTensor(value)) return asTensor(value, link.input).then((tensor) => this.run(tensor, notes));
    // A window of a signal takes microseconds, so a synchronous stage is not wrapped in a promise.
    try {
      const result = link.definition.apply(value, link.options, notes.contextFor(link.input));
      return result instanceof Promise ? result.catch(blame) : result;
    } catch (error) {
      return blame(error);
    }
  },
});

function onPixels(link: Link): FusedStep | undefined {
  const { definition, options, input } = link;
  const { raster, frame } = definition;
  const named = { ...namesOf([link]), output: link.spec };
  if (raster) return { ...named, run: (value, notes) => raster(asRaster(value), options, notes.contextFor(input)) };
  if (!frame) return undefined;
  return {
    ...named,
    async run(value, notes) {
      const picture = asRaster(value);
      return frame(await picture.read(whole(picture)), options, notes.contextFor(input));
    },
  };
}

/** The tables come from running the plain stages on every level, so the two cannot disagree. */
function tabulated(links: Link[]): FusedStep | undefined {
  const { input } = itemAt(links, 0);
  const { spec } = itemAt(links, -1);
  const order = spec.axes.filter((axis) => axis === 'height' || axis === 'width' || lengthOf(spec, axis) !== 1).join();
  const planar = order === 'channel,height,width';
  const { channels } = input;
  if (!channels || !spec.channels || !(planar || order.startsWith('height,width'))) return undefined;

  const data = Uint8Array.from({ length: 256 * channels.length }, (_, i) => i / channels.length);
  let ramp: Tensor = { dtype: 'uint8', shape: [1, 256, channels.length], axes: IMAGE_AXES, data };
  const tallies: ((frame: Frame, notes: Notes) => void)[] = [];
  try {
    for (const link of links) {
      const order = channels.map((name) => link.input.channels?.indexOf(name) ?? 0);
      if (link.definition.tally) tallies.push(link.definition.tally(ramp, link.options, order));
      const made = link.definition.apply(ramp, link.options, new Notes().contextFor(link.input)) as Tensor;
      // Out of kernel memory, which the next sample takes over.
      ramp = { ...made, data: made.data.slice() };
    }
  } catch {
    // Some level is refused. Whether a picture holds that level is for the plain stages to find out.
    return undefined;
  }
  const tables = spec.channels.map((name, channel) => {
    const values = spec.axes.includes('channel') ? pickChannels(ramp, [channel]).data : ramp.data;
    return { source: Math.max(channels.indexOf(name), 0), values };
  });
  const lookUp = lookUpWith(tables, spec.dtype, planar);
  return {
    ...namesOf(links),
    output: spec,
    async run(value, notes) {
      const raster = asRaster(value);
      const frame = await raster.read(whole(raster));
      for (const tally of tallies) tally(frame, notes);
      const shape = spec.axes.map((axis, i) =>
        axis === 'height' || axis === 'width' ? frame[axis] : Number(spec.shape[i]),
      );
      return { dtype: spec.dtype, shape, axes: spec.axes, data: lookUp(frame) };
    },
  };
}

/** An operation that stands for the first `length` links. */
type Shortcut = { operation: FusedStep; length: number } | undefined;

function pictureShortcut(links: Link[]): Shortcut {
  const end = links.findIndex(({ definition, options }) => !definition.pointwise?.(options));
  const run = links.slice(0, end < 0 ? undefined : end);
  const table = run.length > 0 ? tabulated(run) : undefined;
  const operation = table ?? onPixels(itemAt(links, 0));
  return operation && { operation, length: table ? run.length : 1 };
}

function tensorShortcut(all: Link[]): Shortcut {
  const fused = fusedRows(all) ?? knownSwap(all) ?? fusedLevels(all);
  if (!fused) return undefined;
  const { links } = fused;
  const stepwise = (value: Value, notes: Notes) =>
    links.map(plain).reduce((given, { run }) => run(given, notes) as Value, value);
  const run = (value: Value, notes: Notes) => fused.run(value as Tensor, notes) ?? stepwise(value, notes);
  return { operation: { ...namesOf(links), output: itemAt(links, -1).spec, run }, length: links.length };
}

/** `steps` follow a step that gives `input`. */
export async function compile(input: TensorSpec, steps: readonly PlannedStep[], fuse: boolean): Promise<FusedStep[]> {
  const links: Link[] = [];
  for (const step of steps) {
    const definition = (await resolveStage(step.stage, step.module)) as BuiltInStage;
    links.push({ ...step, definition, input: links.at(-1)?.spec ?? input });
  }
  const operations: FusedStep[] = [];
  while (links.length > 0) {
    const link = itemAt(links, 0);
    const find = isPixels(link.input) ? pictureShortcut : tensorShortcut;
    const { operation, length } = (fuse && find(links)) || { operation: plain(link), length: 1 };
    operations.push(operation);
    links.splice(0, length);
  }
  return operations;
}
