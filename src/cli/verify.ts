import type { Command } from 'commander';
import type { VerifyOptions, VerifyResult } from '../index.js';
import type { Comparison } from '../verify/verify.js';
import { counted, grouped, percent } from '../wording.js';
import { addOptions, example, withOneOutput } from './options.js';
import { progressBar } from './progress.js';
import { type Printing, printProblems, printResult, printWarnings, table } from './terminal.js';

export async function verifyInTerminal(
  folder: string,
  options: VerifyOptions,
  alreadySaid: string[] = [],
): Promise<VerifyResult> {
  const [{ verify }, bar] = await Promise.all([import('../verify/verify.js'), progressBar()]);
  const result = await verify(folder, { ...options, onProgress: bar.update }).finally(bar.stop);
  printWarnings(result.warnings.filter((warning) => !alreadySaid.includes(warning)));
  return result;
}

function comparisonLines({ float, quantized, agreement, floatTop1, quantizedTop1, top1Lost }: Comparison) {
  const kept = floatTop1 ? `, so ${percent(quantizedTop1! / floatTop1)} is kept` : '';
  return [
    `${quantized} agrees with ${float} on ${percent(agreement)} of the samples.`,
    top1Lost !== undefined &&
      `Top-1 is ${percent(floatTop1!)} from ${float} and ${percent(quantizedTop1!)} from ${quantized}: ${(top1Lost * 100).toFixed(2)} points lost${kept}.`,
  ];
}

export function accuracyLines({ samples, top1, top5 }: { samples: number; top1?: number; top5?: number }) {
  const line = (name: string, share: number | undefined) =>
    share !== undefined &&
    `  ${name}  ${percent(share)}  (${grouped(Math.round(share * samples))} of ${grouped(samples)})`;
  return [line('top-1', top1), line('top-5', top5)];
}

export function verifyLines({
  samples,
  output,
  backend,
  deviceWork,
  top1,
  top5,
  classOffset,
  comparison,
  examples,
}: VerifyResult) {
  return [
    `Ran ${counted(samples, 'sample')} of ${output} with ${backend}${deviceWork.length > 0 ? `, after ${deviceWork.join(' and ')} on the host` : ''}.`,
    ...accuracyLines({ samples, top1, top5 }),
    classOffset === 1 && 'The model has 1001 classes; the first was taken as background.',
    ...(comparison ? comparisonLines(comparison) : []),
    examples.length > 0 && (top1 !== undefined && top1 < 1 ? 'First mistakes:' : 'First predictions:'),
    ...table(
      examples.map(({ name, predicted, label }) => [
        name,
        predicted,
        label && label !== predicted ? `but is ${label}` : '',
      ]),
    ),
  ];
}

export const verifyCommand = (program: Command): Command =>
  addOptions(
    program
      .command('verify')
      .description('run a prepared dataset through an ONNX model, and score it')
      .argument('<dir>', 'a prepared dataset'),
    ['model'],
    [
      'labels',
      'classes',
      'feed',
      'limit',
      'modelInput',
      'shape',
      'layout',
      'aipp',
      'emit',
      'subset',
      'saveResults',
      'minTop1',
    ],
  )
    .addHelpText(...example('tensorprep verify ResNet50 --model resnet50.onnx --min-top1 0.757'))
    .action(async (folder: string, options: Omit<VerifyOptions, 'emit'> & Printing) => {
      const result = await verifyInTerminal(folder, withOneOutput(options));
      printResult(options, result, () => verifyLines(result));
      printProblems(result.problems);
    });
