import type { Command } from 'commander';
import { type Printing, printResult, table } from './terminal.js';

export const listCommand = (program: Command): Command =>
  program
    .command('list')
    .description('list the built-in pipelines, stages and targets')
    .action(async (options: Printing) => {
      const { catalogue } = await import('../commands/list.js');
      const { pipelines, stages, targets } = await catalogue();
      printResult(options, { pipelines, stages, targets }, () => [
        'Pipelines:',
        ...table(
          pipelines.map(({ name, description, outputs }) => [
            name,
            description + (outputs.length > 1 ? ` Outputs: ${outputs.join(', ')}.` : ''),
          ]),
        ),
        '\nStages:',
        ...table(
          stages.flatMap(({ name, description, options }) => [
            [name, description],
            ['', `Options: ${options.map((option) => option.name).join(', ')}`],
          ]),
        ),
        '\nTargets:',
        ...table(targets.map(({ name, description }) => [name, description])),
      ]);
    });
