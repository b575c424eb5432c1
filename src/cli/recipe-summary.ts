import type { ChosenRecipe, Standing } from '../choose/request.js';
import { metricFigure, metricTitle } from '../tasks/metric-text.js';
import { counted } from '../wording.js';

const EVIDENCE = { metadata: 'From metadata', search: 'By search', assumed: 'Assumed' };

const standingText = ({ metric = '', score = 0, samples }: Standing) =>
  `${metricTitle(metric)} ${metricFigure(metric, score, 1)} on ${counted(samples, 'sample')}`;

export function recipeLines(recipe: ChosenRecipe | undefined): (string | false | undefined)[] {
  if (!recipe) return [];
  const { name, description, evidence, reason, winner, runnerUp, overrides, notes = [] } = recipe;
  const isConfirmed = winner && evidence === 'metadata';
  return [
    `Recipe: ${name} (${description})${overrides ? `, changed by --set ${overrides.join(' --set ')}` : ''}.`,
    `  ${EVIDENCE[evidence]}: ${winner && evidence === 'search' ? standingText(winner) : reason}.`,
    isConfirmed && `  The labels agree: ${standingText(winner)}.`,
    runnerUp && `  Runner-up: ${runnerUp.recipe}, with ${standingText(runnerUp)}.`,
    ...notes.map((note) => `  ${note}`),
  ];
}
