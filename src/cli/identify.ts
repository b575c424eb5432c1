import type { Command } from 'commander';
import type { Ranked } from '../diagnose/identify/from-model.js';
import type { IdentifyOptions, IdentifyResult } from '../index.js';
import { metricFigure, metricTitle } from '../tasks/metric-text.js';
import { counted, figure } from '../wording.js';
import { addOptions, example, SAMPLE_OPTIONS } from './options.js';
import { progressBar } from './progress.js';
import { type Printing, printResult, table } from './terminal.js';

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

function verdictLines(result: IdentifyResult) {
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

export const identifyCommand = (program: Command): Command =>
  addOptions(
    program.command('identify').description('find the recipe that made some tensors, or that suits a model'),
    ['input'],
    [
      ...SAMPLE_OPTIONS,
      'tensor',
      'model',
      'modelInput',
      'shape',
      'dtype',
      'layout',
      'runtime',
      'device',
      'labelOffset',
      'savePipeline',
    ],
  )
    .addHelpText(
      ...example(
        'tensorprep identify --input val --tensor theirs --save-pipeline found.yaml',
        'tensorprep identify --input val --labels val_map.txt --model m.onnx --save-pipeline found.yaml',
      ),
    )
    .action(async (options: IdentifyOptions & Printing) => {
      const [{ identify }, bar] = await Promise.all([import('../diagnose/identify/identify.js'), progressBar()]);
      const result = await identify({ ...options, onProgress: bar.update }).finally(bar.stop);
      const { stages } = result;
      const { stageTable } = await import('./run-summary.js');
      printResult(options, result, () => [
        ...verdictLines(result),
        ...(stages ? ['The pipeline:', ...stageTable(stages)] : []),
        stages && options.savePipeline && `Wrote ${options.savePipeline}.`,
      ]);
      if (result.from === 'tensors' && (result.match === 'approximate' || result.match === 'none'))
        process.exitCode = 1;
    });
