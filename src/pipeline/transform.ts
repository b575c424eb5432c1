import { DataError, located, UsageError } from '../errors.js';
import { memoryBytes } from '../formats/bytes.js';
import { npyHeader } from '../formats/npy.js';
import { spoolInMemory } from '../formats/spool.js';
import { itemAt } from '../lists.js';
import { readGivenModel } from '../models/demand.js';
import { Notes } from '../stages/notes.js';
import type { DecoderChoice, ReadContext } from '../stages/read/reader.js';
import { bytesOf, holds } from '../tensor/dtype.js';
import { copyOf, elementCount, formatSpec, type Tensor, type TensorSpec } from '../tensor/tensor.js';
import { Executor } from './execute/executor.js';
import { collect, cutsOf, openCuts, type Transformed } from './execute/stream.js';
import { type Plan, planRecipe } from './plan/plan.js';
import { loadPipeline, type PipelineGiven } from './recipe/load.js';
import { type RecipeOptions, readChanges, readRecipe } from './recipe/recipe.js';

export interface TransformOptions extends Omit<RecipeOptions, 'emit'> {
  /** Which of the pipeline's outputs to make, where it has several. */
  emit?: string;
  decoder?: DecoderChoice;
}

export type { Transformed };

/** A file's bytes, or its decoded values. */
export type TransformInput = Uint8Array | Tensor;

export interface Transform {
  /** For what gives exactly one tensor. */
  (sample: TransformInput): Promise<Transformed>;
  /** Every window of a recording, or every sample of a stack. */
  all(sample: TransformInput): Promise<Transformed[]>;
  /** What every call returns, where that does not depend on the sample: that is, for pictures. */
  readonly spec?: TensorSpec;
}

const SOURCE = { name: 'sample', root: '' };

function checkTensor(sample: Tensor, expected: TensorSpec | undefined): void {
  if (!sample?.data || !sample.shape || !sample.axes)
    throw new UsageError("a sample is a file's bytes, or { dtype, shape, axes, data }.");
  const { dtype, shape, axes, data } = sample;
  const fits = !expected || (dtype === expected.dtype && axes.join() === expected.axes.join());
  if (
    !fits ||
    shape.length !== axes.length ||
    shape.some((length, i) => length < 1 || length !== (expected?.shape[i] ?? length))
  ) {
    throw new DataError(
      `is ${formatSpec(sample)} as ${axes}${expected ? `; ${formatSpec(expected)} as ${expected.axes} is needed` : ''}.`,
    );
  }
  if (!holds(data, dtype) || data.length !== elementCount(shape)) {
    throw new DataError(`is ${formatSpec(sample)}, and its data a ${data.constructor.name} of ${data.length} values.`);
  }
}

/** Plans a pipeline for samples that are held in memory. The bytes are those that `prepare` writes. */
export async function createTransform(pipeline: PipelineGiven, given: TransformOptions = {}): Promise<Transform> {
  const { emit, decoder = 'auto' } = given;
  const changes = readChanges({ ...given, emit: emit ? [emit] : undefined });
  const model = readGivenModel(given);
  const loaded = await loadPipeline(pipeline, changes.processor);
  if (!emit && loaded.emit.length > 1) {
    throw new UsageError(`${loaded.name} has the outputs ${loaded.emit.join(', ')}. Choose one with the emit option.`);
  }
  const recipe = readRecipe(loaded, changes, model);
  const compiled = async (planning: Promise<Plan>) => ({
    plan: await planning,
    executor: await Executor.create(await planning),
  });
  const fixed = recipe.reader.probe ? undefined : await compiled(planRecipe(recipe));

  const planned = fixed?.plan.outputs[0];

  async function transformAll(sample: TransformInput): Promise<Transformed[]> {
    // The sample is copied before anything is awaited, so the caller may reuse its buffer at once.
    if (!(sample instanceof Uint8Array)) checkTensor(sample, planned?.steps[0]?.spec);
    const decoded = sample instanceof Uint8Array ? undefined : copyOf(sample);
    if (decoded && fixed) return collect(fixed.plan, fixed.executor, cutsOf(decoded));

    const bytes = memoryBytes(
      decoded
        ? Buffer.concat([npyHeader(decoded.dtype, decoded.shape), bytesOf(decoded.data)])
        : Buffer.from(sample as Uint8Array),
    );
    const { count, warn } = new Notes();
    const context: ReadContext = {
      files: { bytes: () => bytes },
      spool: spoolInMemory,
      spoolPart: () => spoolInMemory,
      decoder,
      wantedChannels: recipe.wantedChannels,
      count,
      warn,
    };
    const stated = decoded && { axes: [...decoded.axes] };
    const probe = await recipe.reader.probe?.(SOURCE, { ...recipe.readerOptions, ...stated }, context, recipe.demand);
    const { plan, executor } =
      fixed ?? (await compiled(planRecipe(recipe, { ...probe, options: { ...stated, ...probe?.options } })));
    return collect(plan, executor, await openCuts(itemAt(plan.outputs, 0).steps, SOURCE, context));
  }

  const all = (sample: TransformInput) =>
    transformAll(sample).catch((error) => {
      throw located('the sample', error);
    });
  const one = async (sample: TransformInput) => {
    const results = await all(sample);
    const [only] = results;
    if (!only || results.length > 1)
      throw new DataError(
        `the sample gives ${results.length} tensors, not one. The transform's all() returns every one.`,
      );
    return only;
  };
  return Object.assign(one, { all, spec: structuredClone(planned?.spec) });
}
