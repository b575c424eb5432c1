import type { Command } from 'commander';
import type { ExportOptions, ExportResult } from '../index.js';
import { byteSize, counted } from '../wording.js';
import { addOptions, example, withOneOutput } from './options.js';
import { type Printing, printResult, table } from './terminal.js';

function remainingLines({ remaining }: ExportResult): string[] {
  if (!remaining) return [];
  const { stages, width, height } = remaining;
  const settingsOf = (options: object) =>
    Object.entries(options)
      .filter(([, value]) => value !== undefined)
      .map((entry) => entry.join('='));
  return [
    `The app must still do this${width && height ? `, to get ${width}x${height} pixels` : ''}:`,
    ...table(stages.map(({ stage, options }) => [stage, settingsOf(options).join(' ')])),
  ];
}

function proofLine({ proof, notProved }: ExportResult): string | undefined {
  if (!proof) return notProved && `It was not run: ${notProved}.`;
  const { samples, of, largestDifference, largestValue } = proof;
  const short = (value: number) => Number(value.toPrecision(3));
  return `Run on ${samples > 0 ? counted(samples, 'sample') : 'a test picture'}: the largest difference is ${short(largestDifference)}, among values of up to ${short(largestValue)}, in ${of}.`;
}

export const exportCommand = (program: Command): Command =>
  addOptions(
    program
      .command('export')
      .description("write a recipe as Python, as C, into an ONNX model, or as a vendor's config")
      .argument('<dataset or pipeline>', 'a prepared dataset, a built-in name or a YAML file'),
    ['to', 'output'],
    [
      'sourceSize',
      'pixelFormat',
      'colorMatrix',
      'input',
      'key',
      'inputAxes',
      'inputShape',
      'model',
      'modelInput',
      'feed',
      'shape',
      'dtype',
      'layout',
      'aipp',
      'set',
      'quantize',
      'processor',
      'emit',
      'subset',
    ],
  )
    .addHelpText(
      ...example(
        'tensorprep export out --to onnx --model model.onnx --output with-recipe.onnx',
        'tensorprep export yolo-letterbox --to c --source-size 480,640 --output preprocess.h',
      ),
    )
    .action(async (from: string, options: Omit<ExportOptions, 'emit'> & Printing) => {
      const { exportRecipe } = await import('../commands/export.js');
      const result = await exportRecipe(from, withOneOutput(options));
      printResult(options, result, () => [
        `Wrote ${result.output} (${byteSize(result.bytes)}), from the recipe ${result.recipe}.`,
        ...result.notes,
        proofLine(result),
        ...remainingLines(result),
      ]);
    });
