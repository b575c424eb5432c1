// How a tensor is held against a model's input, and the error where it does not fit.
import { DataError } from '../../errors.js';
import type { Demand } from '../../models/demand.js';
import { layoutName } from '../../stages/value/layout.js';
import { byteCount, formatShape, formatSpec, type TensorSpec, withLengths, ZERO_CHANNEL } from '../../tensor/tensor.js';
import { grouped } from '../../wording.js';
import { axesOverBatch } from './match-axes.js';

function sized(spec: Pick<TensorSpec, 'dtype' | 'shape'>): string {
  const bytes = byteCount(spec);
  return bytes === null ? '' : `, ${grouped(bytes)} bytes per sample`;
}

function batchAdvice(spec: TensorSpec, demand: Demand): string {
  const axes = axesOverBatch(spec, demand);
  return axes
    ? `The input's first axis is its batch, which cannot hold a sample's ${axes[0]} axis. If the model has no batch axis, say so with --layout ${layoutName(axes)}.`
    : '';
}

export function shapeMismatchError(what: string, spec: TensorSpec, demand: Demand, ...advice: string[]): DataError {
  const { origin, shape, dtype } = demand;
  const wanted = [dtype, shape && formatShape(shape)].filter(Boolean).join(' ');
  const bytes = shape && dtype ? sized({ dtype, shape: shape.slice(1) }) : '';
  return new DataError([
    `${what} does not fit ${origin}.`,
    `It is ${formatSpec(spec)} (${spec.axes.join(', ')})${sized(spec)}; ${wanted || demand.layout} is wanted${bytes}.`,
    ...advice,
    batchAdvice(spec, demand),
  ]);
}

/** TensorRT unpacks chw4 itself, so such files may stand against a model with fewer channels, in any layout. */
export function withoutPadding(spec: TensorSpec, demand: Demand): (TensorSpec & { channels: string[] }) | undefined {
  const takesPadded = demand.shape?.slice(-3).every((length, i) => (length ?? spec.shape[i]) === spec.shape[i]);
  if (!spec.channels?.includes(ZERO_CHANNEL) || takesPadded) return undefined;
  const channels = spec.channels.filter((name) => name !== ZERO_CHANNEL);
  return { ...withLengths(spec, { channel: channels.length }), channels };
}
