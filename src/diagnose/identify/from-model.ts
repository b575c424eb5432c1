// Ranks the ways to prepare pictures by how well a model does with them.
import { type Choice, combine } from '../../choose/candidate.js';
import { geometriesFor, otherCrops, takesCrops } from '../../choose/pictures/geometries.js';
import { CROP_MARGIN, PICTURE_PIPELINE } from '../../choose/pictures/questions.js';
import { valuesFor } from '../../choose/pictures/values.js';
import type { ChooseRequest, Standing } from '../../choose/request.js';
import { type Found, Search } from '../../choose/search.js';
import { DataError, UsageError } from '../../errors.js';
import { itemAt } from '../../lists.js';
import { demandOf } from '../../models/demand.js';
import type { Plan } from '../../pipeline/plan/plan.js';

export interface Ranked extends Standing {
  /** For a classifier, top-1. For another task, the mean of how right each sample was. */
  top1: number;
  /** Whether these samples tell it apart from the winner. */
  distinct: boolean;
  /** Its lead over the winner in `top1`, on the samples that both had, as a 95% interval. */
  lead?: [number, number];
}

export interface Rankings {
  samples: number;
  /** The winner comes first in each. */
  values: Ranked[];
  geometry: Ranked[];
  atChance: boolean;
}

function rankingOf({ finishes }: Found, question: number): Ranked[] {
  const { winner, others } = itemAt(finishes, question);
  const describe = ({ trial, choices }: typeof winner) => ({
    ...trial.standing(itemAt(choices, question).description),
    top1: trial.meanMerit,
  });
  const rest = others.map(({ runner, gain: { mean, error }, isBeaten }): Ranked => {
    return { ...describe(runner), distinct: isBeaten, lead: [mean - 1.96 * error, mean + 1.96 * error] };
  });
  return [{ ...describe(winner), distinct: false }, ...rest];
}

export async function rankRecipes(request: ChooseRequest, most: number): Promise<Rankings & { plan: Plan }> {
  const demand = demandOf(request.model);
  const search = new Search(request, most);
  const values = valuesFor(demand).map((choice): Choice => ({ ...choice, pipeline: PICTURE_PIPELINE }));
  const { labelling } = itemAt(await search.plan([values.slice(0, 1)]), 0).plannedInputs;
  if (!labelling.origin) throw new UsageError('ranking recipes by accuracy needs --labels.');
  const crops = takesCrops(demand, labelling.kind);
  const geometries = [...geometriesFor(demand, labelling.kind), ...(crops ? otherCrops : [])];
  const questions = [
    { subject: 'values', choices: values },
    { subject: 'geometry', choices: geometries, margin: crops ? CROP_MARGIN : undefined },
  ];
  const usual = await search.plan([questions.map(({ choices }) => itemAt(choices, 0))]);
  const found = await search.run(questions, itemAt(usual, 0));
  const { trial, choices, plannedInputs } = found.best;
  if (trial.samples === 0)
    throw new DataError("the model's outputs cannot be scored against these labels, so recipes cannot be ranked.");
  return {
    samples: trial.samples,
    values: rankingOf(found, 0),
    geometry: rankingOf(found, 1),
    atChance: found.verdict === 'at chance',
    plan: { ...plannedInputs.plan, description: `${combine(choices).description}.` },
  };
}
