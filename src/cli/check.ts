import type { Command } from 'commander';
import type { CheckOptions, CheckResult, Finding } from '../index.js';
import { counted, grouped } from '../wording.js';
import { addOptions, example } from './options.js';
import { type Printing, printResult } from './terminal.js';

const FINDINGS_SHOWN = 12;

function findingText({ severity, files: [file], count, message }: Finding): string {
  const others = count > 1 && file ? ` (and ${grouped(count - 1)} more)` : '';
  return `${severity}: ${file ? `${file}${others} ` : ''}${message}`;
}

function checkLines({ ok, files, filesReadWhole, expected, findings }: CheckResult) {
  const hidden = findings.length - FINDINGS_SHOWN;
  return [
    ...findings.slice(0, FINDINGS_SHOWN).map(findingText),
    hidden > 0 && `${counted(hidden, 'further finding')}: --json lists all.`,
    `${ok ? 'Passed' : 'Failed'}: checked ${counted(files, 'file')} against ${expected}.`,
    filesReadWhole < files &&
      `Every value was read in ${grouped(filesReadWhole)} of them, and a part of the others; --full reads all.`,
  ];
}

export const checkCommand = (program: Command): Command =>
  addOptions(
    program
      .command('check')
      .description("hold tensor files, ours or anyone's, against a model, and explain a mismatch")
      .argument('<path>', 'a .bin or .npy file, a folder of them, or a prepared dataset'),
    [],
    ['labels', 'model', 'modelInput', 'shape', 'dtype', 'layout', 'aipp', 'bytes', 'batch', 'emit', 'target', 'full'],
  )
    .addHelpText(
      ...example(
        'tensorprep check prep_dataset --bytes 75264',
        'tensorprep check prep_dataset --model resnet101.om --target ais-bench',
      ),
    )
    .action(async (path: string, options: CheckOptions & Printing) => {
      const { check } = await import('../check/check.js');
      const result = await check(path, options);
      printResult(options, result, () => checkLines(result));
      if (!result.ok) process.exitCode = 1;
    });
