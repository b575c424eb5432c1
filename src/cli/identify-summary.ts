import type { Ranked } from '../diagnose/identify/from-model.js';
import type { IdentifyResult } from '../index.js';
import { metricFigure, metricTitle } from '../tasks/metric-text.js';
import { counted, figure } from '../wording.js';
import { table } from './terminal.js';

function rankingLines(title: string, ranking: Ranked[], total: number) {
  const most = Math.max(...ranking.map(({ samples }) => samples));
  const level = ranking.slice(1).filter(({ distinct }) => !distinct);
  const metric = ranking[0]?.metric ?? '';
  return [
    `${title}, by ${metricTitle(metric)}:`,
    ...table(
      ranking.map(({ recipe, top1, score = top1, samples, lead }) => [
        metricFigure(metric, score, 1),
        recipe,
        lead ? `${lead.map((bound) => (100 * bound).toFixed(0)).join(' to ')} points from the first` : '',
        samples < most ? `dropped after ${samples}` : '',
      ]),
    ),
    level.length > 0 &&
      `The sample of ${total} is too small to tell the first apart from: ${level.map(({ recipe }) => recipe).join('; ')}.`,
  ];
}

export function verdictLines(result: IdentifyResult) {
  if (result.from === 'model') {
    const weak =
      result.atChance &&
      'No recipe does better than chance. Check that the labels are numbered as the model numbers its classes.';
    return [
      ...rankingLines('Channel order and values', result.values, result.samples),
      ...rankingLines('Resizing, with those values', result.geometry, result.samples),
      weak,
    ];
  }
  const pairs = counted(result.pairs, 'pair');
  const furthest = `values differ by up to ${figure(result.maxDifference)}`;
  return [
    {
      exact: `Exact match on ${pairs}.`,
      close: `A match on ${pairs}, but not to the bit: ${furthest}.`,
      approximate: `No recipe reproduces these tensors. The nearest is exact on ${result.exactPairs} of ${pairs}, and ${furthest}.`,
      none: `No recipe was found: nothing that was tried comes near these ${pairs}. Are the tensors those of these pictures?`,
    }[result.match],
  ];
}
