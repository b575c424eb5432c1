import type { Command } from 'commander';
import { example } from './options.js';
import { type Printing, printResult, printWarnings } from './terminal.js';

export const inspectCommand = (program: Command): Command =>
  program
    .command('inspect')
    .description('describe a model, an AIPP config, a prepared dataset, or any input')
    .argument('<file>')
    .addHelpText(...example('tensorprep inspect resnet50.onnx'))
    .action(async (path: string, options: Printing) => {
      const [{ inspect }, { linesOf }] = await Promise.all([
        import('../commands/inspect.js'),
        import('./description.js'),
      ]);
      const description = await inspect(path);
      if ('warnings' in description) printWarnings(description.warnings ?? []);
      printResult(options, description, () => linesOf(description));
    });
