// The stages that work on the values of any tensor, in numpy.
import type { QuantizeOptions } from '../../kernels/quantize.js';
import { IMAGE_AXES } from '../../kernels/raster.js';
import { range } from '../../lists.js';
import { UnstatedStageError } from '../../pipeline/plan/value-steps.js';
import { axesNamed } from '../../stages/value/layout.js';
import { termsOf } from '../../stages/value/normalize.js';
import { integerRange } from '../../tensor/dtype.js';
import { lengthOf } from '../../tensor/tensor.js';
import { arranged, assigned, literal, numpyType, perChannel, type StageWriter, writer } from './source.js';

const normalize = writer<Parameters<typeof termsOf>[0] & { precision: string }>((options, { input }) => {
  const { precision } = options;
  const terms = range(0, (lengthOf(input, 'channel') ?? 1) - 1).map((channel) => termsOf(options, channel));
  const operations = [
    ['/', 'divisor', 1],
    ['-', 'mean', 0],
    ['/', 'std', 1],
    ['*', 'scale', 1],
  ] as const;
  const lines = operations.flatMap(([operator, term, idle]) => {
    const values = terms.map((each) => each[term]);
    return values.every((value) => value === idle) ? [] : [`x = x ${operator} ${perChannel(values, input, precision)}`];
  });
  return [`x = x.astype(${numpyType(precision)})`, ...lines];
});

const ROUNDED: Record<QuantizeOptions['rounding'], (zero: string) => string> = {
  'half-even': (zero) => `np.rint(x) + ${zero}`,
  'half-away': (zero) => `np.trunc(x) + np.trunc(2 * (x - np.trunc(x))) + ${zero}`,
  'toward-zero': (zero) => `np.trunc(x) + ${zero}`,
  floor: (zero) => `np.floor(x) + ${zero}`,
  'truncate-sum': (zero) => `np.trunc(x + ${zero})`,
};

const quantize = writer<QuantizeOptions>(({ dtype, scale, zeroPoint, rounding }, { input }) => [
  `x = x.astype(np.float32) / ${perChannel(scale, input, 'float32')}`,
  `x = np.clip(${ROUNDED[rounding](perChannel(zeroPoint, input, 'float32'))}, ${integerRange(dtype).join(', ')}).astype(${numpyType(dtype)})`,
]);

interface StandardizeOptions {
  method: 'none' | 'mean' | 'deviation' | 'peak' | 'max';
  center: boolean;
  joint: boolean;
  ddof: number;
  epsilon: number;
  varianceEpsilon: number;
  padding: 'count' | 'skip';
  over: 'sample' | 'moving';
}

function spreadOf({ method, ddof, varianceEpsilon }: StandardizeOptions, over: string): string {
  if (method !== 'deviation') return `${method === 'peak' ? 'np.abs(x)' : 'x'}.max(${over})`;
  return `np.sqrt((x * x).sum(${over}) / (np.ones_like(x).sum(${over}) - ${ddof})${varianceEpsilon ? ` + ${varianceEpsilon}` : ''})`;
}

const standardize = writer<StandardizeOptions>((options, { input: { axes } }) => {
  const { method, center, joint, epsilon, padding } = options;
  if (options.over === 'moving') throw new UnstatedStageError('standardize', 'no library has its moving form.');
  if (method === 'none') return [];
  const within = axes.flatMap((axis, i) => (axis === 'channel' ? [] : [i]));
  const each = `axis=${within.length === 1 ? within[0] : `(${within.join(', ')})`}, keepdims=True`;
  const skips = padding === 'skip' && axes.at(-1) === 'time';
  const lines = ['x = x.astype(np.float64)'];
  if (skips) lines.push('x, zeros = x[..., :recorded], x[..., recorded:]');
  // The mean of equal values can be off by a rounding error, which dividing would blow up.
  if (center) lines.push(`x = (x - x.mean(${each})) * (np.ptp(x, ${each}) > 0)`);
  if (method !== 'mean') {
    lines.push(`divisor = ${spreadOf(options, joint ? '' : each)}${epsilon ? ` + ${epsilon}` : ''}`);
    lines.push('x = x / np.where(np.abs(divisor) > 0, divisor, 1)');
  }
  return skips ? [...lines, 'x = np.concatenate([x, np.zeros_like(zeros)], -1)'] : lines;
});

const layout = writer<{ axes: unknown }>(({ axes }, { input, spec }) => {
  if (axes !== 'chw4') return assigned(arranged(input.axes, spec.axes));
  return `x = np.pad(${arranged(input.axes, IMAGE_AXES)}, [(0, 0), (0, 0), (0, ${4 - Number(lengthOf(input, 'channel'))})])`;
});

const reshape = writer<{ order?: string | string[] }>(({ order }, { input, spec }) => {
  const ordered = order ? arranged(input.axes, axesNamed(order, input.axes)) : 'x';
  return `x = ${ordered}.reshape(${literal(spec.shape)})`;
});

export const valueWriters: Record<string, StageWriter> = {
  normalize,
  quantize,
  standardize,
  layout,
  reshape,
  cast: (_, { input, spec }) => (input.dtype === spec.dtype ? [] : `x = x.astype(${numpyType(spec.dtype)})`),
  color(_, { input, spec }) {
    const isSame = (input.channels ?? [...'RGB']).join() === spec.channels?.join();
    return isSame ? [] : `x = np.flip(x, ${input.axes.indexOf('channel')})`;
  },
};
