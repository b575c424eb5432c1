import * as z from 'zod';
import { UsageError } from '../../errors.js';
import { type ClippedLevels, clipLevels, type QuantizeOptions, ROUNDINGS, toLevels } from '../../kernels/quantize.js';
import { type Frame, levelSurvey } from '../../kernels/raster.js';
import { itemAt } from '../../lists.js';
import { integerRange, toNumbers, viewAs } from '../../tensor/dtype.js';
import { channelRuns, dequantized, forChannel, type Tensor, ZERO_CHANNEL } from '../../tensor/tensor.js';
import { transpose } from '../../tensor/transpose.js';
import { checkPerChannel, perChannel } from '../options.js';
import { defineBuiltIn, type Reporter } from '../stage.js';

export const QUANTIZE_COUNTS = {
  values: 'quantised',
  clipped: 'clipped',
  lowest: 'lowest level',
  highest: 'highest level',
};

function countLevels({ count }: Reporter, figures: Record<keyof typeof QUANTIZE_COUNTS, number>): void {
  count(QUANTIZE_COUNTS.values, figures.values);
  count(QUANTIZE_COUNTS.clipped, figures.clipped);
  count(QUANTIZE_COUNTS.lowest, figures.lowest);
  count(QUANTIZE_COUNTS.highest, figures.highest);
}

/** The levels before they are clipped to the type, as a view of kernel memory. */
function unclipped(input: Tensor, { scale, zeroPoint, rounding }: QuantizeOptions): Int16Array {
  const channels = Array.from({ length: Math.max(scale.length, zeroPoint.length) }, (_, channel) => ({
    scale: forChannel(scale, channel),
    zeroPoint: forChannel(zeroPoint, channel),
  }));
  return toLevels(toNumbers(input.data, input.dtype), channels, channelRuns(input).run, rounding);
}

/** Makes a tensor of the levels, and counts how many were clipped. */
export function tensorOfLevels(
  { bytes, ...figures }: ClippedLevels,
  { shape, axes }: Pick<Tensor, 'shape' | 'axes'>,
  { dtype }: QuantizeOptions,
  notes: Reporter,
): Tensor {
  countLevels(notes, { values: bytes.length, ...figures });
  return { dtype, shape, axes, data: viewAs(dtype, bytes) };
}

/** Quantising is monotonic, so the pixel levels that it does not clip are one run in each channel. */
function tally(ramp: Tensor, options: QuantizeOptions, order: readonly number[]) {
  const [min, max] = integerRange(options.dtype);
  const quantized: Tensor = { ...ramp, dtype: 'int16', data: unclipped(ramp, options).slice() };
  const levels = transpose(quantized, ['channel', 'height', 'width']).data as Int16Array;
  const tables = order.map((channel) => levels.subarray(channel * 256, (channel + 1) * 256));
  const fits = (level: number) => level >= min && level <= max;
  const kept = tables.map((table): [number, number] =>
    table.some(fits) ? [table.findIndex(fits), table.findLastIndex(fits)] : [255, 0],
  );
  const survey = levelSurvey(kept);
  return (frame: Frame, notes: Reporter) => {
    const { outside, extremes } = survey(frame);
    let lowest = max;
    let highest = min;
    for (let at = 0; at < extremes.length; at++) {
      const level = tables[at & 3]?.[itemAt(extremes, at)];
      if (level === undefined) continue;
      lowest = Math.min(lowest, Math.max(level, min));
      highest = Math.max(highest, Math.min(level, max));
    }
    countLevels(notes, { values: frame.width * frame.height * order.length, clipped: outside, lowest, highest });
  };
}

export const quantize = defineBuiltIn({
  name: 'quantize',
  summary: 'Computes round(value / scale) + zeroPoint, dividing in float32, and clips to the type.',
  role: 'quantize',
  example: { options: { scale: 2 } },
  options: z.strictObject({
    dtype: z.enum(['int8', 'uint8']).default('int8').describe('The type written.'),
    scale: perChannel(z.number().positive()).describe('The real value of one step.'),
    zeroPoint: perChannel(z.int()).prefault(0).describe('The integer that stands for 0.'),
    rounding: z
      .enum(ROUNDINGS)
      .default('half-even')
      .describe(
        "ONNX's QuantizeLinear rounds half to even; NVIDIA's MLPerf script truncates toward zero; MLPerf Tiny adds the zero point and then truncates (truncate-sum).",
      ),
  }),
  describe(input, { dtype, scale, zeroPoint }) {
    if (input.channels?.includes(ZERO_CHANNEL))
      throw new UsageError('must come before the layout chw4, whose padding is to stay 0.');
    if (input.quantization) throw new UsageError('gets values that are quantised already.');
    checkPerChannel(input, { scale, zeroPoint });
    const [min, max] = integerRange(dtype);
    if (zeroPoint.some((value) => value < min || value > max)) {
      throw new UsageError(`zeroPoint ${zeroPoint} is outside ${dtype}, which holds ${min} to ${max}.`);
    }
    return { ...input, dtype, quantization: { scale, zeroPoint } };
  },
  apply(input, options, context) {
    const levels = clipLevels(unclipped(input, options), ...integerRange(options.dtype));
    return tensorOfLevels(levels, input, options, context);
  },
  provide: ({ levels }) => levels,
  invert: (output, options) => dequantized(output, options),
  pointwise: () => true,
  tally,
});
