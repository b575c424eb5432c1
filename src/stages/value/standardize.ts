import * as z from 'zod';
import { DataError, UsageError } from '../../errors.js';
import { resident } from '../../kernels/floats.js';
import { scratchFloats } from '../../kernels/memory.js';
import { measureRows, scaleRows } from '../../kernels/rows.js';
import { toNumbers } from '../../tensor/dtype.js';
import { lengthOf, type TensorSpec, UNIT_AXIS } from '../../tensor/tensor.js';
import { transpose } from '../../tensor/transpose.js';
import { measureLife, standardizedMoving, standardizeRowsMoving } from '../signal/moving.js';
import type { RecordingStage } from '../signal/recording-stage.js';
import type { BuiltInStage, StageContext } from '../stage.js';

const options = z
  .strictObject({
    method: z
      .enum(['none', 'mean', 'deviation', 'peak', 'max'])
      .default('deviation')
      .describe('What to divide by. peak is the largest magnitude and max the largest value. mean only centres.'),
    center: z.boolean().default(true).describe("First removes each channel's mean."),
    joint: z.boolean().default(false).describe('One divisor for all channels, which keeps their proportions.'),
    ddof: z.int().min(0).max(1).default(0).describe("0 for numpy's population deviation, 1 for torch's."),
    epsilon: z.number().min(0).default(0).describe('Added to the divisor.'),
    varianceEpsilon: z.number().min(0).default(0).describe('Added to the variance, before its root is taken.'),
    padding: z
      .enum(['count', 'skip'])
      .default('count')
      .describe("Whether the zeros that pad a window's end count as values, or are skipped and stay zeros."),
    over: z
      .enum(['sample', 'moving'])
      .default('sample')
      .describe("moving is PhaseNet's way with long records: a mean and deviation that follow the whole recording."),
    span: z.int().min(2).max(1e6).optional().describe('The length of the moving window. By default 3000 samples.'),
  })
  .refine(
    ({ over, method, center, joint, ddof, epsilon, varianceEpsilon }) =>
      over === 'sample' ||
      (['none', 'deviation'].includes(method) && center && !joint && ddof + epsilon + varianceEpsilon === 0),
    "over: moving always takes each channel's plain mean and deviation, so leave the other options at their defaults",
  );
type Options = z.output<typeof options>;

type Counting = Pick<StageContext, 'facts' | 'count'>;

/** A stage whose work is (value - centre) / divisor for each row can be fused with a cast that follows it. */
export interface RowScaling<Given = unknown> {
  /** Gives a function that finds the terms, `none` where the stage does nothing, or undefined where it cannot fuse. */
  rowTerms(options: Given): ((values: Float64Array, rows: number, context: Counting) => number) | 'none' | undefined;
}

const SPAN = 3000;

const isIdle = ({ method, over }: Options) => method === 'none' && over === 'sample';

/** How many values at the start of each row are not padding. */
const countedOf = (length: number, { padding }: Options, { facts }: Counting) =>
  padding === 'skip' ? length - Number(facts.padded ?? 0) : length;

function termsOf(values: Float64Array, rows: number, given: Options, context: Counting) {
  const measured = measureRows(values, rows, countedOf(values.length / rows, given, context), given);
  if (!measured) throw new DataError('holds NaN or infinity, which would spread to every value.');
  if (measured.flat > 0) context.count('flat channels in a window', measured.flat);
  return measured.terms;
}

function checkAxes({ axes, spectrum }: TensorSpec, { over, padding }: Options): void {
  const others = axes.filter((axis) => axis !== 'channel' && axis !== UNIT_AXIS);
  if (over === 'moving' && others.length !== 1)
    throw new UsageError(`over: moving takes time and channels, not ${axes.join(', ')}. Name them with --input-axes.`);
  if (padding === 'skip' && spectrum) throw new UsageError('padding: skip works on a waveform, not on its spectrum.');
}

export const standardize: BuiltInStage<Options> & RecordingStage<Options> & RowScaling<Options> = {
  name: 'standardize',
  summary:
    'Scales each sample by its own statistics, in float64. A flat channel is counted, and never divided by zero.',
  role: 'normalize',
  options,
  neutral: { varianceEpsilon: 0, padding: 'count', over: 'sample' },
  describe(input, given) {
    if (input.quantization) throw new UsageError('must come before quantize.');
    checkAxes(input, given);
    return isIdle(given) ? input : { ...input, dtype: 'float64' };
  },
  assumption(given, input?: TensorSpec) {
    const axes = input?.axes.filter((axis) => lengthOf(input, axis) !== 1) ?? [];
    if (isIdle(given) || axes.length < 2 || axes.includes('channel') || !axes.some((axis) => /^axis\d/.test(axis)))
      return undefined;
    return `No axis is called channel, so ${axes.join(' and ')} are standardised together. To standardise each channel alone, name the axes, as in --input-axes sample,time,channel.`;
  },
  apply(input, given, context) {
    if (isIdle(given)) return input;
    const planar = transpose(input, ['channel', ...input.axes.filter((axis) => axis !== 'channel')]);
    const values = resident(toNumbers(planar.data, planar.dtype));
    const rows = lengthOf(planar, 'channel');
    const data = scratchFloats(values.length);
    const length = values.length / rows;
    const terms = termsOf(values, rows, given, context);
    if (given.over === 'moving') standardizeRowsMoving(values, rows, given.span ?? SPAN, data);
    else scaleRows(values, rows, terms, data);
    const counted = countedOf(length, given, context);
    for (let at = 0; counted < length && at < data.length; at += length) data.fill(0, at + counted, at + length);
    return transpose({ dtype: 'float64', shape: planar.shape, axes: planar.axes, data }, input.axes);
  },
  rowTerms(given) {
    if (isIdle(given)) return 'none';
    if (given.over === 'moving' || given.padding === 'skip') return undefined;
    return (values, rows, context) => termsOf(values, rows, given, context);
  },
  wholeRecording: ({ over }) => over === 'moving',
  measure: () => measureLife,
  record: (input, { span = SPAN }, { sums = [] }) => standardizedMoving(input, span, sums),
};
