import { DataError, UsageError } from '../../errors.js';
import { type ModelOptions, readDemand } from '../../models/demand.js';
import type { Plan, PlannedStep } from '../../pipeline/plan/plan.js';
import { savePipeline } from '../../pipeline/plan/save.js';
import { chooseSources, type SampleOptions, shuffled } from '../../sources/choose.js';
import { isPictureName } from '../../stages/read/decode-image.js';
import { formOf, listTensorFiles, pairByName } from '../tensor-files.js';
import { type Ranking, rankRecipes } from './from-model.js';
import { type Recovered, recoverRecipe } from './from-tensors.js';

/** Unless told otherwise, recipes are ranked on at most this many pictures. */
const RANKED_SAMPLES = 500;

export interface IdentifyOptions extends SampleOptions, ModelOptions {
  /** A file or folder of tensors made from the pictures. Without it, `model` and labels are needed. */
  tensor?: string;
  savePipeline?: string;
  onProgress?(done: number, total: number): void;
}

export type IdentifyResult = (
  | ({ from: 'tensors' } & Omit<Recovered, 'plan'>)
  | ({ from: 'model'; samples: number } & Omit<Ranking, 'plan'>)
) & {
  stages?: PlannedStep[];
};

/** Finds the recipe that made some tensors, or the one that suits a model. */
export async function identify(options: IdentifyOptions): Promise<IdentifyResult> {
  const { tensor, model } = options;
  if (!tensor && !model)
    throw new UsageError(
      'give --tensor to recover the recipe of some tensors, or --model and --labels to find one for a model.',
    );
  const { sources } = await chooseSources(options, {
    accepts: ({ name }) => isPictureName(name),
    avoid: [],
    cut: false,
  });
  const finish = <Found extends { plan?: Plan }>({ plan, ...found }: Found) => {
    if (plan && options.savePipeline) savePipeline(plan, options.savePipeline);
    return { ...found, stages: plan?.outputs[0]?.steps };
  };
  if (tensor) {
    const files = listTensorFiles(tensor);
    const pairs = pairByName(sources, files);
    if (pairs.length === 0)
      throw new DataError(
        `no tensor has the name or stem of a picture: ${files[0]!.name} against ${sources[0]!.name}.`,
      );
    return { from: 'tensors', ...finish(await recoverRecipe(pairs, formOf(readDemand(options)))) };
  }
  if (sources.some(({ label }) => label === undefined))
    throw new UsageError('ranking recipes by accuracy needs --labels.');
  // Losers are dropped on the first samples, so those must not all be of one class.
  const tried = shuffled(sources, options.seed).slice(0, options.limit ?? options.sample ?? RANKED_SAMPLES);
  let done = 0;
  const ranking = await rankRecipes(tried, { ...options, model: model! }, () =>
    options.onProgress?.(++done, 2 * tried.length),
  );
  return { from: 'model', samples: tried.length, ...finish(ranking) };
}
