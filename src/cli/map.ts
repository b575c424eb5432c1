import type { Command } from 'commander';
import type { MapOptions } from '../index.js';
import { counted } from '../wording.js';
import { addOptions, example, SAMPLE_OPTIONS } from './options.js';
import { type Printing, printResult, printWarnings } from './terminal.js';

export const mapCommand = (program: Command): Command =>
  addOptions(
    program.command('map').description('write a val_map alone'),
    ['input', 'output'],
    [...SAMPLE_OPTIONS, 'overwrite'],
  )
    .addHelpText(...example('tensorprep map --input ILSVRC2012_img_val.tar --output val_map.txt'))
    .action(async (options: MapOptions & Printing) => {
      const { writeMap } = await import('../commands/map.js');
      const result = await writeMap(options);
      printWarnings(result.warnings);
      printResult(options, result, () => [
        `Wrote ${counted(result.samples, 'line')} to ${options.output}.`,
        result.labels ? `Labels are from ${result.labels}.` : 'It has names alone: --labels adds labels.',
        result.passedOver > 0 && `Passed over ${counted(result.passedOver, 'file')} of other kinds.`,
      ]);
    });
