// How a prepared tensor reaches a model: as it is, or after the work that a device would do on it.

import { DataError } from '../../errors.js';
import type { AippFields } from '../../formats/aipp/fields.js';
import { aippOf, describeSource } from '../../formats/aipp/settings.js';
import type { Demand } from '../../models/demand.js';
import { type DeviceType, deviceSpec, runAipp } from '../../stages/picture/aipp/device.js';
import { type DType, fromNumbers, isFloat, toNumbers } from '../../tensor/dtype.js';
import * as tensors from '../../tensor/tensor.js';
import { dequantized, formatSpec, type Tensor, type TensorSpec } from '../../tensor/tensor.js';
import { transpose } from '../../tensor/transpose.js';
import { grouped } from '../../wording.js';
import { checkAgainstOm, sizedAipp } from './fit-aipp.js';
import { type AxisMatch, matchAxes, orderOf } from './match-axes.js';

export interface Feed extends AxisMatch {
  dtype: DType;
  /** What the device does to the files, in words; empty where the model takes them as they are. */
  deviceWork: string[];
  toModel(tensor: Tensor): Tensor;
}

const sized = (spec: Pick<TensorSpec, 'dtype' | 'shape'>) => {
  const bytes = tensors.byteCount(spec);
  return bytes === null ? '' : `, ${grouped(bytes)} bytes a sample`;
};

export function misfit(what: string, spec: TensorSpec, demand: Demand, ...advice: string[]): DataError {
  const { origin, shape, dtype } = demand;
  const wanted = [dtype, shape && tensors.formatShape(shape)].filter(Boolean).join(' ');
  const bytes = shape && dtype ? sized({ dtype, shape: shape.slice(1) }) : '';
  return new DataError([
    `${what} does not fit ${origin}.`,
    `It is ${formatSpec(spec)} (${spec.axes.join(', ')})${sized(spec)}; ${wanted || demand.layout} is wanted${bytes}.`,
    ...advice,
  ]);
}

/** TensorRT unpacks chw4 itself, so such files may stand against a model with fewer channels, in any layout. */
export function withoutPadding(spec: TensorSpec, demand: Demand): TensorSpec | undefined {
  const takesPadded = demand.shape?.slice(-3).every((length, i) => (length ?? spec.shape[i]) === spec.shape[i]);
  if (!spec.channels?.includes(tensors.ZERO_CHANNEL) || takesPadded) return undefined;
  const channels = spec.channels.filter((name) => name !== tensors.ZERO_CHANNEL);
  return { ...tensors.withLengths(spec, { channel: channels.length }), channels };
}

export { dequantized };

const converted = (tensor: Tensor, dtype: DType): Tensor =>
  tensor.dtype === dtype
    ? tensor
    : { ...tensor, dtype, data: fromNumbers(toNumbers(tensor.data, tensor.dtype), dtype) };

function feedThroughAipp(what: string, spec: TensorSpec & { aipp: AippFields }, demand: Demand, advice: string): Feed {
  const written = aippOf(spec.aipp);
  const onDevice = demand.model?.appliesAipp;
  if (onDevice) checkAgainstOm(what, written, demand);
  const aipp = demand.aipp && !onDevice ? aippOf(sizedAipp(demand.aipp, demand, written.source)) : written;
  if (describeSource(aipp) !== describeSource(written)) {
    throw new DataError([
      `${what} is ${describeSource(written)}, and the AIPP config takes ${describeSource(aipp)}.`,
      advice,
    ]);
  }
  const dtype = demand.dtype ?? 'float16';
  const device = deviceSpec(aipp, dtype === 'int8' || dtype === 'uint8' ? dtype : 'float16');
  // An .om takes the files themselves. For any other model, the compiler puts AIPP's result in the model's layout.
  const match = matchAxes(device, onDevice ? { origin: demand.origin } : demand, { resizable: [], keepOrder: false });
  if (!match) throw misfit(`${what}, after AIPP,`, device, demand, advice);
  return {
    ...match,
    dtype,
    deviceWork: ['AIPP'],
    toModel: ({ data }) =>
      transpose(converted(runAipp(data as Uint8Array, aipp, { dtype: device.dtype as DeviceType }), dtype), match.axes),
  };
}

/** Throws, with `advice`, unless tensors of this description can be given to the model. */
export function planFeed(what: string, spec: TensorSpec, demand: Demand, advice: string): Feed {
  if (spec.aipp) return feedThroughAipp(what, { ...spec, aipp: spec.aipp }, demand, advice);
  if (demand.input?.aipp)
    throw misfit(what, spec, demand, 'The model was compiled with AIPP, so it wants raw pixels: run ascend-aipp.');
  const unpadded = withoutPadding(spec, demand);
  const seen = unpadded ?? spec;
  const match = matchAxes(seen, demand, { resizable: [], keepOrder: true });
  const dtype = demand.dtype ?? spec.dtype;
  const quantization = isFloat(dtype) && !isFloat(spec.dtype) ? spec.quantization : undefined;
  const ordered = match && (unpadded || orderOf(seen, match.axes) === orderOf(seen));
  if (!ordered || (dtype !== spec.dtype && !quantization)) {
    throw misfit(
      what,
      spec,
      demand,
      match && !ordered ? 'The sizes agree, but the axes are in another order.' : '',
      advice,
    );
  }
  return {
    ...match,
    dtype,
    deviceWork: [unpadded && 'unpacking chw4', quantization && `dequantising ${spec.dtype}`].filter(
      (work) => work !== undefined,
    ),
    toModel(stored) {
      let tensor = unpadded ? tensors.pickChannels(stored, [...unpadded.channels!.keys()]) : stored;
      if (quantization) tensor = dequantized(tensor, quantization);
      return transpose(converted(tensor, dtype), match.axes);
    },
  };
}
