import type { Command } from 'commander';
import type { ReportOptions } from '../index.js';
import { byteSize } from '../wording.js';
import { addOptions, example, withOneOutput } from './options.js';
import { progressBar } from './progress.js';
import { type Printing, printResult } from './terminal.js';

export const reportCommand = (program: Command): Command =>
  addOptions(
    program
      .command('report')
      .description('write one page of pictures and figures about a prepared dataset')
      .argument('<dir>', 'a prepared dataset'),
    ['output'],
    [
      'labels',
      'labelColumn',
      'classes',
      'task',
      'set',
      'against',
      'layers',
      'runtime',
      'device',
      'jobs',
      'limit',
      'model',
      'modelInput',
      'feed',
      'carry',
      'shape',
      'layout',
      'emit',
      'subset',
      'overwrite',
    ],
  )
    .addHelpText(...example('tensorprep report out --model model.onnx --output report.html'))
    .action(async (folder: string, options: Omit<ReportOptions, 'emit'> & Printing) => {
      const [{ report }, bar] = await Promise.all([import('../report/report.js'), progressBar()]);
      const result = await report(folder, { ...withOneOutput(options), onProgress: bar.update }).finally(bar.stop);
      printResult(options, result, () => [`Wrote ${result.output} (${byteSize(result.bytes)}).`]);
    });
