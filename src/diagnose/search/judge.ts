// Takes a decoded picture through a variant of the pipeline `image`, and then through the model.
import { DataError, unlessFailed } from '../../errors.js';
import { itemAt } from '../../lists.js';
import type { Demand } from '../../models/demand.js';
import { runnerOf } from '../../pipeline/execute/stream.js';
import { planFeed } from '../../pipeline/plan/feed.js';
import { type Plan, planRecipe } from '../../pipeline/plan/plan.js';
import { loadPipeline } from '../../pipeline/recipe/load.js';
import { readRecipe } from '../../pipeline/recipe/recipe.js';
import { infer } from '../../results/runtime/infer.js';
import type { OtherInputs } from '../../results/runtime/other-inputs.js';
import type { Session } from '../../runtimes/index.js';
import type { Source } from '../../sources/source.js';
import { type Outputs, realOutputs } from '../../tasks/outputs.js';
import type { Sample } from '../../tasks/task.js';
import type { Tensor } from '../../tensor/tensor.js';
import { PICTURE_PIPELINE, type Variant } from './variants.js';

export interface Judging {
  demand: Demand;
  session: Session;
  others?: OtherInputs;
  /** The user's own settings and quantisation, which every variant keeps. */
  set?: readonly string[];
  quantize?: string;
}

export async function planVariants(
  variants: readonly Variant[],
  { demand, set = [], quantize }: Omit<Judging, 'session'>,
): Promise<Plan> {
  const recipe = readRecipe(await loadPipeline(PICTURE_PIPELINE), {
    set: [...variants.flatMap((variant) => variant.set), ...set],
    quantize: quantize ?? variants.find((variant) => variant.quantize)?.quantize,
  });
  return planRecipe({ ...recipe, demand, demands: new Map() });
}

/** Gives undefined for a picture that cannot be decoded. The run itself reports those. */
export async function decoderOf(plan: Plan): Promise<(source: Source) => Promise<Tensor | undefined>> {
  const output = itemAt(plan.outputs, 0);
  const reader = itemAt(output.steps, 0);
  const run = await runnerOf({ ...plan, outputs: [{ ...output, steps: [reader], spec: reader.spec }] });
  return async (source) => (await unlessFailed(run(source), DataError))?.[0];
}

export type Answer = (source: Source, picture: Tensor) => Promise<[Sample, Outputs]>;

export async function answererOf(variants: readonly Variant[], judging: Judging): Promise<Answer> {
  const { demand, session, others } = judging;
  const plan = await planVariants(variants, judging);
  const run = await runnerOf(plan);
  const feed = planFeed('the recipe', itemAt(plan.outputs, 0).spec, demand, '');
  const inference = { session, input: String(demand.input?.name), feed, others };
  return async ({ name, truth }, picture) => {
    const tensor = itemAt(await run(picture), 0);
    const { value: outputs } = await infer(inference, [{ name, tensor }]).next();
    const sample = { name, source: name, truth, facts: tensor.facts, input: tensor };
    return [sample, realOutputs(outputs, demand.model?.outputs)];
  };
}
