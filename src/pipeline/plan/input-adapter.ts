// How a prepared tensor reaches a model: as it is, or after the work that a device would do on it.
import type { Demand } from '../../models/demand.js';
import { type DType, isFloat } from '../../tensor/dtype.js';
import { converted, dequantized, normalized, pickChannels, type Tensor, type TensorSpec } from '../../tensor/tensor.js';
import { transpose } from '../../tensor/transpose.js';
import { adapterThroughAipp } from './fit-aipp.js';
import { type AxisMatch, matchAxes, orderOf } from './match-axes.js';
import { shapeMismatchError, withoutPadding } from './shape-mismatch.js';

export interface InputAdapter extends AxisMatch {
  dtype: DType;
  /** What the device does to the files, in words; empty where the model takes them as they are. */
  deviceWork: string[];
  toModel(tensor: Tensor): Tensor;
}

/** Throws, with `advice`, unless tensors of this description can be given to the model. */
export function planInputAdapter(what: string, spec: TensorSpec, demand: Demand, advice: string): InputAdapter {
  const onDevice = adapterThroughAipp(what, spec, demand, advice);
  if (onDevice) return onDevice;
  const unpadded = withoutPadding(spec, demand);
  const seen = unpadded ?? spec;
  const match = matchAxes(seen, demand, { resizable: [], keepOrder: true });
  const dtype = demand.dtype ?? spec.dtype;
  const quantization = isFloat(dtype) && !isFloat(spec.dtype) ? spec.quantization : undefined;
  const normalizing = isFloat(dtype) ? spec.normalizing : undefined;
  const ordered = match && (unpadded || orderOf(seen, match.axes) === orderOf(seen));
  if (!ordered || (dtype !== spec.dtype && !quantization && !normalizing)) {
    const cause = match && !ordered ? 'The sizes agree, but the axes are in another order.' : '';
    throw shapeMismatchError(what, spec, demand, cause, advice);
  }
  return {
    ...match,
    dtype,
    deviceWork: [
      unpadded && 'unpacking chw4',
      quantization && `dequantising ${spec.dtype}`,
      normalizing && 'normalising',
    ].filter((work) => work !== undefined),
    toModel(stored) {
      let tensor = unpadded ? pickChannels(stored, [...unpadded.channels.keys()]) : stored;
      if (quantization) tensor = dequantized(tensor, quantization);
      if (normalizing) tensor = normalized(tensor, normalizing);
      return transpose(converted(tensor, dtype), match.axes);
    },
  };
}
