// A dataset's mean and deviation for each channel, for the normalize stage.

import { DataError } from '../errors.js';
import type { PlannedInputs } from '../inputs/inputs.js';
import { momentsOf, resident } from '../kernels/floats.js';
import { temporarily } from '../kernels/memory.js';
import { itemAt, zip } from '../lists.js';
import { type Plan, type PlannedStep, roleOf } from '../pipeline/plan/plan.js';
import type { StepReporter } from '../progress.js';
import { normalize } from '../stages/value/normalize.js';
import type { NumberArray } from '../tensor/dtype.js';
import { forChannel, lengthOf } from '../tensor/tensor.js';
import { byChannel, onlyOutput, visitBefore } from './samples.js';

export interface StatisticsResult {
  samples: number;
  /** One value for each channel, in the units that the pipeline's `normalize.divisor` leaves. */
  mean: number[];
  /** The population deviation, as numpy's `std`. */
  std: number[];
  /** The channels' names, where they have any. */
  channels?: readonly string[];
  warnings: string[];
}

/** Sums are kept about the running mean (Chan's update), so a large offset costs no precision. */
class Moments {
  count = 0;
  mean = 0;
  squares = 0;

  add(given: NumberArray): void {
    const values = resident(given);
    const { sum, mean, squares } = momentsOf(values);
    if (!Number.isFinite(sum)) throw new DataError('holds NaN or infinity, so it has no mean.');
    const shift = mean - this.mean;
    const share = values.length / (this.count + values.length);
    this.squares += squares + shift * shift * this.count * share;
    this.mean += shift * share;
    this.count += values.length;
  }
}

const isNormalize = ({ stage, module }: PlannedStep) => !module && stage === normalize.name;

/** The index of the pipeline's normalize step. Without one, the index just after its arithmetic. */
function placeIn(steps: readonly PlannedStep[]): number {
  const own = steps.findLastIndex(isNormalize);
  if (own >= 0) return own;
  return steps.findLastIndex((step) => !['quantize', 'cast', 'layout'].includes(roleOf(step) ?? '')) + 1;
}

/** Gives the figures, and the plan with its normalize stage set to them. */
export async function findStatistics(
  planned: PlannedInputs,
  onProgress?: StepReporter,
): Promise<[StatisticsResult, Plan]> {
  const output = onlyOutput(planned.plan);
  const at = placeIn(output.steps);
  const { spec } = itemAt(output.steps, at - 1);
  const own = output.steps.slice(at, at + 1).find(isNormalize);
  const { divisor, precision } = normalize.options.parse(own?.options ?? {});
  const moments = Array.from({ length: Number(lengthOf(spec, 'channel')) }, () => new Moments());
  const samples = await visitBefore(
    planned,
    at,
    (tensor) => {
      for (const [each, values] of zip(moments, byChannel(tensor, moments.length))) temporarily(() => each.add(values));
    },
    onProgress,
  );

  const mean = moments.map((each, i) => each.mean / forChannel(divisor, i));
  const std = moments.map(({ squares, count }, i) => Math.sqrt(squares / count) / Math.abs(forChannel(divisor, i)));
  const warnings = std.flatMap((value, i) =>
    value === 0 ? [`channel ${spec.channels?.[i] ?? i} never varies, so it is only centred.`] : [],
  );
  if (spec.axes.some((axis) => /^axis\d/.test(axis)) && !spec.axes.includes('channel')) {
    warnings.push(
      `no axis is called channel, so ${spec.axes.join(' and ')} share one mean and deviation. For one per channel, name the axes, as in --input-axes sample,time,channel.`,
    );
  }
  const step = {
    stage: normalize.name,
    spec,
    options: { divisor, mean, std: std.map((value) => value || 1), precision },
  };
  const steps = output.steps.toSpliced(at, own ? 1 : 0, step);
  return [
    { samples, mean, std, channels: spec.channels, warnings },
    { ...planned.plan, outputs: [{ ...output, steps }] },
  ];
}
