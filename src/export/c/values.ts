// The steps that work on one value at a time, in C: as a table where they get 8-bit pixels, and else as arithmetic.
import { cTypeOf, literalsOf } from '../../formats/c-source.js';
import type { QuantizeOptions } from '../../kernels/quantize.js';
import { IMAGE_AXES } from '../../kernels/raster.js';
import { itemAt, range } from '../../lists.js';
import type { PlannedStep } from '../../pipeline/plan/plan.js';
import { UnstatedStageError } from '../../pipeline/plan/value-steps.js';
import { termsOf } from '../../stages/value/normalize.js';
import { type DType, integerRange } from '../../tensor/dtype.js';
import { forChannel, lengthOf, type Tensor, type TensorSpec } from '../../tensor/tensor.js';
import { transpose } from '../../tensor/transpose.js';
import { throughSteps } from '../pixels.js';
import { type CSource, type Layer, single } from './source.js';

/** For each channel of `to`, its place in `from`, or -1 for padding. */
const placesOf = (from: TensorSpec, to: TensorSpec): number[] =>
  (to.channels ?? []).map((name) => from.channels?.indexOf(name) ?? -1);

/** The table comes from running the steps on every level. `last` is the step before them. */
export async function tabulated(
  source: CSource,
  input: Layer,
  last: PlannedStep,
  steps: readonly PlannedStep[],
): Promise<Layer> {
  const { spec } = itemAt(steps, -1);
  const data = Uint8Array.from({ length: 256 * input.channels }, (_, i) => i / input.channels);
  const ramp: Tensor = { dtype: 'uint8', shape: [1, 256, input.channels], axes: IMAGE_AXES, data };
  const open = (step: PlannedStep) => ({
    ...step,
    spec: {
      ...step.spec,
      shape: step.spec.axes.map((axis) => (axis === 'height' ? 1 : axis === 'width' ? 256 : lengthOf(step.spec, axis))),
    },
  });
  const made = transpose(await throughSteps([last, ...steps].map(open), ramp), ['channel', 'height', 'width']);
  const values = source.table('values', cTypeOf(spec.dtype), literalsOf(made.data, spec.dtype).split(','));
  const places = source.table(
    'channels',
    'int',
    placesOf(last.spec, spec).map((place) => Math.max(place, 0)),
  );
  const type = spec.dtype === 'uint8' ? 'int32_t' : cTypeOf(spec.dtype);
  const comment = `Looks up ${steps.map(({ stage }) => stage).join(', ')}.`;
  const body = [`return ${values}[c * 256 + ${input.at('y', 'x', `${places}[c]`)}];`];
  return source.layer('value', comment, { ...input, channels: Number(lengthOf(spec, 'channel')), type }, body);
}

const ROUNDED: Record<QuantizeOptions['rounding'], string> = {
  'half-even': 'preprocess_round(steps) + zero',
  'half-away': '(int)steps + (int)(2.0f * (steps - (float)(int)steps)) + zero',
  'toward-zero': '(int)steps + zero',
  floor: '(int)steps - (steps < (float)(int)steps) + zero',
  'truncate-sum': '(int)(steps + (float)zero)',
};

/** The statements that turn `value` into the step's result. */
function arithmeticOf(
  source: CSource,
  { stage, options, spec }: PlannedStep,
  channels: number[],
  from: DType,
): string[] {
  const column = (title: string, of: (channel: number) => number) =>
    `${source.table(title, 'float', channels.map(of).map(single))}[c]`;
  if (stage === 'normalize' && spec.dtype === 'float32' && from === 'float32') {
    const [divisor, mean, std, scale] = (['divisor', 'mean', 'std', 'scale'] as const).map((term) =>
      column(term, (channel) => termsOf(options as Parameters<typeof termsOf>[0], channel)[term]),
    );
    return [`return preprocess_times((value / ${divisor} - ${mean}) / ${std}, ${scale});`];
  }
  if (stage === 'quantize' && from === 'float32') {
    const { dtype, scale, zeroPoint, rounding } = options as unknown as QuantizeOptions;
    return [
      `const int zero = (int)${column('zero', (channel) => forChannel(zeroPoint, channel))};`,
      `const float exact = value / ${column('step', (channel) => forChannel(scale, channel))};`,
      'const float steps = exact < -1024.0f ? -1024.0f : exact > 1024.0f ? 1024.0f : exact;',
      `return (${cTypeOf(dtype)})preprocess_clamp(${ROUNDED[rounding]}, ${integerRange(dtype).join(', ')});`,
    ];
  }
  if (stage === 'cast' && from === 'float32' && spec.dtype === 'float16') return ['return preprocess_half(value);'];
  if (stage === 'cast' && from !== 'float16' && ['float32', 'float64'].includes(spec.dtype))
    return [`return (${cTypeOf(spec.dtype)})value;`];
  throw new UnstatedStageError(stage, `it turns ${from} values, which are no longer pixels, into ${spec.dtype}.`);
}

/** `from` describes the step's input. */
export function computed(source: CSource, input: Layer, step: PlannedStep, from: TensorSpec): Layer {
  const { stage, spec } = step;
  if (stage === 'color' || stage === 'layout') {
    const places = placesOf(from, spec);
    if (places.every((place, channel) => place === channel)) return input;
    const table = source.table('channels', 'int', places);
    const body = [`return ${table}[c] < 0 ? 0 : ${input.at('y', 'x', `${table}[c]`)};`];
    return source.layer('order', 'Orders the channels.', { ...input, channels: places.length }, body);
  }
  if (stage === 'cast' && spec.dtype === from.dtype) return input;
  const body = arithmeticOf(source, step, range(0, input.channels - 1), from.dtype);
  const value = `const ${input.type} value = ${input.at('y', 'x', 'c')};`;
  return source.layer(stage, `The stage ${stage}.`, { ...input, type: cTypeOf(spec.dtype) }, [value, ...body]);
}
