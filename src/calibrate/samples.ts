import { DataError, UsageError } from '../errors.js';
import type { PlannedInputs } from '../inputs/inputs.js';
import { itemAt } from '../lists.js';
import { Executor } from '../pipeline/execute/executor.js';
import { streamSource } from '../pipeline/execute/stream.js';
import type { Plan, PlannedOutput, PlannedStep } from '../pipeline/plan/plan.js';
import type { StepReporter } from '../progress.js';
import { inReadingOrder } from '../sources/source.js';
import { cast } from '../stages/value/cast.js';
import { type NumberArray, toNumbers } from '../tensor/dtype.js';
import type { Tensor } from '../tensor/tensor.js';
import { transpose } from '../tensor/transpose.js';

/** A scale that only holds the quantize stage's place, and lets the plan fit an integer model. */
export const ANY_SCALE = 'scale=1';

export function onlyOutput({ outputs }: Plan): PlannedOutput {
  if (outputs.length === 1) return itemAt(outputs, 0);
  throw new UsageError(
    `calibrate works on one output. Choose among ${outputs.map(({ name }) => name).join(', ')} with --emit.`,
  );
}

/** The steps with a cast to float32 where they quantised. */
export function unquantized(steps: readonly PlannedStep[]): PlannedStep[] {
  const at = steps.findIndex(({ spec }) => spec.quantization);
  return steps.map((step, i) => (i === at ? { ...step, stage: cast.name, options: { dtype: 'float32' } } : step));
}

/** One run of values for each of `channels`, which is 1 or the length of the channel axis. */
export function byChannel(tensor: Tensor, channels: number): NumberArray[] {
  const planar = ['channel', ...tensor.axes.filter((axis) => axis !== 'channel')];
  const values = toNumbers((channels > 1 ? transpose(tensor, planar) : tensor).data, tensor.dtype);
  const length = values.length / channels;
  return Array.from({ length: channels }, (_, i) => values.subarray(i * length, (i + 1) * length));
}

/** Shows `visit` every sample as it is before the output's step `at`, and returns how many there were. */
export async function visitBefore(
  { plan, sources }: PlannedInputs,
  at: number,
  visit: (tensor: Tensor) => void,
  onProgress?: StepReporter,
): Promise<number> {
  const output = onlyOutput(plan);
  const steps = output.steps.slice(0, at);
  const shortened: Plan = { ...plan, outputs: [{ ...output, steps, spec: itemAt(steps, -1).spec }] };
  const executor = await Executor.create(shortened);
  let samples = 0;
  for (const [done, source] of inReadingOrder(sources).entries()) {
    await streamSource(shortened, executor, source, (_, tensor) => {
      visit(tensor);
      samples++;
    });
    onProgress?.(done + 1, sources.length);
  }
  if (samples === 0) throw new DataError('the input gives no sample: every recording is shorter than a window.');
  return samples;
}
