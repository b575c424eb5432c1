import type { Command } from 'commander';
import type { IdentifyOptions } from '../index.js';
import { addOptions, example, SAMPLE_OPTIONS } from './options.js';
import { progressBar } from './progress.js';
import { type Printing, printResult } from './terminal.js';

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
      const { verdictLines } = await import('./identify-summary.js');
      printResult(options, result, () => [
        ...verdictLines(result),
        ...(stages ? ['The pipeline:', ...stageTable(stages)] : []),
        stages && options.savePipeline && `Wrote ${options.savePipeline}.`,
      ]);
      if (result.from === 'tensors' && (result.match === 'approximate' || result.match === 'none'))
        process.exitCode = 1;
    });
