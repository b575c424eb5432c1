// Which recipe a run follows: the one that is named, the one that its dataset keeps, or a new choice.
import type { KeptRecipe } from '../../choose/kept.js';
import type { ChooseRequest, ChosenRecipe } from '../../choose/request.js';
import type { RecipeRequest } from '../../inputs/inputs.js';
import type { PipelineGiven } from '../../pipeline/recipe/load.js';
import type { RecipeChanges } from '../../pipeline/recipe/recipe.js';
import { parseSettings } from '../../pipeline/recipe/set.js';
import { keptChoice } from '../../store/state/claims.js';
import type { RunCall } from './call.js';

export interface SettledRecipe {
  request: RecipeRequest;
  /** Where the user named no pipeline. */
  choice?: KeptRecipe;
}

/** The user's own changes come last, and so win. */
export const requestOf = ({ name, set, processor, quantize }: ChosenRecipe, own: RecipeChanges): RecipeRequest => ({
  ...own,
  pipeline: name,
  set: [...parseSettings(set), ...(own.set ?? [])],
  processor: own.processor ?? processor,
  quantize: own.quantize ?? quantize,
});

export async function settleRecipe(
  pipeline: PipelineGiven | undefined,
  { destination, ...call }: RunCall,
  how: Omit<ChooseRequest, keyof RunCall>,
): Promise<SettledRecipe> {
  if (pipeline !== undefined) return { request: { ...call.changes, pipeline } };
  const { readGrounds, stillHolds } = await import('../../choose/kept.js');
  const request = { ...call, ...how };
  const groundsOf = (recipe: ChosenRecipe) => readGrounds(request, requestOf(recipe, call.changes), destination.subset);

  const { output, overwrite } = destination;
  let choice = overwrite || output === undefined ? undefined : (keptChoice(output) as KeptRecipe | undefined);
  if (!choice || !stillHolds(choice, await groundsOf(choice))) {
    const chosen = await (await import('../../choose/choose.js')).choose(request);
    choice = { ...chosen, madeFor: output === undefined ? undefined : await groundsOf(chosen) };
  }
  return { request: requestOf(choice, call.changes), choice };
}
