import type { Command } from 'commander';
import { counted, grouped } from '../wording.js';
import { addOptions, example } from './options.js';
import { type Printing, printResult, printWarnings } from './terminal.js';

export const mergeCommand = (program: Command): Command =>
  addOptions(
    program
      .command('merge')
      .description('write the map and manifest of a dataset that was run in shards')
      .argument('<dir>'),
    [],
    ['subset'],
  )
    .addHelpText(...example('tensorprep merge out'))
    .action(async (folder: string, options: Printing & { subset?: string }) => {
      const { merge } = await import('../cluster/shards.js');
      const result = await merge(folder, options);
      printWarnings(result.warnings);
      printResult(options, result, () => [
        `Merged ${counted(result.shards, 'shard')}: ${counted(result.samples, 'sample')} in ${result.map}, ${grouped(result.failed)} failed.`,
      ]);
    });
