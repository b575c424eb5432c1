import { DataError, UsageError } from '../../errors.js';
import { Inputs } from '../../inputs/inputs.js';
import { demandOf, type ModelOptions, readGivenModel } from '../../models/demand.js';
import type { Plan, PlannedStep } from '../../pipeline/plan/plan.js';
import { isSavedPipeline, pipelineText } from '../../pipeline/plan/save.js';
import { type ProgressOptions, reporterOf } from '../../progress.js';
import { chooseSources, type SampleOptions } from '../../sources/choose.js';
import { pathOf } from '../../sources/source.js';
import { isPictureName } from '../../stages/read/decode-image.js';
import { reserveFile } from '../../store/user-files.js';
import { withSessions } from '../../workers/inference/sessions.js';
import { formOf, listTensorFiles, pairByName } from '../tensor-files.js';
import { type Rankings, rankRecipes } from './from-model.js';
import { type Recovered, recoverRecipe } from './from-tensors.js';

/** Unless told otherwise, recipes are ranked on at most this many pictures. */
const RANKED_SAMPLES = 500;

export interface IdentifyOptions extends SampleOptions, ModelOptions, ProgressOptions {
  /** A file or folder of tensors made from the pictures. Without it, `model` and labels are needed. */
  tensor?: string;
  runtime?: string;
  device?: string;
  labelOffset?: number;
  savePipeline?: string;
}

export type IdentifyResult = (({ from: 'tensors' } & Omit<Recovered, 'plan'>) | ({ from: 'model' } & Rankings)) & {
  stages?: PlannedStep[];
};

/** Finds the recipe that made some tensors, or the one that suits a model. */
export async function identify(options: IdentifyOptions): Promise<IdentifyResult> {
  const { tensor, model, savePipeline, labels, classes, select, task, labelOffset } = options;
  const onProgress = reporterOf(options, 'search');
  if (!tensor && !model)
    throw new UsageError(
      'give --tensor to recover the recipe of some tensors, or --model and --labels to find one for a model.',
    );
  const choosing = { accepts: ({ name }: { name: string }) => isPictureName(name), avoid: [], cut: false };
  const sources = tensor ? (await chooseSources(options, choosing)).sources : [];
  const reads = [model, tensor, labels, classes, select, ...[options.input].flat(), ...sources.map(pathOf)];
  const saved = savePipeline && reserveFile(savePipeline, { flag: '--save-pipeline', reads, isOurs: isSavedPipeline });
  function finish(plan: Plan | undefined) {
    if (plan && saved) saved.write(pipelineText(plan, savePipeline));
    return plan?.outputs[0]?.steps;
  }
  const given = readGivenModel(options);
  if (tensor) {
    const files = listTensorFiles(tensor);
    const pairs = pairByName(sources, files);
    if (pairs.length === 0)
      throw new DataError(
        `no tensor has the name or stem of a picture: ${files[0]?.name} against ${sources[0]?.name}.`,
      );
    const { plan, ...recovered } = await recoverRecipe(pairs, formOf(demandOf(given)));
    return { from: 'tensors', ...recovered, stages: finish(plan) };
  }
  const request = {
    model: given,
    inputs: new Inputs(options),
    changes: {},
    evaluation: { task, labelOffset, set: [] },
  };
  const most = options.limit ?? options.sample ?? RANKED_SAMPLES;
  const { plan, ...rankings } = await withSessions((sessions) =>
    rankRecipes({ ...request, sessions, onProgress }, most),
  );
  return { from: 'model', ...rankings, stages: finish(plan) };
}
