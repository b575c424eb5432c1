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
    const wanted = lengths[i]!;
    if (wanted === lengthOf(spec, axis)) score += wanted !== null && !resizable.includes(axis) ? 1 : 0;
    else if (wanted !== null && (wanted === 1 || !resizable.includes(axis))) return undefined;
  }
  return score;
}

function statedAxes(spec: TensorSpec, layout: string, rank: number | undefined): string[] {
  const axes = axesNamed(layout.replace(/^(batch,|[nb],?)/i, ''), spec.axes);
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

/** Matches named axes to a model's by length; undefined where no order fits. */
export function matchAxes(spec: TensorSpec, demand: Demand, { resizable, keepOrder }: Freedom): AxisMatch | undefined {
  const { shape, layout } = demand;
  if (!shape) {
    const axes = layout ? statedAxes(spec, layout, undefined) : [...spec.axes];
    return { axes, lengths: axes.map(() => null), batch: null };
  }
  const readings: Omit<AxisMatch, 'axes'>[] = [{ lengths: shape.slice(1), batch: shape[0] }];
  const mayLackBatch = demand.model && shape.length === spec.shape.filter((length) => length !== 1).length;
  if (mayLackBatch) readings.push({ lengths: shape });

  for (const reading of readings) {
    if (layout && reading !== readings.at(-1) && statedAxes(spec, layout, undefined).length === shape.length) continue;
    const found = layout
      ? [statedAxes(spec, layout, reading.lengths.length)].filter(
          (axes) => agreement(spec, axes, reading.lengths, resizable) !== undefined,
        )
      : bestAxes(spec, reading.lengths, resizable);
    const present = keepOrder ? found.find((axes) => orderOf(spec, axes) === orderOf(spec)) : undefined;
    if (found.length > 1 && !present) {
      const choices = found.map((axes) => `--layout ${layoutName(axes)}`).join(' or ');
      throw new UsageError(
        `${demand.origin} is ${formatShape(shape)}, whose axes can be read in several ways. Give ${choices}.`,
      );
    }
    if (found[0]) return { ...reading, axes: present ?? found[0] };
    if (layout) break;
  }
  return undefined;
}
