import type { Command } from 'commander';
import type { ScoreOptions } from '../index.js';
import { counted } from '../wording.js';
import { addOptions, example, withOneOutput } from './options.js';
import { type Printing, printProblems, printResult, printWarnings } from './terminal.js';
import { SCORING_OPTIONS } from './verify.js';

export const scoreCommand = (program: Command): Command =>
  addOptions(
    program
      .command('score')
      .description('score outputs brought back from a device')
      .argument('<results>', 'a folder of ais_bench, QNN, LoadGen or verify, or a COCO results file'),
    [],
    [
      'labels',
      'labelColumn',
      'classes',
      'dataset',
      'subset',
      'emit',
      'limit',
      'model',
      'dtype',
      'task',
      'set',
      ...SCORING_OPTIONS,
    ],
  )
    .addHelpText(...example('tensorprep score results --labels prepared/val_map.txt --against host-results'))
    .action(async (path: string, options: Omit<ScoreOptions, 'emit'> & Printing) => {
      const { score } = await import('../commands/score/score.js');
      const result = await score(path, withOneOutput(options));
      const { samples, missing, assumptions } = result;
      printWarnings(result.warnings);
      const { modelLines } = await import('./conversion.js');
      const { disagreementLines } = await import('./verify-summary.js');
      printResult(options, result, () => [
        ...assumptions,
        `Scored ${counted(samples, 'sample')}${missing > 0 ? `, with ${counted(missing, 'result')} missing` : ''}.`,
        ...result.summary,
        ...modelLines(result),
        ...disagreementLines(result),
      ]);
      printProblems(result.problems);
    });
