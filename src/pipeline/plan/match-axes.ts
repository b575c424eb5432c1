import { UsageError } from '../../errors.js';
import type { Demand } from '../../models/demand.js';
import { axesNamed, layoutName } from '../../stages/value/layout.js';
import { formatShape, lengthOf, type TensorSpec, UNIT_AXIS } from '../../tensor/tensor.js';

/** How a sample lies in a model's input. */
export interface AxisMatch {
  /** A name for each of the model's axes after the batch. */
  axes: string[];
  lengths: readonly (number | null)[];
  /** null where dynamic; undefined where the model has no batch axis. */
  batch?: number | null;
}

/** The axes that decide the order of the data. */
export const orderOf = (spec: TensorSpec, axes = spec.axes): string =>
  axes.filter((axis) => lengthOf(spec, axis) !== 1).join();

function* arrangements(names: readonly string[], count: number): Generator<string[]> {
  if (count === 0) yield [];
  for (const name of count > 0 ? [...names, UNIT_AXIS] : []) {
    for (const rest of arrangements(
      names.filter((other) => other !== name),
      count - 1,
    ))
      yield [name, ...rest];
  }
}

/** How many lengths agree outright; undefined where the arrangement cannot work. */
function agreement(spec: TensorSpec, axes: string[], lengths: AxisMatch['lengths'], resizable: readonly string[]) {
  if (spec.axes.some((axis) => !axes.includes(axis) && lengthOf(spec, axis) !== 1)) return undefined;
  let score = 0;
  for (const [i, axis] of axes.entries()) {
    const wanted = lengths[i] ?? null;
    if (wanted === lengthOf(spec, axis)) score += wanted !== null && !resizable.includes(axis) ? 1 : 0;
    else if (wanted !== null && (wanted === 1 || !resizable.includes(axis))) return undefined;
  }
  return score;
}

/** The start of a layout that names the batch. `band` is an axis of a sample. */
const BATCH_NAME = /^(batch,|[nb],|[nb](?!and|.*,))/i;

function statedAxes(spec: TensorSpec, layout: string, rank: number | undefined): string[] {
  const axes = axesNamed(layout.replace(BATCH_NAME, ''), spec.axes);
  if (rank !== undefined && axes.length !== rank) {
    throw new UsageError(
      `--layout ${layout} names ${axes.length} axes, and a sample of the model's input has ${rank}.`,
    );
  }
  return axes;
}

function bestAxes(spec: TensorSpec, lengths: AxisMatch['lengths'], resizable: readonly string[]): string[][] {
  const named = spec.axes.filter((axis) => axis !== UNIT_AXIS);
  const upright = (axes: string[]) =>
    !axes.includes('height') || !axes.includes('width') || axes[axes.indexOf('height') + 1] === 'width';
  const scored = [...arrangements(named, lengths.length)]
    .filter(upright)
    .map((axes) => ({ axes, score: agreement(spec, axes, lengths, resizable) ?? -1 }));
  const top = scored.reduce((best, { score }) => Math.max(best, score), 0);
  const byOrder = new Map<string, string[]>();
  for (const { axes, score } of scored) {
    if (score === top && !byOrder.has(orderOf(spec, axes))) byOrder.set(orderOf(spec, axes), axes);
  }
  return [...byOrder.values()];
}

export interface Freedom {
  /** The axes whose lengths may change. */
  resizable: readonly string[];
  /** Whether the present order wins where several are possible. */
  keepOrder: boolean;
}

/** Prefers the present order if it must be kept, and otherwise the orders in which most lengths already match. */
function likeliest(spec: TensorSpec, found: string[][], lengths: AxisMatch['lengths'], keepOrder: boolean): string[][] {
  const present = keepOrder && found.find((axes) => orderOf(spec, axes) === orderOf(spec));
  if (present) return [present];
  const right = (axes: string[]) => axes.filter((axis, i) => lengths[i] && lengths[i] === lengthOf(spec, axis)).length;
  const most = Math.max(...found.map(right));
  const best = found.filter((axes) => right(axes) === most);
  // A spectrogram can take any number of bands and of frames, so lengths seldom tell. Its pipeline's order then stands.
  return spec.spectrum && !keepOrder ? likeliest(spec, best, lengths, true) : best;
}

function axesFor(
  spec: TensorSpec,
  lengths: AxisMatch['lengths'],
  demand: Demand,
  freedom: Freedom,
): string[] | undefined {
  const { resizable, keepOrder } = freedom;
  if (demand.layout) {
    const axes = statedAxes(spec, demand.layout, lengths.length);
    return agreement(spec, axes, lengths, resizable) === undefined ? undefined : axes;
  }
  const found = likeliest(spec, bestAxes(spec, lengths, resizable), lengths, keepOrder);
  if (found.length > 1) {
    const choices = found.map((axes) => `--layout ${layoutName(axes)}`).join(' or ');
    throw new UsageError(
      `${demand.origin} is ${formatShape(demand.shape ?? [])}, whose axes can be read in several ways. Give ${choices}.`,
    );
  }
  return found[0];
}

/** Whether the model's input has only as many axes as a sample, so that it may have no batch axis. */
const hasRankOfSample = (spec: TensorSpec, { model, shape }: Demand) =>
  Boolean(model) && shape?.length === spec.shape.filter((length) => length !== 1).length;

/**
 * Whether the first axis of a model's input is a batch, when a sample's `axes` would also cover it. A dynamic one is, unless
 * it is the height of a picture of any size. A fixed one is where every output starts with it too, and differs otherwise.
 */
function startsWithBatch(axes: readonly string[], { shape = [], model }: Demand): boolean {
  const [first, second] = shape;
  const isPicture = axes.includes('height') && axes.includes('width');
  if (first === null) return !(isPicture && axes[0] === 'height' && second === null);
  const outputs = model?.outputs ?? [];
  const perRow = outputs.every((output) => output.shape?.[0] === first && output.shape?.join() !== shape.join());
  return !isPicture && shape.length > 1 && outputs.length > 0 && perRow;
}

/** The axes of a sample that fits a model's input only by spreading over its batch. */
export function axesOverBatch(spec: TensorSpec, demand: Demand): string[] | undefined {
  if (!demand.shape || demand.layout || !hasRankOfSample(spec, demand)) return undefined;
  const resizable = spec.axes.filter((axis) => lengthOf(spec, axis) === null);
  const [axes] = likeliest(spec, bestAxes(spec, demand.shape, resizable), demand.shape, true);
  return axes && startsWithBatch(axes, demand) ? axes : undefined;
}

/** Matches named axes to a model's by length; undefined where no order fits. No axis is ever put on the batch axis. */
export function matchAxes(spec: TensorSpec, demand: Demand, freedom: Freedom): AxisMatch | undefined {
  const { shape, layout } = demand;
  if (!shape) {
    const axes = layout ? statedAxes(spec, layout, undefined) : [...spec.axes];
    return { axes, lengths: axes.map(() => null), batch: null };
  }
  const mayLackBatch = hasRankOfSample(spec, demand);
  const statedWhole = layout && !BATCH_NAME.test(layout) && statedAxes(spec, layout, undefined).length === shape.length;
  if (!(mayLackBatch && statedWhole)) {
    const [batch, ...lengths] = shape;
    const axes = axesFor(spec, lengths, demand, freedom);
    if (axes) return { axes, lengths, batch };
    if (layout || !mayLackBatch) return undefined;
  }
  const axes = axesFor(spec, shape, demand, freedom);
  return axes && (layout || !startsWithBatch(axes, demand)) ? { axes, lengths: shape } : undefined;
}
