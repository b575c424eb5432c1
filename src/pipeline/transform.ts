import PQueue from 'p-queue';
import { DataError, located, UsageError } from '../errors.js';
import { memoryBytes } from '../formats/bytes.js';
import type { DecoderChoice } from '../stages/stage.js';
import { holds } from '../tensor/dtype.js';
import { elementCount, formatSpec, type Tensor, type TensorSpec } from '../tensor/tensor.js';
import { type Emit, Executor } from './executor.js';
import { loadPipeline } from './load.js';
import { planPipeline, type RecipeOptions } from './plan.js';

export interface TransformOptions extends Omit<RecipeOptions, 'emit'> {
  /** Which of the pipeline's outputs to make, where it has several. */
  emit?: string;
  decoder?: DecoderChoice;
}

/** A tensor, and what the stages recorded of it, such as where the crop lay. */
export interface Transformed extends Tensor {
  facts: Record<string, unknown>;
}

export interface Transform {
  /** Takes a file's bytes, or decoded values as the pipeline's first stage would give them. */
  (sample: Uint8Array | Tensor): Promise<Transformed>;
  /** What every call returns. */
  readonly spec: TensorSpec;
}

/** A thread has one kernel memory, so its transforms take turns. */
const turns = new PQueue({ concurrency: 1 });

function checkSample(sample: Tensor, expected: TensorSpec): void {
  const { dtype, shape, axes, data } = sample;
  if (!data || !shape || !axes) throw new UsageError("a sample is a file's bytes, or { dtype, shape, axes, data }.");
  const fits = dtype === expected.dtype && axes.join() === expected.axes.join() && shape.length === axes.length;
  if (!fits || shape.some((length, i) => length < 1 || length !== (expected.shape[i] ?? length))) {
    throw new DataError(
      `the sample is ${formatSpec(sample)} as ${axes}; ${formatSpec(expected)} as ${expected.axes} is needed.`,
    );
  }
  if (!holds(data, dtype) || data.length !== elementCount(shape)) {
    throw new DataError(
      `the sample is ${formatSpec(sample)}, and its data a ${data.constructor.name} of ${data.length} values.`,
    );
  }
}

/** Plans a pipeline once, for samples that are held in memory. The bytes are those that `prepare` writes. */
export async function createTransform(pipeline: string, options: TransformOptions = {}): Promise<Transform> {
  const loaded = await loadPipeline(pipeline);
  if (!options.emit && loaded.emit.length > 1) {
    throw new UsageError(`${loaded.name} has the outputs ${loaded.emit.join(', ')}. Choose one with the emit option.`);
  }
  const { plan } = await planPipeline(loaded, { ...options, emit: options.emit ? [options.emit] : undefined });
  const executor = await Executor.create(plan, { decoder: options.decoder });
  const { name, spec, steps } = plan.outputs[0]!;

  const transform = (sample: Uint8Array | Tensor) =>
    turns.add(async () => {
      let result: Transformed | undefined;
      const keep: Emit = (_, tensor, { facts }) => {
        result = { ...tensor, data: tensor.data.slice(), facts };
      };
      if (sample instanceof Uint8Array) {
        await executor.runFile(memoryBytes(sample), [name], keep).catch((error) => {
          throw located('the sample', error);
        });
      } else {
        checkSample(sample, steps[0]!.spec);
        await executor.runTensor(sample, [name], keep);
      }
      return result!;
    });
  return Object.assign(transform, { spec });
}
