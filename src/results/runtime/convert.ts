// Gives a model a dataset's samples in its own input's type and layout, so that two models can be compared.
import { DataError } from '../../errors.js';
import type { Demand } from '../../models/demand.js';
import type { Port } from '../../models/model.js';
import { type InputAdapter, planInputAdapter } from '../../pipeline/plan/input-adapter.js';
import { matchAxes } from '../../pipeline/plan/match-axes.js';
import { castTo } from '../../stages/value/cast.js';
import { type DType, fromNumbers, integerRange, isFloat, toNumbers } from '../../tensor/dtype.js';
import { clamp, roundHalfEven } from '../../tensor/rounding.js';
import {
  dequantized,
  forChannel,
  mapByChannel,
  normalized,
  type Quantization,
  type Tensor,
  type TensorSpec,
} from '../../tensor/tensor.js';
import { transpose } from '../../tensor/transpose.js';

const UNSCALED: Quantization = { scale: [1], zeroPoint: [0] };

const keyOf = (quantization: Quantization | undefined) =>
  quantization && `${quantization.scale.map(Math.fround)};${quantization.zeroPoint}`;

export const isQuantizedAs = (spec: Pick<TensorSpec, 'quantization'>, port: Port): boolean =>
  keyOf(spec.quantization) === keyOf(port.quantization);

/** As ONNX's QuantizeLinear does it, to any integer type. The quantize stage's kernel makes only 8 bits. */
function quantized(tensor: Tensor, dtype: DType, { scale, zeroPoint }: Quantization): Tensor {
  const values = toNumbers(tensor.data, tensor.dtype);
  const [min, max] = integerRange(dtype);
  const levels = mapByChannel(tensor, values, new Float64Array(values.length), (channel) => {
    const step = Math.fround(forChannel(scale, channel));
    const zero = forChannel(zeroPoint, channel);
    return (value) => clamp(roundHalfEven(Math.fround(value / step)) + zero, min, max);
  });
  return { ...tensor, dtype, data: fromNumbers(levels, dtype) };
}

/** `meaning` is the input that the samples were made for. Its scale says what raw integers stand for. */
export function convertingAdapter(what: string, spec: TensorSpec, demand: Demand, meaning?: Port): InputAdapter {
  const advice = 'Two models can be compared only where their inputs have the same size.';
  const { dtype = spec.dtype, input } = demand;
  const match = spec.aipp ? undefined : matchAxes(spec, demand, { resizable: [], keepOrder: true });
  if (!match) return planInputAdapter(what, spec, demand, advice);

  const { normalizing, ...rest } = spec;
  // An integer input with no scale, or with the pixels' own, belongs to a model that normalises for itself.
  if (normalizing && (isFloat(dtype) || input?.quantization?.scale.some((step) => step !== 1))) {
    const then = convertingAdapter(what, { ...rest, dtype: 'float32' }, demand);
    const deviceWork = ['normalising', ...then.deviceWork];
    return { ...then, deviceWork, toModel: (stored) => then.toModel(normalized(stored, normalizing)) };
  }

  const from = isFloat(spec.dtype)
    ? undefined
    : (spec.quantization ?? (meaning?.dtype === spec.dtype ? meaning.quantization : undefined));
  const to = isFloat(dtype) ? undefined : input?.quantization;
  if (!isFloat(dtype) && !to && isFloat(spec.dtype))
    throw new DataError(`${what} is ${spec.dtype}, and ${demand.origin} is ${dtype} with no scale to convert it by.`);
  const asItIs = dtype === spec.dtype && (!from || !to || keyOf(from) === keyOf(to));
  function converted(stored: Tensor): Tensor {
    if (asItIs) return stored;
    const real = from ? dequantized(stored, from) : stored;
    return isFloat(dtype) ? castTo(real, dtype) : quantized(real, dtype, to ?? UNSCALED);
  }
  return {
    ...match,
    dtype,
    deviceWork: asItIs || (isFloat(dtype) && isFloat(spec.dtype)) ? [] : [`converting ${spec.dtype} to ${dtype}`],
    toModel: (stored) => transpose(converted(stored), match.axes),
  };
}
