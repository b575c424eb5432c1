import PQueue from 'p-queue';
import { DataError, located, UsageError } from '../errors.js';
import { memoryBytes } from '../formats/bytes.js';
import { npyHeader } from '../formats/npy.js';
import { spoolInMemory } from '../formats/spool.js';
import { Notes } from '../stages/notes.js';
import type { Cuts, DecoderChoice, ReadContext } from '../stages/stage.js';
import { bytesOf, holds } from '../tensor/dtype.js';
import { elementCount, formatSpec, type Tensor, type TensorSpec } from '../tensor/tensor.js';
import { Executor } from './execute/executor.js';
import { measureAll, openSource } from './execute/opener.js';
import { runAllUnits } from './execute/stream.js';
import { type Plan, planRecipe } from './plan/plan.js';
import { loadPipeline } from './recipe/load.js';
import { type RecipeOptions, readRecipe } from './recipe/recipe.js';

export interface TransformOptions extends Omit<RecipeOptions, 'emit'> {
  /** Which of the pipeline's outputs to make, where it has several. */
  emit?: string;
  decoder?: DecoderChoice;
}

/** A tensor, and what the stages recorded of it, such as where the crop lay or when the window starts. */
export interface Transformed extends Tensor {
  facts: Record<string, unknown>;
}

/** A file's bytes, or its decoded values. */
export type Sample = Uint8Array | Tensor;

export interface Transform {
  /** For what gives exactly one tensor. */
  (sample: Sample): Promise<Transformed>;
  /** Every window of a recording, or every sample of a stack. */
  all(sample: Sample): Promise<Transformed[]>;
  /** What every call returns, where that does not depend on the sample: that is, for pictures. */
  readonly spec?: TensorSpec;
}

/** A thread has one kernel memory, so its transforms take turns. */
const turns = new PQueue({ concurrency: 1 });
const SOURCE = { name: 'sample', root: '' };

function checkTensor(sample: Tensor, expected: TensorSpec | undefined): void {
  const { dtype, shape, axes, data } = sample;
  if (!data || !shape || !axes) throw new UsageError("a sample is a file's bytes, or { dtype, shape, axes, data }.");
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

async function collect(plan: Plan, executor: Executor, cuts: Cuts): Promise<Transformed[]> {
  const results: Transformed[] = [];
  await runAllUnits(plan, executor, cuts, (_, tensor, { facts }) =>
    results.push({ ...tensor, data: tensor.data.slice(), facts }),
  );
  return results;
}

/** Plans a pipeline for samples that are held in memory. The bytes are those that `prepare` writes. */
export async function createTransform(pipeline: string, options: TransformOptions = {}): Promise<Transform> {
  const loaded = await loadPipeline(pipeline, options.processor);
  if (!options.emit && loaded.emit.length > 1) {
    throw new UsageError(`${loaded.name} has the outputs ${loaded.emit.join(', ')}. Choose one with the emit option.`);
  }
  const recipe = readRecipe(loaded, { ...options, emit: options.emit ? [options.emit] : undefined });
  const compiled = async (planning: Promise<Plan>) => ({
    plan: await planning,
    executor: await Executor.create(await planning),
  });
  const fixed = recipe.reader.probe ? undefined : await compiled(planRecipe(recipe));

  const planned = fixed?.plan.outputs[0];

  async function transformAll(sample: Sample): Promise<Transformed[]> {
    const decoded = sample instanceof Uint8Array ? undefined : sample;
    if (decoded) checkTensor(decoded, planned?.steps[0]?.spec);
    if (decoded && fixed)
      return collect(fixed.plan, fixed.executor, {
        count: 1,
        numbered: false,
        perUnit: 1,
        read: () => [{ index: 0, value: decoded }],
      });

    const bytes = memoryBytes(
      decoded
        ? Buffer.concat([npyHeader(decoded.dtype, decoded.shape), bytesOf(decoded.data)])
        : (sample as Uint8Array),
    );
    const { count, warn } = new Notes();
    const context: ReadContext = {
      files: { bytes: () => bytes },
      spool: spoolInMemory,
      decoder: options.decoder ?? 'auto',
      count,
      warn,
    };
    const stated = decoded && { axes: [...decoded.axes] };
    const probe = await recipe.reader.probe?.(SOURCE, { ...recipe.readerOptions, ...stated }, context, recipe.demand);
    const { plan, executor } =
      fixed ?? (await compiled(planRecipe(recipe, { ...probe, options: { ...stated, ...probe?.options } })));
    return collect(plan, executor, measureAll(await openSource(plan, SOURCE, context), []).next as Cuts);
  }

  const all = (sample: Sample) =>
    turns
      .add(() => transformAll(sample))
      .catch((error) => {
        throw located('the sample', error);
      });
  const one = async (sample: Sample) => {
    const results = await all(sample);
    if (results.length !== 1)
      throw new DataError(
        `the sample gives ${results.length} tensors, not one. The transform's all() returns every one.`,
      );
    return results[0]!;
  };
  return Object.assign(one, { all, spec: planned?.spec });
}
