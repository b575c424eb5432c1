import type { Command } from 'commander';
import type { VerifyOptions, VerifyResult } from '../index.js';
import { untilInterrupted } from './interruption.js';
import { addOptions, example, type OptionName, withOneOutput } from './options.js';
import { progressBar } from './progress.js';
import { type Printing, printProblems, printResult, printWarnings } from './terminal.js';

/** The options of scoring that `verify` and `score` share. */
export const SCORING_OPTIONS: OptionName[] = ['labelOffset', 'min', 'max', 'minTop1', 'against', 'savePredictions'];
/** What `run --verify` takes beyond the options of `run`. */
export const VERIFY_OPTIONS: OptionName[] = [
  ...SCORING_OPTIONS,
  'runtime',
  'device',
  'runner',
  'timeout',
  'saveResults',
  'layers',
];

/** Undefined where it was interrupted, and has said so. */
async function verifyInTerminal(folder: string, options: VerifyOptions & Printing): Promise<VerifyResult | undefined> {
  const [{ verify }, bar] = await Promise.all([import('../commands/verify.js'), progressBar()]);
  const work = (signal?: AbortSignal) =>
    verify(folder, { ...options, signal, onProgress: bar.update }).finally(bar.stop);
  // A runner's processes and temporary files must be cleared away first.
  const result = await (options.runner
    ? untilInterrupted(work, { ...options, resumes: Boolean(options.saveResults) })
    : work());
  printWarnings(result?.warnings ?? []);
  return result;
}

export const verifyCommand = (program: Command): Command =>
  addOptions(
    program
      .command('verify')
      .description('run a prepared dataset through a model, and score it')
      .argument('<dir>', 'a prepared dataset'),
    [],
    [
      'model',
      'dtype',
      'labels',
      'labelColumn',
      'classes',
      'feed',
      'carry',
      'limit',
      'modelInput',
      'shape',
      'layout',
      'aipp',
      'emit',
      'subset',
      'jobs',
      'task',
      'set',
      ...VERIFY_OPTIONS,
    ],
  )
    .addHelpText(
      ...example(
        'tensorprep verify ResNet50 --model resnet50.onnx --min top1=0.757',
        'tensorprep verify coco --model int8.tflite --against float.onnx --save-predictions detections.json',
        "tensorprep verify out --runner './infer model.om {input} {output}' --against model.onnx",
        'tensorprep verify out --model int8.onnx --against float.onnx --layers',
      ),
    )
    .action(async (folder: string, options: Omit<VerifyOptions, 'emit'> & Printing) => {
      const result = await verifyInTerminal(folder, withOneOutput(options));
      if (!result) return;
      const { verifyLines } = await import('./verify-summary.js');
      printResult(options, result, () => verifyLines(result));
      printProblems(result.problems);
    });
