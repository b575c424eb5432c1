import type { Command } from 'commander';
import { UsageError } from '../errors.js';
import type { VerifyOptions, VerifyResult } from '../index.js';
import type { Comparison } from '../verify/verify.js';
import { counted, grouped, percent } from '../wording.js';
import { addOptions, example } from './options.js';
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
  const score = (name: string, share: number | undefined) =>
    share !== undefined &&
    `  ${name}  ${percent(share)}  (${grouped(Math.round(share * samples))} of ${grouped(samples)})`;
  return [
    `Ran ${counted(samples, 'sample')} of ${output} with ${backend}${deviceWork.length > 0 ? `, after ${deviceWork.join(' and ')} on the host` : ''}.`,
    score('top-1', top1),
    score('top-5', top5),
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
    .action(
      async (folder: string, { emit, ...options }: Omit<VerifyOptions, 'emit'> & Printing & { emit?: string[] }) => {
        if (emit && emit.length !== 1) throw new UsageError('verify runs one output at a time: give --emit one name.');
        const result = await verifyInTerminal(folder, { ...options, emit: emit?.[0] });
        printResult(options, result, () => verifyLines(result));
        printProblems(result.problems);
      },
    );
