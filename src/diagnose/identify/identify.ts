import { DataError, UsageError } from '../../errors.js';
import { type ModelOptions, readDemand } from '../../models/demand.js';
import type { Plan, PlannedStep } from '../../pipeline/plan/plan.js';
import { isSavedPipeline, pipelineText } from '../../pipeline/plan/save.js';
import { chooseSources, type SampleOptions } from '../../sources/choose.js';
import { pathOf } from '../../sources/source.js';
import { isPictureName } from '../../stages/read/decode-image.js';
import { reserveFile } from '../../store/user-files.js';
import { planVariants } from '../search/judge.js';
import type { Found } from '../search/pictures.js';
import { search } from '../search/search.js';
import { geometryVariants, valueVariants } from '../search/variants.js';
import { formOf, listTensorFiles, pairByName } from '../tensor-files.js';
import { type Recovered, recoverRecipe } from './from-tensors.js';

/** Unless told otherwise, recipes are ranked on at most this many pictures. */
const RANKED_SAMPLES = 500;

export interface IdentifyOptions extends SampleOptions, ModelOptions {
  /** A file or folder of tensors made from the pictures. Without it, `model` and labels are needed. */
  tensor?: string;
  device?: string;
  labelOffset?: number;
  savePipeline?: string;
  onProgress?(done: number, total: number): void;
}

export type IdentifyResult = (
  | ({ from: 'tensors' } & Omit<Recovered, 'plan'>)
  | ({ from: 'model' } & Omit<Found, 'winners'>)
) & {
  stages?: PlannedStep[];
};

/** Finds the recipe that made some tensors, or the one that suits a model. */
export async function identify(options: IdentifyOptions): Promise<IdentifyResult> {
  const { tensor, model, savePipeline, labels, classes, select, seed, task, labelOffset, device, onProgress } = options;
  if (!tensor && !model)
    throw new UsageError(
      'give --tensor to recover the recipe of some tensors, or --model and --labels to find one for a model.',
    );
  const choosing = { accepts: ({ name }: { name: string }) => isPictureName(name), avoid: [], cut: false };
  const { sources, labelling } = await chooseSources(options, choosing);
  const reads = [model, tensor, labels, classes, select, ...sources.map(pathOf)];
  const saved = savePipeline && reserveFile(savePipeline, { flag: '--save-pipeline', reads, isOurs: isSavedPipeline });
  function finish(plan: Plan | undefined) {
    if (plan && saved) saved.write(pipelineText(plan, savePipeline));
    return plan?.outputs[0]?.steps;
  }
  const demand = readDemand(options);
  if (tensor) {
    const files = listTensorFiles(tensor);
    const pairs = pairByName(sources, files);
    if (pairs.length === 0)
      throw new DataError(
        `no tensor has the name or stem of a picture: ${files[0]?.name} against ${sources[0]?.name}.`,
      );
    const { plan, ...recovered } = await recoverRecipe(pairs, formOf(demand));
    return { from: 'tensors', ...recovered, stages: finish(plan) };
  }
  if (sources.some(({ truth }) => !truth)) throw new UsageError('ranking recipes by accuracy needs --labels.');
  const { winners, ...found } = await search(
    { demand, sources, labelling },
    {
      values: valueVariants(demand),
      geometries: geometryVariants(demand, labelling.kind),
      most: options.limit ?? options.sample ?? RANKED_SAMPLES,
      seed,
      task,
      labelOffset,
      lenient: true,
      device,
      onProgress,
    },
  );
  const description = `${winners.map((winner) => winner.description).join('; ')}.`;
  return { from: 'model', ...found, stages: finish({ ...(await planVariants(winners, { demand })), description }) };
}
