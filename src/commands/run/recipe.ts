// Which recipe a run follows: the one that is named, the one that its dataset keeps, or a new choice.
import { requestFor } from '../../choose/candidate.js';
import type { KeptRecipe } from '../../choose/kept.js';
import type { ChooseRequest, ChosenRecipe } from '../../choose/request.js';
import { attempt, attemptSync, located, unlessFailed } from '../../errors.js';
import type { RecipeRequest } from '../../inputs/inputs.js';
import { itemAt } from '../../lists.js';
import type { GivenModel } from '../../models/demand.js';
import { valueStepsOf } from '../../pipeline/plan/value-steps.js';
import type { PipelineGiven } from '../../pipeline/recipe/load.js';
import { keptChoice } from '../../store/state/claims.js';
import { targetNamed } from '../../targets/index.js';
import { isFloat } from '../../tensor/dtype.js';
import type { RunCall } from './call.js';

export interface SettledRecipe {
  request: RecipeRequest;
  /** Where the user named no pipeline. */
  choice?: KeptRecipe;
}

type HowToChoose = Omit<ChooseRequest, keyof RunCall>;

async function chosenRecipe({ destination, ...call }: RunCall, how: HowToChoose): Promise<SettledRecipe> {
  const { readGrounds, stillHolds } = await import('../../choose/kept.js');
  const { originalAmong } = await import('../../evaluate/original.js');
  const request = { ...call, ...how, model: originalAmong(call.model, call.evaluation.against) };
  const withChanges = (recipe: ChosenRecipe) => requestFor({ ...recipe, pipeline: recipe.name }, call.changes);
  const groundsOf = (recipe: ChosenRecipe) => readGrounds(request, withChanges(recipe), destination.subset);

  const { output, overwrite } = destination;
  let choice = overwrite || output === undefined ? undefined : (keptChoice(output) as KeptRecipe | undefined);
  if (!choice || !stillHolds(choice, await groundsOf(choice))) {
    const chosen = await chooseOnEither(request, call.model);
    choice = { ...chosen, madeFor: output === undefined ? undefined : await groundsOf(chosen) };
  }
  return { request: withChanges(choice), choice };
}

/** The search finds what the model really wants. The files then hold the raw pixels, and the device does the rest. */
async function chosenForDevice(call: RunCall, how: HowToChoose): Promise<SettledRecipe> {
  const settled = await chosenRecipe({ ...call, changes: { ...call.changes, quantize: undefined } }, how);
  const { plan, demand } = await call.inputs.planAll(settled.request, call.model);
  const values = attemptSync(() => valueStepsOf(itemAt(plan.outputs, 0).steps));
  if (values instanceof Error && call.changes.quantize) throw located(`--target ${call.destination.target}`, values);
  const canLeave = !(values instanceof Error) && isFloat(demand.dtype ?? 'float32');
  const quantize = canLeave ? 'raw' : (call.changes.quantize ?? settled.request.quantize);
  return { ...settled, request: { ...settled.request, quantize } };
}

/** Where the float original settles nothing, the quantised model's scale may still tell the range of its input. */
async function chooseOnEither(request: ChooseRequest, converted: GivenModel): Promise<ChosenRecipe> {
  const { choose } = await import('../../choose/choose.js');
  if (request.model === converted) return choose(request);
  const onOriginal = await attempt(choose(request));
  if (!(onOriginal instanceof Error) && onOriginal.evidence !== 'assumed') return onOriginal;
  const chosen = (await unlessFailed(choose({ ...request, model: converted }))) ?? onOriginal;
  if (chosen instanceof Error) throw chosen;
  return chosen;
}

export async function settleRecipe(
  pipeline: PipelineGiven | undefined,
  call: RunCall,
  how: HowToChoose,
): Promise<SettledRecipe> {
  const { normalizes: deviceNormalizes } = targetNamed(call.destination.target);
  if (pipeline !== undefined) return { request: { ...call.changes, pipeline, deviceNormalizes } };
  const { quantize = 'raw' } = call.changes;
  const wantsPixels = deviceNormalizes && quantize === 'raw' && (await call.inputs.mainKind()) === 'picture';
  if (!wantsPixels) return chosenRecipe(call, how);
  const { request, choice } = await chosenForDevice(call, how);
  return { request: { ...request, deviceNormalizes }, choice };
}
