import type { Command } from 'commander';
import type { ScoreOptions } from '../index.js';
import { counted } from '../wording.js';
import { addOptions, example } from './options.js';
import { type Printing, printProblems, printResult, printWarnings, table } from './terminal.js';
import { accuracyLines } from './verify.js';

const DISAGREEMENTS_SHOWN = 20;

export const scoreCommand = (program: Command): Command =>
  addOptions(
    program
      .command('score')
      .description('score outputs brought back from a device')
      .argument('<results>', "ais_bench's output folder, or an mlperf_log_accuracy.json"),
    ['labels'],
    ['classes', 'limit', 'model', 'dtype', 'labelOffset', 'against', 'minTop1'],
  )
    .addHelpText(...example('tensorprep score results --labels prepared/val_map.txt --against host-results'))
    .action(async (path: string, options: ScoreOptions & Printing) => {
      const { score } = await import('../diagnose/score.js');
      const result = await score(path, options);
      const { samples, missing, assumptions, disagreements } = result;
      printWarnings(result.warnings);
      printResult(options, result, () => [
        ...assumptions,
        `Scored ${counted(samples, 'sample')}${missing > 0 ? `, with ${counted(missing, 'result')} missing` : ''}.`,
        ...accuracyLines(result),
        disagreements &&
          `Device and host disagree on ${counted(disagreements.length, 'sample')}${disagreements.length > DISAGREEMENTS_SHOWN ? '; --json lists all' : ''}.`,
        ...table(
          (disagreements ?? [])
            .slice(0, DISAGREEMENTS_SHOWN)
            .map(({ name, device, host }) => [name, `device: ${device}`, `host: ${host}`]),
        ),
      ]);
      printProblems(result.problems);
    });
